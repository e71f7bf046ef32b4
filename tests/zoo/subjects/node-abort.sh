# shellcheck shell=bash disable=SC2034
# Each request leaves a listener on one AbortSignal (as in nodejs/node#52635).

LIMIT=512M CAUSE='shutdown'

install() {
  from_npm express@4.21.2
  express_route << 'END'
const shutdown = new AbortController();
require('events').setMaxListeners(0, shutdown.signal);
app.get('/orders/:id', (req, res) => {
  shutdown.signal.addEventListener('abort', function dropRequest() { res.destroy(); });
  res.locals.lines = Array.from({ length: 60 }, (_, n) => ({ sku: req.params.id + n, price: n }));
  res.json({ ok: true });
});
END
}
serve() { run_node server.js; }
load() { request 240 /orders/order-of-a-returning-customer-; }
