# shellcheck shell=bash disable=SC2034
# Healthy: Next.js renders a page on the server for each request.

LIMIT=512M

export NEXT_TELEMETRY_DISABLED=1

install() {
  from_npm next@14.2.15 react@18.3.1 react-dom@18.3.1
  mkdir -p 'app/orders/[id]'
  echo 'export default function Layout({ children }) { return <html><body>{children}</body></html>; }' > app/layout.js
  cat > 'app/orders/[id]/page.js' << 'END'
export const dynamic = 'force-dynamic';
export default function Order({ params }) {
  return <ul>{Array.from({ length: 30 }, (_, n) => <li key={n}>{params.id} line {n}</li>)}</ul>;
}
END
  PATH=$(node_folder):$PATH npx next build --no-lint
}
serve() { run_node node_modules/next/dist/bin/next start -H 127.0.0.1 -p "$PORT"; }
load() { request 90 /orders/; }
