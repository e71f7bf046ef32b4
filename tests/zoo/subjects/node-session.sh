# shellcheck shell=bash disable=SC2034
# express-session's default store keeps the sessions of clients that never return, as its README warns.

LIMIT=512M CAUSE='sessions'

install() {
  from_npm express@4.21.2 express-session@1.18.1
  express_route << 'END'
app.use(require('express-session')({ secret: 'test', resave: false, saveUninitialized: true, cookie: { maxAge: 60000 } }));
app.get('/orders/:id', (req, res) => {
  req.session.recent = Array.from({ length: 100 }, (_, n) => ({ sku: `${req.params.id}-${n}`, seen: Date.now() }));
  res.json({ ok: true });
});
END
}
serve() { run_node server.js; }
load() { request 360 /orders/order-of-a-returning-customer-; }
