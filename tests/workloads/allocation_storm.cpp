// Does a fixed amount of work for each line on its input, and prints the CPU nanoseconds that it took.
//   allocation_storm malloc|faults|calls

#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <random>
#include <string_view>
#include <vector>

namespace {

void* volatile last_block = nullptr;

/// Builds and drops small objects, like a server at work. A few large buffers add one fault in 50 allocations.
void allocate_objects() {
  std::minstd_rand random(1);  // every round must be the same
  std::vector<void*> live(1024);
  for (int count = 0; count < 40'000; ++count) {
    auto& slot = live[random() % live.size()];
    std::free(slot);
    const std::size_t bytes = 16 + random() % 2048;
    slot = std::memset(std::malloc(bytes), 1, bytes);
    if (count % 4000 == 0) {
      last_block = std::malloc(std::size_t{40} << 20);  // so large that it is mapped afresh
      std::memset(last_block, 1, 320 << 10);
      std::free(last_block);
    }
  }
  for (void* block : live) std::free(block);
}

/// Nothing but page faults, which is the worst case for their stacks.
void touch_pages() {
  constexpr std::size_t kBytes = 1 << 20;
  for (int count = 0; count < 20; ++count) {
    auto* block =
        static_cast<volatile char*>(mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    for (std::size_t at = 0; at < kBytes; at += 4096) block[at] = 1;
    munmap(const_cast<char*>(block), kBytes);
  }
}

/// Nothing but the cheapest of system calls, which is the worst case for the hook on descriptors.
void make_calls() {
  for (int count = 0; count < 20'000; ++count) getppid();
}

long long cpu_nanoseconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1'000'000'000LL + time.tv_nsec;
}

}  // namespace

int main(int count, char** arguments) {
  const std::string_view mode = count > 1 ? arguments[1] : "malloc";
  const auto work = mode == "faults" ? touch_pages : mode == "calls" ? make_calls : allocate_objects;
  while (std::getchar() != EOF) {
    const auto started = cpu_nanoseconds();
    work();
    std::printf("%lld\n", cpu_nanoseconds() - started);
    std::fflush(stdout);
  }
}
