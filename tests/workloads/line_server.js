// line_server.cpp in JavaScript.

const fs = require('fs');

const makeObjects = (count) => Array.from({ length: count }, (_, index) => ({ index, parts: [index] }));

const every = Number(process.argv[2]);
const held = { catalogue: makeObjects(200_000), passing: [], leaked: [] };
const line = Buffer.alloc(1);

function serve(request) {
  held.passing = makeObjects(1000);
  if (request % every === 0) held.leaked.push(new Array(every * 32).fill(request));
}

for (let request = 1; fs.readSync(0, line) > 0; ++request) {
  serve(request);
  fs.writeSync(1, line);
}
