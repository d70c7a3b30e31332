// Values, for a network: its layers' elements are picked and tabled as a dump's are.

export { mount } from "../values/script.js";
