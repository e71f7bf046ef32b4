# shellcheck shell=bash
# For the subjects that run PostgreSQL.

export PGHOST=127.0.0.1 PGPORT=$PORT PGUSER=postgres
AS_POSTGRES=(setpriv --reuid postgres --regid postgres --clear-groups)

postgres_program() { echo /usr/lib/postgresql/*/bin/"$1"; }

# install_postgres ORDERS
install_postgres() {
  install_named_packages postgresql
  rm -rf data
  command install -d -o postgres data
  "${AS_POSTGRES[@]}" "$(postgres_program initdb)" -N -A trust data
  "${AS_POSTGRES[@]}" "$(postgres_program postgres)" --single -F -D data postgres << END
create table orders as select n id, md5(n::text) customer, repeat('x', 400) note from generate_series(1, $1) n
alter table orders add primary key (id)
analyze orders
END
}

# run_postgres SHARED_BUFFERS
run_postgres() {
  rm -f data/postmaster.pid
  exec "${AS_POSTGRES[@]}" "$(postgres_program postgres)" -D data -h "$PGHOST" -k '' -c "shared_buffers=$1"
}

await_postgres() { until "$(postgres_program pg_isready)" -q; do sleep 1; done; }
