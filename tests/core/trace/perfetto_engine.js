// Runs the trace processor of Perfetto's web UI, a web worker, as a filter: requests on stdin, replies on stdout.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { runInNewContext } from "node:vm";

const folder = process.argv[2];
const requests = new Uint8Array(readFileSync(0));
const replies = [];
const port = { postMessage: (data) => replies.push(Buffer.from(data)) };
const worker = {
  ...{ Uint8Array, TextDecoder, URL, performance, crypto, setTimeout },
  console: { log: console.error, warn() {}, error: console.error },
  location: { href: "engine_bundle.js" },
  WorkerGlobalScope: class {},
  importScripts() {},
  XMLHttpRequest: class {
    open(_, name) {
      this.response = readFileSync(join(folder, name));
    }
    send() {}
  },
};
worker.self = worker;
runInNewContext(readFileSync(join(folder, "engine_bundle.js"), "utf8"), worker);
setTimeout(() => {
  worker.onmessage({ data: port });
  port.onmessage({ data: requests });
  process.stdout.write(Buffer.concat(replies));
});
