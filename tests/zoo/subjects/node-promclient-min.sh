# shellcheck shell=bash disable=SC2034
# A prom-client histogram has the raw URL as a label. It runs as a minified bundle, beside its source map.

LIMIT=512M CAUSE='hashMap'

install() {
  from_npm express@4.21.2 prom-client@15.1.3 esbuild@0.24.0
  express_route << 'END'
const { Histogram } = require('prom-client');
const stageSeconds = new Histogram({ name: 'stage_seconds', help: 'Time in each stage', labelNames: ['path', 'stage'] });
app.get('/orders/:id', (req, res) => {
  for (const stage of ['auth', 'parse', 'load', 'price', 'tax', 'stock', 'render', 'send'])
    stageSeconds.observe({ path: req.originalUrl, stage }, Math.random());
  res.json({ ok: true });
});
END
  PATH=$(node_folder):$PATH npx esbuild server.js --bundle --minify --sourcemap --platform=node --outfile=dist/index.js
}
serve() { run_node dist/index.js; }
load() { request 300 /orders/order-of-a-returning-customer-; }
