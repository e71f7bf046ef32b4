// Prints the candidates for each field of a row of agent/runtimes/v8/layout.cpp, for the Node that runs it.
//
// Node ships no headers of V8's insides. So this process looks through its own memory for values that it knows: the limit
// that it was given, the size of its old space, and the number of collections that it asks for. Where a field has several
// candidates, V8's header for it gives their order. The row's `object` is in Node's symbols `v8dbg_class_*`.
'use strict';

const fs = require('node:fs');
const v8 = require('node:v8');

const WORD = 8, PAGE = 256 * 1024, LIMIT = 777 * 2 ** 20, HEAP_WORDS = 512, LIMITS_WORDS = 12;
const OLD_SPACE = 2, SPACE_HEAP = 1, SPACE_NUMBER = 2; // as in agent/runtimes/v8/pages.h
const memory = fs.openSync('/proc/self/mem', 'r');

function words(address, count, Kind = BigUint64Array) {
  const buffer = new Kind(count);
  try {
    fs.readSync(memory, buffer, 0, buffer.byteLength, BigInt(address));
  } catch {
    // Nothing is mapped there, which reads as zeros here.
  }
  return Array.from(buffer, Number);
}
const low = (value) => value % 2 ** 32;
const where = (list, holds) => list.flatMap((value, index) => (holds(value, index) ? [index] : []));
const limitsIn = (list) => where(list, (value, index) => value === LIMIT && list[index + 2] === 2 * LIMIT);
// From V8 14 the limits are in a record of their own, which begins with the address of the heap.
const ownLimits = (heap) => where(words(heap, HEAP_WORDS), (to) => words(to, 1)[0] === heap && limitsIn(words(to, LIMITS_WORDS)).length > 0);
const isHeap = (address) => address > PAGE && (limitsIn(words(address, HEAP_WORDS)).length > 0 || ownLimits(address).length > 0);
const spaceNumber = (space) => words(space + SPACE_NUMBER * WORD, 1, Uint32Array)[0];
const statistics = (name) => v8.getHeapSpaceStatistics().find((space) => space.space_name === name);

// Each page, with the record that has its bounds: the page itself, or what one of its first words points to.
function* pages() {
  for (const line of fs.readFileSync('/proc/self/maps', 'utf8').split('\n').filter((each) => / rw-p .* 0 *$/.test(each))) {
    const [start, end] = line.split(' ')[0].split('-').map((digits) => parseInt(digits, 16));
    for (let page = Math.ceil(start / PAGE) * PAGE; page < end; page += PAGE) {
      const own = words(page, 12);
      for (const [metadata, fields] of [...own.slice(0, 3).map((to, index) => [index, words(to, 12)]), [null, own]]) {
        if (fields.includes(page + PAGE) && fields.includes(PAGE) && fields.some(isHeap)) yield { page, metadata, fields };
      }
    }
  }
}

globalThis.kept = [Array.from({ length: 200_000 }, (_, index) => ({ index })), new Array(1_000_000).fill(0)];
gc();
const ownerIndex = ({ fields }) => where(fields, (space) => space > PAGE && isHeap(words(space, 2)[SPACE_HEAP]))[0];
const { page, metadata, fields } = [...pages()].find((each) => spaceNumber(each.fields[ownerIndex(each)] ?? 0) === OLD_SPACE);
const oldSpace = fields[ownerIndex({ fields })];
const heap = words(oldSpace, 2)[SPACE_HEAP];

const COLLECTIONS = 7;
const before = words(heap, HEAP_WORDS);
for (let count = 0; count < COLLECTIONS; ++count) gc();
const after = words(heap, HEAP_WORDS);
const [used, oldUsed] = [process.memoryUsage().heapUsed, statistics('old_space').space_used_size];
const [limitsAt] = limitsIn(after).length > 0 ? [] : ownLimits(heap);
const limits = limitsAt === undefined ? after : words(after[limitsAt], LIMITS_WORDS);
const isNear = (value, wanted) => Math.abs(value - wanted) < 0.05 * wanted;
const numberOf = (name) => v8.getHeapSpaceStatistics().findIndex((each) => each.space_name === name);
const large = numberOf('large_object_space');
const space = where(after, (_, index) => after[index + OLD_SPACE] === oldSpace && spaceNumber(after[index + large]) === large);

console.log({
  node: process.versions.node,
  v8: process.versions.v8,
  page: {
    metadata,
    size: where(fields, (value) => value === PAGE),
    heap: where(fields, (value) => value === heap),
    area_start: where(fields, (value) => value > page && value < page + PAGE / 4),
    area_end: where(fields, (value) => value === page + PAGE),
    allocated_bytes: where(fields, (value) => value > 0 && value < PAGE),
    owner: where(fields, (value) => value === oldSpace),
  },
  heap: {
    isolate: where(after, (value) => value < heap && heap - value < 2 ** 20).slice(0, 4),
    limits: limitsAt,
    max_old_generation_size: limitsIn(limits),
    space,
    ms_count: where(after, (value, index) => low(value) - low(before[index]) === COLLECTIONS && value > 2 ** 32),
    old_generation_size_at_last_gc: where(limits, (value) => isNear(value, used)),
  },
  space: {
    lo_space: large,
    trusted_space: Math.max(numberOf('trusted_space'), 0),
    paged_size: where(words(oldSpace, 32), (value) => isNear(value, oldUsed)),
    large_objects_size: where(words(after[space[0] + large], 32), (value) => isNear(value, statistics('large_object_space').space_used_size)),
  },
});
