# shellcheck shell=bash disable=SC2034
# Ajv keeps each schema object that it compiles (ajv-validator/ajv#1413).

LIMIT=512M CAUSE='_cache'

install() {
  from_npm express@4.21.2 ajv@8.17.1
  express_route << 'END'
const ajv = new (require('ajv'))({ allErrors: true });
app.get('/orders/:id', (req, res) => {
  const validate = ajv.compile({ type: 'object', required: ['id', 'total'], additionalProperties: false, properties: {
    id: { type: 'string', minLength: 4 }, total: { type: 'number', minimum: 0 }, note: { type: 'string', maxLength: 80 } } });
  res.json({ ok: validate({ id: req.params.id, total: 3 }) });
});
END
}
serve() { run_node server.js; }
load() { request 240 /orders/order-of-a-returning-customer-; }
