# shellcheck shell=bash
# runs on: host
# The dashboards' sources pass Grafana's types, and build the JSON that the chart ships. The cluster case runs the queries.
export NEEDS_ROOT=no

main() {
  if ! command -v npm > /dev/null; then
    programs=$(conda_programs nodejs nodejs) || skip "needs npm, or micromamba to install it"
    PATH=$programs:$PATH
  fi

  mkdir -p "$OUT/dashboards" "$OUT/memscout/dashboards"
  cp "$ROOT"/helm/dashboards/*.{js,mjs,json} "$OUT/dashboards"
  npm --prefix "$OUT/dashboards" install --ignore-scripts --no-audit --no-fund
  npm --prefix "$OUT/dashboards" run --silent build
  diff -r "$ROOT/helm/memscout/dashboards" "$OUT/memscout/dashboards" ||
    fail "the JSON is out of date: run 'npm install && npm run build' in helm/dashboards"
}
