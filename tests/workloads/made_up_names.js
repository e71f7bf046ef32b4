// made_up_names.py in JavaScript. Its argument is a folder to write to.

const fs = require('fs');
const vm = require('vm');

const secret = process.env.SECRET;
const Evaluated = new Function(`return class ${secret}_class { constructor(id) { this.id = id; } }`)();
const Computed = { [`${secret}_computed`]: class {} }[`${secret}_computed`];
fs.writeFileSync(`${process.argv[2]}/tenants.js`, `module.exports = { ${secret}_tenant: [] };`);
const tenants = require(`${process.argv[2]}/tenants.js`);
globalThis[`${secret}_global`] = [];
const orders = [];
const keepers = [
  vm.runInThisContext(`{ const ${secret}_variable = []; (item) => ${secret}_variable.push(item) }`),
  vm.runInThisContext('{ const rows = []; (item) => rows.push(item) }', { filename: `/jobs/${secret}_file.js` }),
  (item) => tenants[`${secret}_tenant`].push(item),
  (item) => globalThis[`${secret}_global`].push(item),
  (item) => orders.push(item),
];

setInterval(() => {
  for (const keep of keepers) {
    for (let id = 0; id < 200; ++id) keep([new Evaluated(id), new Computed(), { [`${secret}_key`]: id }]);
  }
  console.log(Date.now() / 1000);
}, 100);
