// pattern MODE ARGUMENT...: a workload whose true counts are known. Unless it says "then ends", it runs until killed.
//   threads N            starts and joins N threads, one at a time, then ends
//   faults MIB ROUNDS    touches and unmaps MIB of fresh pages ROUNDS times, then ends
//   pulse MIB MS         the same once every MS milliseconds
//   hold MIB             touches MIB and stays a little busy
//   leak KIB_PER_S       keeps all that it allocates
//   churn MIB            allocates and frees all the time, holding between half of MIB and all of it
//   warm MIB SECONDS     nears MIB, with SECONDS as the time constant
//   cache FILE KIB_PER_S reads FILE at that rate
//   park THREADS ZOMBIES starts threads that never run again, and children that it never waits for
//   tenant THREADS SECONDS  has that many threads, of which one faults a few pages that often

#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <functional>
#include <map>
#include <random>
#include <string>
#include <thread>
#include <vector>

namespace {

using Arguments = std::vector<std::string>;
using Seconds = std::chrono::duration<double>;
using Block = std::vector<char>;

constexpr std::size_t kKiB = 1024;
constexpr std::size_t kMiB = 1024 * kKiB;
constexpr std::size_t kPage = 4 * kKiB;
constexpr std::size_t kBlock = 64 * kKiB;

/// One user-mode fault for each page.
void* touch(std::size_t bytes) {
  void* area = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ::madvise(area, bytes, MADV_NOHUGEPAGE);
  for (std::size_t offset = 0; offset < bytes; offset += kPage) static_cast<volatile char*>(area)[offset] = 1;
  return area;
}

/// Calls `step` with the time since the start. Going by that keeps rates true on a starved machine.
[[noreturn]] void every(Seconds interval, const std::function<void(double)>& step) {
  const auto start = std::chrono::steady_clock::now();
  for (long turn = 1;; ++turn) {
    step(Seconds(std::chrono::steady_clock::now() - start).count());
    std::this_thread::sleep_until(start + interval * turn);
  }
}

[[noreturn]] void grow_heap(const std::function<double(double)>& bytes_at) {
  std::vector<Block> kept;
  every(Seconds(0.05), [&](double elapsed) {
    while (static_cast<double>(kept.size() * kBlock) < bytes_at(elapsed)) kept.emplace_back(kBlock, 1);
  });
}

void churn(const Arguments& arguments) {
  std::vector<Block> blocks(std::stoul(arguments.at(0)));
  std::minstd_rand random(1);
  // Or glibc would soon keep the blocks for itself, and the kernel see nothing.
  ::mallopt(M_MMAP_THRESHOLD, 128 * kKiB);  // NOLINT(concurrency-mt-unsafe): there is one thread
  for (auto& block : blocks) block = Block(kMiB * 3 / 4, 1);
  every(Seconds(0.05), [&](double) { blocks[random() % blocks.size()] = Block(kMiB / 2 + random() % (kMiB / 2), 1); });
}

void fill_cache(const Arguments& arguments) {
  const int file = ::open(arguments.at(0).c_str(), O_RDONLY);
  ::posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
  const double rate = std::stod(arguments.at(1)) * kKiB;
  Block buffer(kBlock);
  double done = 0;
  every(Seconds(0.1), [&](double elapsed) {
    while (done<elapsed * rate&& ::read(file, buffer.data(), buffer.size())> 0) done += kBlock;
  });
}

void park(const Arguments& arguments) {
  for (int zombies = std::stoi(arguments.at(1)); zombies > 0; --zombies) {
    if (::fork() == 0) ::_exit(0);
  }
  for (int threads = std::stoi(arguments.at(0)); threads > 0; --threads) std::thread(::pause).detach();
  every(Seconds(0.05), [](double) {});
}

void tenant(int threads, Seconds interval) {
  for (; threads > 1; --threads) std::thread(::pause).detach();
  every(interval, [](double) { ::munmap(touch(kBlock), kBlock); });
}

void run(const std::string& mode, const Arguments& arguments) {
  const auto number = [&](std::size_t position) { return std::stod(arguments.at(position)); };
  const auto mebibytes = [&] { return static_cast<std::size_t>(number(0) * kMiB); };
  const auto storm = [&](double) { ::munmap(touch(mebibytes()), mebibytes()); };
  const auto repeat = [](double times, const std::function<void(double)>& step) {
    for (auto left = std::llround(times); left > 0; --left) step(0);
  };
  const std::map<std::string, std::function<void()>> modes{
      {"threads", [&] { repeat(number(0), [](double) { std::thread([] {}).join(); }); }},
      {"faults", [&] { repeat(number(1), storm); }},
      {"pulse", [&] { every(Seconds(number(1) / 1000), storm); }},
      {"hold", [&] { touch(mebibytes()), every(Seconds(0.05), [](double) {}); }},
      {"leak", [&] { grow_heap([&](double elapsed) { return elapsed * number(0) * kKiB; }); }},
      {"warm",
       [&] { grow_heap([&](double elapsed) { return number(0) * kMiB * -std::expm1(-elapsed / number(1)); }); }},
      {"churn", [&] { churn(arguments); }},
      {"cache", [&] { fill_cache(arguments); }},
      {"park", [&] { park(arguments); }},
      {"tenant", [&] { tenant(std::stoi(arguments.at(0)), Seconds(number(1))); }},
  };
  modes.at(mode)();
}

}  // namespace

int main(int argc, char** argv) {
  try {
    run(argc > 1 ? argv[1] : "", Arguments(argv + std::min(argc, 2), argv + argc));
  } catch (const std::exception&) {
    std::fputs("usage: pattern MODE ARGUMENT...; see its source\n", stderr);
    return 2;
  }
}
