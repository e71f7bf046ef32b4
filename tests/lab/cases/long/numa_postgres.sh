# shellcheck shell=bash disable=SC2034
# runs on: 6.12
# At the default settings: PostgreSQL fills its shared_buffers on one node, and is then pinned to the other. That is
# `remote`, and clears with the restart that it advises. A twin that stays with its buffers is quiet.

export LIMIT_S=1500
EASED_BOUNDS=() PATIENCE=480
source "$ROOT/tests/lab/helpers/placement.sh"
PORT=5432 source "$ROOT/tests/zoo/postgres.sh"

TEMPLATE=/var/cache/memscout-zoo/numa-postgres # where the user postgres can reach it

prepare() (mkdir -p $TEMPLATE && cd $TEMPLATE && install_postgres 210000 &> "$OUT/install.log")

FILL_BUFFERS="create extension if not exists pg_prewarm; select pg_prewarm('orders', 'buffer', 'main', 0, 12000)"

# start_database NAME PORT: it holds 94 MiB of a table in its buffers, and answers a query now and then.
start_database() {
  local data=/var/tmp/$1
  [[ -d $data ]] || in_cgroup copier cp -a $TEMPLATE/data "$data"
  spawn "$1" "${AS_POSTGRES[@]}" "$(postgres_program postgres)" -D "$data" -h "$PGHOST" -p "$2" -k '' -F \
    -c shared_buffers=128MB &>> "$OUT/$1.log"
  await 180 "$(postgres_program pg_isready)" -q -p "$2"
  "$(postgres_program psql)" -qX -o /dev/null -p "$2" -c "$FILL_BUFFERS"
  spawn load "$(postgres_program pgbench)" -n -p "$2" -R 5 -T 3600 -f "$OUT/read.sql" postgres &> /dev/null
}

stop_database() {
  local pid
  pid=$(head -n 1 "/var/tmp/$1/postmaster.pid")
  kill -INT "$pid"
  wait "$pid"
}

main() {
  printf '%s\n' '\set id random(1, 100000)' 'select customer from orders where id = :id;' > "$OUT/read.sql"
  ip link set lo up
  echo 0 > /proc/sys/kernel/numa_balancing
  confine moved 1
  start_database moved 5001
  echo 0 > "$(cgroup_folder moved)/cpuset.cpus"
  confine stayed 1
  start_database stayed 5002
  start_agent

  await_finding moved remote 'of shared memory' 'is on node 1, while they run on node 0' 'Restart it'
  expect 'x > 0.8' metric moved numa_remote_ratio
  stop_database moved
  start_database moved 5001
  await_cleared moved remote
  expect 'x < 0.2' metric moved numa_remote_ratio
  expect_never_raised stayed
  stop_agent
}
