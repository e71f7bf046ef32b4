// A paced service that keeps something from each request, and makes over ten times as much garbage.
//   scripted_service.js SHAPE KIB_PER_SECOND SECONDS [ENTRIES]
// With ENTRIES it is the healthy twin: its collection is full from the start, and drops as much as it gains. It prints
// the time and the bytes of the leaked type so far. Every key and value holds $SECRET, which no report may show.
'use strict';

const { EventEmitter, setMaxListeners } = require('node:events');

const SECRET = process.env.SECRET ?? 'hunter2';
const TICK_MS = 50;
const GARBAGE_FACTOR = 12;
const SLOW_REQUESTS_ONE_IN = 2;

class Entity {
  constructor(id) {
    this.id = id;
  }
}

class Order extends Entity {
  constructor(id) {
    super(id);
    Object.assign(this, { customer: SECRET, state: 'new', items: 1, paid: false, note: null, coupon: null });
  }
}

class Uploads {
  static recent = [];
}

class Store {
  #seen = new Set();
  byToken = {};

  remember(key) {
    this.#seen.add(key);
  }
}

function makeLog() {
  const lines = [];
  return (line) => lines.push(line);
}

// Flat, as a string that was read from a socket is.
const textOf = (number, length) => Buffer.from(`${SECRET}${number}`.padEnd(length, 'x')).toString('latin1');
const sizeOf = (text) => 16 + Math.ceil(text.length / 8) * 8;
const objectBytes = (properties) => 8 * (3 + properties);

const orders = new Map();
const sessions = new Map();
const app = { store: new Store(), events: [], bus: new EventEmitter().setMaxListeners(0) };
const log = makeLog();
const tenants = { [SECRET]: [] };
const inFlight = new Array(200);
globalThis.reports = [];
const shutdown = new AbortController();
const closing = new Promise(() => {});
setMaxListeners(0, shutdown.signal);

// Each returns the bytes of the leaked type that it added.
function keepText(number, length, put) {
  const text = textOf(number, length);
  put(text);
  return sizeOf(text);
}

const shapes = {
  instances(number) {
    orders.set(number, new Order(number));
    return objectBytes(7);
  },
  strings: (number) => keepText(number, 24, (key) => sessions.set(key, textOf(number, 200))) + 216,
  literals(number) {
    app.events.push({ kind: 'click', at: number, user: SECRET, page: 1, x: 2, y: 3 });
    return objectBytes(6);
  },
  object: (number) => keepText(number, 24, (key) => (app.store.byToken[key] = textOf(number, 200))) + 216,
  set: (number) => keepText(number, 200, (text) => app.store.remember(text)),
  closure: (number) => keepText(number, 200, log),
  listeners(number) {
    app.bus.on(SECRET, function onUpdate() {
      return number;
    });
    return 64;
  },
  buffers(number) {
    Uploads.recent.push(Buffer.alloc(20_000, `${SECRET}${number}`));
    return 20_000;
  },
  large: (number) => keepText(number, 300_000, (text) => globalThis.reports.push(text)),
  keyed(number) {
    tenants[SECRET].push({ [SECRET]: number, visits: 1 });
    return objectBytes(4);
  },
  abort: (number) => keepText(number, 2000, (text) => shutdown.signal.addEventListener('abort', function drop() { return text; })),
  reactions: (number) => keepText(number, 2000, (text) => closing.then(() => text)),
  timers: (number) => keepText(number, 2000, (text) => setTimeout(function remind() { return text; }, 3_600_000)),
  ropes: (number) => keepText(number, 1000, (text) => app.events.push(text + textOf(number, 1000))) * 2 + 32,
};

const dropOldest = {
  instances: (number) => orders.delete(number),
  strings: (number) => sessions.delete(textOf(number, 24)),
};

// Some of it lives long enough to be promoted, and then stays until a full collection.
let requests = 0;
function makeGarbage(bytes) {
  for (let left = bytes; left > 0; left -= 12_000) {
    const body = JSON.stringify({ user: SECRET, page: 'x'.repeat(4000) });
    const request = { fields: JSON.parse(body), body };
    if (++requests % SLOW_REQUESTS_ONE_IN === 0) inFlight[(requests / SLOW_REQUESTS_ONE_IN) % inFlight.length] = request;
  }
}

const shape = process.argv[2];
const [kibPerSecond, seconds, entries = 0] = process.argv.slice(3).map(Number);
if (!shapes[shape] || (entries && !dropOldest[shape])) throw new Error(`there is no such shape or twin: ${shape}`);

let number = 0;
let kept = 0;
while (number < entries) shapes[shape](number++);
const started = performance.now();
setInterval(() => {
  const elapsed = (performance.now() - started) / 1000;
  if (elapsed > seconds) process.exit();
  const before = kept;
  for (; kept < kibPerSecond * 1024 * elapsed; ++number) {
    kept += shapes[shape](number);
    if (entries) dropOldest[shape](number - entries);
  }
  makeGarbage(GARBAGE_FACTOR * (kept - before));
  console.log(`${(Date.now() / 1000).toFixed(3)} ${entries ? 0 : kept}`);
}, TICK_MS);
