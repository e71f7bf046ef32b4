// One thread leaks while the other is idle. The worker has a small heap of its own, as a log transport's has.
//   node idle_worker.js main|worker KIB_PER_SECOND      which of them leaks
'use strict';

const { Worker, isMainThread } = require('node:worker_threads');

const [leaker, kibPerSecond] = process.argv.slice(2);
const TICKS_PER_SECOND = 10, LINES = 120; // an order then takes 1 KiB

class Order {
  constructor(id) {
    this.lines = new Array(LINES).fill(id);
  }
}

const orders = new Map();
if (isMainThread) new Worker(__filename, { argv: process.argv.slice(2), resourceLimits: { maxOldGenerationSizeMb: 128 } });
setInterval(() => {
  if (isMainThread !== (leaker === 'main')) return;
  for (let count = 0; count < kibPerSecond / TICKS_PER_SECOND; ++count) orders.set(orders.size, new Order(orders.size));
}, 1000 / TICKS_PER_SECOND);
