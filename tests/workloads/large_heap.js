// LargeHeap.java for Node. SIGUSR2 makes it write a heap snapshot, if it runs with --heapsnapshot-signal=SIGUSR2.
'use strict';

const ENTRIES_PER_MIB = 4096;
const entry = (id) => ({ id, text: Buffer.from(`${id}`.padEnd(192, 'x')).toString('latin1') });
const catalogue = Array.from({ length: Number(process.argv[2]) * ENTRIES_PER_MIB }, (_, id) => entry(id));
const orders = new Map();
gc();

let [ticks, longest, before] = [0, 0, performance.now()];
setInterval(() => {
  longest = Math.max(longest, performance.now() - before - 1);
  for (let order = 0; order < 8; ++order) orders.set(orders.size, entry(catalogue.length + orders.size));
  if (++ticks % 1000 === 0) {
    console.log(Math.round(1000 * longest));
    longest = 0;
  }
  before = performance.now();
}, 1);
