// leak_and_churn.cpp in C, for the tests to build against other C libraries.
//   leak_and_churn CHURN_BLOCK_KIB KIB_PER_SECOND
// Churn blocks above 32 MiB are mapped afresh each time. Smaller ones come from the heap that the leak grows.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { STEP_BYTES = 64 * 1024, RECORD_BYTES = 4096 };

static void* volatile last_block;

__attribute__((noipa)) void remember_order(void) {
  for (int done = 0; done < STEP_BYTES; done += RECORD_BYTES) {
    last_block = done % 3 == 0 ? calloc(1, RECORD_BYTES) : realloc(malloc(16), RECORD_BYTES);
    memset(last_block, 1, RECORD_BYTES);
  }
}

__attribute__((noipa)) void render_page(size_t block_bytes) {
  last_block = malloc(block_bytes);
  memset(last_block, 1, STEP_BYTES);
  free(last_block);
}

int main(int count, char** arguments) {
  if (count != 3) return 2;
  const size_t block_bytes = strtoul(arguments[1], NULL, 10) * 1024;
  const struct timespec pause = {0, (long)(1e9 * STEP_BYTES / 1024 / strtod(arguments[2], NULL))};
  for (size_t round = 1;; ++round) {
    for (int churn = 0; churn < 10; ++churn) render_page(block_bytes);
    remember_order();
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    printf("%.3f %zu\n", now.tv_sec + now.tv_nsec / 1e9, round * STEP_BYTES);
    fflush(stdout);
    nanosleep(&pause, NULL);
  }
}
