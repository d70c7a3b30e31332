// The one selection, with back and forward.

const GESTURE_MS = 700;
const REMEMBERED = 200;

function tidy(selection) {
  const set = Object.entries(selection).filter(([, value]) => value !== null && value !== undefined);
  return Object.fromEntries(set.sort(([a], [b]) => (a < b ? -1 : 1)));
}

export class History {
  constructor(selection) {
    this.entries = [tidy(selection)];
    this.position = 0;
    this.gesture = { keys: "", at: 0 };
  }

  get current() {
    return this.entries[this.position];
  }

  can(step) {
    return this.entries[this.position + step] !== undefined;
  }

  go(step) {
    if (!this.can(step)) return false;
    this.position += step;
    this.gesture.keys = "";
    return true;
  }

  /** Whether it changed anything. The moves of one `gesture`, such as a zoom, make one entry; `amend` makes none. */
  set(selection, { gesture = "", amend = false } = {}) {
    const next = tidy(selection);
    if (JSON.stringify(next) === JSON.stringify(this.current)) return false;
    const continues = gesture && gesture === this.gesture.keys && performance.now() - this.gesture.at < GESTURE_MS;
    if (amend || continues) {
      this.entries[this.position] = next;
    } else {
      this.entries = [...this.entries.slice(0, this.position + 1), next].slice(-REMEMBERED);
      this.position = this.entries.length - 1;
    }
    if (!amend) this.gesture = { keys: gesture, at: performance.now() };
    return true;
  }
}
