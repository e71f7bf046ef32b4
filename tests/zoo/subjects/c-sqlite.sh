# shellcheck shell=bash disable=SC2034
# A C program prepares an SQLite statement for each order, and never finalizes it.

LIMIT=256M CAUSE='sqlite3|find_order|^orders$' # the connection keeps a list of its statements

install() {
  from_debian libsqlite3-dev
  cat > shop.c << 'END'
#include <sqlite3.h>
#include <stdlib.h>
#include <unistd.h>
sqlite3 *orders;
__attribute__((noinline)) int find_order(int id) {
  sqlite3_stmt *query;
  sqlite3_prepare_v2(orders, "select o.note from orders o join orders p on p.id = o.id + 1 where o.id = ?", -1, &query, 0);
  sqlite3_bind_int(query, 1, id);
  return sqlite3_step(query) + sqlite3_reset(query);
}
int main(void) {
  sqlite3_open(":memory:", &orders);
  sqlite3_exec(orders, "create table orders(id integer primary key, note text)", 0, 0, 0);
  for (int id = 0;; ++id, usleep(40000 / atoi(getenv("PACE")))) find_order(id);
}
END
  cc -O2 -o shop shop.c -lsqlite3
}
serve() { exec ./shop; }
load() { :; }
