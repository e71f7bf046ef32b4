// Leaks in one function while another takes and frees ten times as much.
//   leak_and_churn MODE PER_SECOND [FILE]
// PER_SECOND is KiB, or threads. It prints "UNIX_TIME TOTAL_LEAKED" as it goes, which is the truth for a profile.

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr std::size_t kKiB = 1024;
constexpr std::size_t kHugePage = 2048 * kKiB;

enum class Mode {
  heap,         // small objects leak from the heap; the churn maps and unmaps
  mapped,       // both map, so each leaked block lies where the churn has just been
  huge,         // the same with huge pages
  read,         // the same, but read() fills the blocks
  shared_heap,  // both use the heap, so each leaked block was first touched by the churn
  tmpfs,        // FILE grows by write()
  threads,
};

const std::map<std::string, std::pair<Mode, std::size_t>> kModes{
    {"heap", {Mode::heap, 64 * kKiB}},
    {"mapped", {Mode::mapped, 256 * kKiB}},
    {"huge", {Mode::huge, kHugePage}},
    {"read", {Mode::read, 256 * kKiB}},
    {"shared-heap", {Mode::shared_heap, 64 * kKiB}},
    {"tmpfs", {Mode::tmpfs, 64 * kKiB}},
    {"threads", {Mode::threads, 1}},
};

int file = -1;
void* volatile last_block = nullptr;

[[gnu::always_inline]] inline void* filled_mapping(Mode mode, std::size_t bytes) {
  const auto slack = mode == Mode::huge ? kHugePage : 0;
  auto* block =
      static_cast<char*>(mmap(nullptr, bytes + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  if (block == MAP_FAILED) std::abort();
  if (mode == Mode::huge) {
    const auto skipped = kHugePage - reinterpret_cast<std::size_t>(block) % kHugePage;
    munmap(block, skipped);
    block += skipped;
    if (skipped < slack) munmap(block + bytes, slack - skipped);
  }
  madvise(block, bytes, mode == Mode::huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  if (mode != Mode::read) return std::memset(block, 1, bytes);
  if (read(file, block, bytes) < 0) std::abort();
  return block;
}

[[gnu::always_inline]] inline pthread_t started_thread(void* (*work)(void*)) {
  pthread_attr_t small_stack;
  pthread_attr_init(&small_stack);
  pthread_attr_setstacksize(&small_stack, 64 * kKiB);
  pthread_t thread{};
  if (pthread_create(&thread, &small_stack, work, nullptr) != 0) std::abort();
  return thread;
}

void* wait_for_ever(void* /*unused*/) {
  while (true) pause();
}

}  // namespace

namespace shop {

[[gnu::noinline]] void remember_order(Mode mode, std::size_t bytes) {
  if (mode == Mode::threads) {
    static int count = 0;
    pthread_setname_np(started_thread(wait_for_ever), ("order-" + std::to_string(++count)).c_str());
  } else if (mode == Mode::tmpfs) {
    const std::vector<char> text(bytes, 'x');
    if (write(file, text.data(), bytes) < 0) std::abort();
  } else if (mode == Mode::heap || mode == Mode::shared_heap) {
    for (std::size_t done = 0; done < bytes; done += 8 * kKiB) last_block = new std::vector<char>(8 * kKiB, 'x');
  } else {
    last_block = filled_mapping(mode, bytes);
  }
}

[[gnu::noinline]] void render_page(Mode mode, std::size_t bytes) {
  if (mode == Mode::threads) {
    pthread_join(started_thread([](void*) -> void* { return nullptr; }), nullptr);
  } else if (mode == Mode::shared_heap) {
    std::vector<char> page(bytes + bytes / 2, 'x');
    last_block = page.data();
  } else {
    munmap(filled_mapping(mode, bytes), bytes);
  }
}

}  // namespace shop

int main(int count, char** arguments) {
  if (count < 3 || !kModes.contains(arguments[1])) {
    std::fputs("usage: leak_and_churn heap|mapped|huge|read|shared-heap|tmpfs|threads PER_SECOND [FILE]\n", stderr);
    return 2;
  }
  const auto [mode, step] = kModes.at(arguments[1]);
  const double per_second = std::strtod(arguments[2], nullptr) * (mode == Mode::threads ? 1.0 : double{kKiB});
  const std::chrono::duration<double> pause(static_cast<double>(step) / per_second);
  file = count > 3 ? open(arguments[3], O_WRONLY | O_CREAT, 0600) : open("/dev/zero", O_RDONLY);

  const auto started = std::chrono::steady_clock::now();
  for (std::size_t round = 1;; ++round) {
    for (int churn = 0; churn < 10; ++churn) shop::render_page(mode, step);
    shop::remember_order(mode, step);
    const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
    std::printf("%.3f %zu\n", now.count(), round * step);
    std::fflush(stdout);
    std::this_thread::sleep_until(started + round * pause);
  }
}
