# shellcheck shell=bash disable=SC2034
# Healthy: random reads of a table of 180 MB warm 256 MB of shared buffers in PostgreSQL.

LIMIT=512M

source "$ROOT/tests/zoo/postgres.sh"

install() { install_postgres 400000; }
serve() { run_postgres 256MB; }
load() {
  await_postgres
  printf '%s\n' '\set id random(1, 400000)' 'select customer from orders where id = :id;' > read.sql
  exec "$(postgres_program pgbench)" -n -c 4 -R $((12 * PACE)) -T 86400 -f read.sql postgres
}
