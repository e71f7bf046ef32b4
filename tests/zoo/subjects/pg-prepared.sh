# shellcheck shell=bash disable=SC2034
# One pooled session of PostgreSQL prepares a statement with a new name for each query, and never deallocates.

LIMIT=512M CAUSE='PrepareQuery|CachedPlan'

source "$ROOT/tests/zoo/postgres.sh"

install() { install_postgres 2000; }
serve() { run_postgres 32MB; }
load() {
  local query
  await_postgres
  for ((query = 1; ; ++query)); do
    echo "prepare q$query(int) as select o.id, p.customer from orders o join orders p on p.id = o.id + 1 where o.id = \$1;"
    echo "execute q$query(7);"
    ((query % PACE)) || sleep 0.7
  done | "$(postgres_program psql)" -qX -o /dev/null
}
