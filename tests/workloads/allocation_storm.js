// Keeps a large Map and does nothing but replace its values. For each line of input it prints a round's CPU time.

const fs = require('fs');

const ENTRIES = 400_000;
const ROUND = 20_000;
const kept = new Map();

function cpuSeconds() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

for (let number = 0; number < ENTRIES; ++number) kept.set(number, [String(number)]);
for (let number = 0; fs.readSync(0, Buffer.alloc(1)) > 0; ) {
  const started = cpuSeconds();
  for (const end = number + ROUND; number < end; ++number) kept.set(number % ENTRIES, [String(number)]);
  fs.writeSync(1, `${cpuSeconds() - started}\n`);
}
