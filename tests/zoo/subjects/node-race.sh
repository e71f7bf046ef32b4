# shellcheck shell=bash disable=SC2034
# Promise.race with a promise that never settles keeps the result of every race (nodejs/node#17469).

LIMIT=512M CAUSE='closing'

install() {
  from_npm express@4.21.2
  express_route << 'END'
const closing = new Promise((resolve) => process.once('SIGHUP', resolve));
const findLines = async (id) => Array.from({ length: 120 }, (_, n) => ({ sku: id + n, price: n }));
app.get('/orders/:id', async (req, res) => res.json((await Promise.race([findLines(req.params.id), closing])).length));
END
}
serve() { run_node server.js; }
load() { request 240 /orders/order-of-a-returning-customer-; }
