# shellcheck shell=bash disable=SC2034
# A module that is deleted from require.cache and loaded again stays among its parent's children (nodejs/node#8443).

LIMIT=512M CAUSE='children'

install() {
  from_npm express@4.21.2
  express_route << 'END'
app.get('/orders/:id', (req, res) => {
  delete require.cache[require.resolve('./prices.js')];
  res.json(require('./prices.js').length);
});
END
  echo 'module.exports = Array.from({ length: 120 }, (_, n) => ({ sku: "sku-of-the-day-" + n, price: n }));' > prices.js
}
serve() { run_node server.js; }
load() { request 240 /orders/order-of-a-returning-customer-; }
