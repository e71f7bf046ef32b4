# shellcheck shell=bash disable=SC2034
# debug 4.1.1 keeps every logger that it has made (debug-js/debug#678).

LIMIT=512M CAUSE='instances'

install() {
  from_npm express@4.21.2 debug@4.1.1
  express_route << 'END'
const createLogger = require('debug');
function priceLine(order, line) {
  createLogger(`shop:order:${order}:line:${line}`)('priced');
  return { line, price: line * 3 };
}
app.get('/orders/:id', (req, res) => res.json(Array.from({ length: 25 }, (_, n) => priceLine(req.params.id, n))));
END
}
serve() { run_node server.js; }
load() { request 240 /orders/order-of-a-returning-customer-; }
