// Workloads whose placement on NUMA nodes is known. Each prints "ready", and runs until it is killed.
//   hold anon|shared|huge MIB NODE   first touches that much on NODE, or anywhere for -1, and leaves no policy behind
//   crossed MIB | straight MIB       a thread on each of two CPUs uses pages of the other's node, or of its own
//   unmovable MIB NODE               uses pages on NODE that balancing scans and cannot move
//   map FILE                         maps a file, as a model server does its weights
//   reread FILE                      reads a file again and again
//   huge-leak                        takes another huge page every second, until there is none
//   huge-window KIB                  keeps taking transparent huge pages, and holds that much of each for a while

#include <fcntl.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr std::size_t kPage = 4096;
constexpr std::size_t kHugePage = 2 << 20;
using Memory = std::span<char>;

void require(bool done, const char* what) {
  if (done) return;
  std::perror(what);
  std::_Exit(1);
}

Memory take(std::size_t bytes, int flags = MAP_PRIVATE) {
  void* start = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0);
  require(start != MAP_FAILED, "mmap");
  return {static_cast<char*>(start), bytes};
}

void touch(Memory memory) {
  for (std::size_t offset = 0; offset < memory.size(); offset += kPage) static_cast<volatile char&>(memory[offset]) = 1;
}

void touch_on(Memory memory, int node) {
  if (node < 0) return touch(memory);
  const unsigned long mask = 1UL << node;
  ::syscall(SYS_set_mempolicy, MPOL_PREFERRED, &mask, 8 * sizeof mask);
  touch(memory);
  ::syscall(SYS_set_mempolicy, MPOL_DEFAULT, nullptr, 0);
}

/// Balancing samples such pages like any other, but may not move them.
Memory take_unmovable(std::size_t bytes, int node) {
  const auto memory = take(bytes);
  ::madvise(memory.data(), bytes, MADV_NOHUGEPAGE);
  const unsigned long mask = 1UL << node;
  require(::syscall(SYS_mbind, memory.data(), bytes, MPOL_BIND | MPOL_F_NUMA_BALANCING, &mask, 8 * sizeof mask, 0) == 0,
          "mbind");
  touch(memory);
  return memory;
}

void say_ready() {
  std::puts("ready");
  std::fflush(stdout);
}

[[noreturn]] void use(Memory memory, unsigned pause_us) {
  constexpr std::size_t kPagesAtATime = 256;
  say_ready();
  for (std::size_t page = 0;; ++page) {
    [[maybe_unused]] const char read = static_cast<volatile char&>(memory[page * kPage % memory.size()]);
    if (pause_us > 0 && page % kPagesAtATime == 0) ::usleep(pause_us);
  }
}

constexpr unsigned kGently = 200'000;
constexpr unsigned kWithoutPause = 0;  // balancing paces itself by a task's CPU time

void work_on_both_nodes(std::size_t bytes, bool crossed) {
  const auto work = [=](int cpu) {
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    ::sched_setaffinity(0, sizeof cpus, &cpus);
    use(take_unmovable(bytes / 2, crossed ? 1 - cpu : cpu), kWithoutPause);
  };
  const std::jthread other(work, 1);
  work(0);
}

void map_file(const std::string& path) {
  const int file = ::open(path.c_str(), O_RDONLY);
  const auto bytes = static_cast<std::size_t>(::lseek(file, 0, SEEK_END));
  void* start = ::mmap(nullptr, bytes, PROT_READ, MAP_SHARED | MAP_POPULATE, file, 0);
  require(start != MAP_FAILED, "mmap");
  use({static_cast<char*>(start), bytes}, kGently);
}

void reread(const std::string& path) {
  const int file = ::open(path.c_str(), O_RDONLY);
  require(file >= 0, "open");
  std::vector<char> buffer(1 << 20);
  say_ready();
  for (;; ::usleep(10'000)) {
    if (::read(file, buffer.data(), buffer.size()) <= 0) ::lseek(file, 0, SEEK_SET);
  }
}

/// The window is longer than a guest's node has huge pages, so what it keeps leaves none of them free.
void slide_huge_window(std::size_t kept_bytes) {
  constexpr std::size_t kPages = 1024;
  auto memory = take((kPages + 1) * kHugePage, MAP_PRIVATE | MAP_NORESERVE);
  memory = memory.subspan(kHugePage - reinterpret_cast<std::uintptr_t>(memory.data()) % kHugePage, kPages * kHugePage);
  say_ready();
  for (std::size_t index = 0;; ++index, ::usleep(30'000)) {
    const auto page = memory.subspan(index % kPages * kHugePage, kHugePage);
    // A new mapping, since the page table of the old would stand in the way of a huge page.
    require(::mmap(page.data(), kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) !=
                MAP_FAILED,
            "mmap");
    ::madvise(page.data(), kHugePage, MADV_HUGEPAGE);
    touch(page.first(kept_bytes + kPage));
    ::madvise(page.data(), kept_bytes, MADV_COLD);  // which splits it
    ::madvise(page.data(), kHugePage, MADV_NOHUGEPAGE);
    ::madvise(&page[kept_bytes], kHugePage - kept_bytes, MADV_DONTNEED);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const auto size = [&](std::size_t index) { return std::stoul(words.at(index)) << 20; };
  const std::map<std::string, int> kinds{
      {"anon", MAP_PRIVATE}, {"shared", MAP_SHARED}, {"huge", MAP_SHARED | MAP_HUGETLB}};
  const std::map<std::string, std::function<void()>> modes{
      {"hold",
       [&] {
         const auto memory = take(size(2), kinds.at(words.at(1)));
         touch_on(memory, std::stoi(words.at(3)));
         use(memory, kGently);
       }},
      {"crossed", [&] { work_on_both_nodes(size(1), true); }},
      {"straight", [&] { work_on_both_nodes(size(1), false); }},
      {"unmovable", [&] { use(take_unmovable(size(1), std::stoi(words.at(2))), kWithoutPause); }},
      {"map", [&] { map_file(words.at(1)); }},
      {"reread", [&] { reread(words.at(1)); }},
      {"huge-leak",
       [] {
         say_ready();
         for (;; ::usleep(1'000'000)) touch(take(kHugePage, MAP_PRIVATE | MAP_HUGETLB).first(kPage));
       }},
      {"huge-window", [&] { slide_huge_window(std::stoul(words.at(1)) << 10); }},
  };
  modes.at(words.at(0))();
}
