// order_service.cpp in C, for the tests to build against other C libraries. The leak, the garbage and a bounded cache
// are all blocks of one size.
//   order_service leaks|bounded KIB_PER_SECOND

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { BLOCK_BYTES = 1000, QUEUE_LENGTH = 300, CACHE_ENTRIES = 500, PAGES_PER_ORDER = 10, MOST_ORDERS = 1 << 20 };

char** orders;
static char* outbox[QUEUE_LENGTH];
static char* prices[CACHE_ENTRIES];

static inline __attribute__((always_inline)) char* new_record(const char* kind, size_t number) {
  char* text = memset(malloc(BLOCK_BYTES), ' ', BLOCK_BYTES);
  snprintf(text, BLOCK_BYTES, "%s-%zu", kind, number * 7919);  // NOLINT(*DeprecatedOrUnsafeBufferHandling)
  return text;
}

__attribute__((noinline)) void remember_order(size_t number) { orders[number] = new_record("order", number); }

__attribute__((noinline)) void cache_price(size_t number) {
  free(prices[number % CACHE_ENTRIES]);
  prices[number % CACHE_ENTRIES] = new_record("price", number);
}

__attribute__((noinline)) void render_page(size_t number) {
  free(outbox[number % QUEUE_LENGTH]);
  outbox[number % QUEUE_LENGTH] = new_record("page", number);
}

static double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int count, char** arguments) {
  if (count != 3) return 2;
  const int leaks = strcmp(arguments[1], "leaks") == 0;
  const double orders_per_second = strtod(arguments[2], NULL) * 1024 / BLOCK_BYTES, started = seconds_now();
  const struct timespec pause = {0, 1000000};
  orders = (char**)calloc(MOST_ORDERS, sizeof *orders);
  for (size_t number = 0; number < MOST_ORDERS; ++number) {
    for (size_t page = 0; page < PAGES_PER_ORDER; ++page) render_page(number * PAGES_PER_ORDER + page);
    cache_price(number);
    if (leaks) remember_order(number);
    if (number % 100 == 0) {
      printf("%.3f %zu\n", seconds_now(), leaks ? number * BLOCK_BYTES : 0);
      fflush(stdout);
    }
    while ((seconds_now() - started) * orders_per_second < (double)number) nanosleep(&pause, NULL);
  }
}
