// node write.mjs FOLDER: writes each dashboard there as JSON.
import { writeFileSync } from 'node:fs';
import { fleet } from './fleet.js';
import { numa } from './numa.js';
import { target } from './target.js';

for (const [name, dashboard] of Object.entries({ fleet, target, numa })) {
  writeFileSync(`${process.argv[2]}/${name}.json`, `${JSON.stringify(dashboard, null, 2)}\n`);
}
