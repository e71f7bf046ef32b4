// strain MODE ARGUMENT...: memory trouble that is no leak. Each mode ends by itself after ten minutes.
//   reread FILE           keeps reading all of FILE through a mapping
//   stream FILE           reads FILE once, slowly
//   bursts MIB SECONDS    holds a level 16 MiB; that often, a child takes MIB at once and ends. SIGUSR1 stops that
//   sparse MIB STRIDE_KIB touches a page in every STRIDE_KIB of MIB. SIGUSR1 offers them to khugepaged, and a second
//                         gives them back

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace reports {

/// The code that a profile of the bursts has to name.
[[gnu::noinline]] void load_whole_table(volatile char* area, std::size_t bytes) {
  constexpr std::size_t kPage = 4096;
  for (std::size_t offset = 0; offset < bytes; offset += kPage) area[offset] = 1;
}

}  // namespace reports

namespace {

using Seconds = std::chrono::duration<double>;

constexpr std::size_t kKiB = 1024;
constexpr std::size_t kMiB = 1024 * kKiB;
constexpr std::size_t kPage = 4 * kKiB;

/// With small pages, whatever the machine's default.
char* map_fresh(std::size_t bytes) {
  void* area = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ::madvise(area, bytes, MADV_NOHUGEPAGE);
  return static_cast<char*>(area);
}

void touch_every(volatile char* area, std::size_t bytes, std::size_t stride) {
  for (std::size_t offset = 0; offset < bytes; offset += stride) area[offset] = 2;
}

sigset_t the_cue() {
  sigset_t cue;
  ::sigemptyset(&cue);
  ::sigaddset(&cue, SIGUSR1);
  return cue;
}

bool cue_within(std::chrono::seconds wait) {
  const auto cue = the_cue();
  const timespec timeout{.tv_sec = wait.count(), .tv_nsec = 0};
  return ::sigtimedwait(&cue, nullptr, &timeout) == SIGUSR1;
}

/// The pages must be charged to this cgroup, so none may be cached already.
int open_uncached(const std::string& path) {
  const int file = ::open(path.c_str(), O_RDONLY);
  ::fdatasync(file);
  ::posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
  return file;
}

void reread(const std::string& path) {
  const auto size = std::filesystem::file_size(path);
  const volatile char* area = static_cast<char*>(::mmap(nullptr, size, PROT_READ, MAP_SHARED, open_uncached(path), 0));
  while (true) {
    const auto start = std::chrono::steady_clock::now();
    for (std::size_t offset = 0; offset < size; offset += kPage) static_cast<void>(+area[offset]);
    std::this_thread::sleep_for(std::chrono::steady_clock::now() - start + Seconds(0.05));
  }
}

void stream(const std::string& path) {
  const int file = open_uncached(path);
  std::vector<char> buffer(256 * kKiB);
  while (::read(file, buffer.data(), buffer.size()) > 0) std::this_thread::sleep_for(Seconds(0.1));
}

void bursts(std::size_t bytes, std::chrono::seconds period) {
  touch_every(map_fresh(16 * kMiB), 16 * kMiB, kPage);
  while (!cue_within(period)) {
    if (::fork() == 0) {
      reports::load_whole_table(map_fresh(bytes), bytes);
      ::_exit(0);
    }
    ::wait(nullptr);
  }
}

void sparse(std::size_t bytes, std::size_t stride) {
  char* area = map_fresh(bytes);
  touch_every(area, bytes, stride);
  for (const int advice : {MADV_HUGEPAGE, MADV_DONTNEED}) {
    while (!cue_within(std::chrono::seconds(60))) continue;
    ::madvise(area, bytes, advice);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv, argv + argc);
  const auto number = [&](std::size_t position) { return std::stoul(arguments.at(position)); };
  const std::map<std::string, std::function<void()>> modes{
      {"reread", [&] { reread(arguments.at(2)); }},
      {"stream", [&] { stream(arguments.at(2)); }},
      {"bursts", [&] { bursts(number(2) * kMiB, std::chrono::seconds(number(3))); }},
      {"sparse", [&] { sparse(number(2) * kMiB, number(3) * kKiB); }},
  };
  const auto cue = the_cue();
  ::pthread_sigmask(SIG_BLOCK, &cue, nullptr);
  ::alarm(600);
  try {
    modes.at(arguments.at(1))();
  } catch (const std::exception&) {
    std::fputs("usage: strain MODE ARGUMENT...; see its source\n", stderr);
    return 2;
  }
  ::pause();
}
