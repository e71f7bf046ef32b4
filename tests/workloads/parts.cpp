// parts MODE ARGUMENT...: memory that goes to one known part of a target's accounts. Each runs until it is killed.
//   shared MIB KIB_PER_S   warms a shared mapping of MIB
//   files FOLDER KIB_PER_S writes files that nobody deletes, and goes on when writes fail
//   child KIB_PER_S        a level supervisor, whose child `encoder` leaks and is started again when it ends
//   unshare MIB KIB_PER_S  forks two workers, which each write to their parent's MIB
//   tables KIB_PER_S       reads a huge mapping sparsely, which takes page tables and no other memory
//   slow KIB_PER_S MS      leaks, and on SIGTERM takes MS milliseconds to give it back and exit

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <functional>
#include <string>
#include <thread>
#include <vector>

namespace {

using Seconds = std::chrono::duration<double>;

constexpr std::size_t kKiB = 1024;
constexpr std::size_t kMiB = 1024 * kKiB;
constexpr std::size_t kPiece = 64 * kKiB;

volatile std::sig_atomic_t is_told_to_end = 0;

char* map(std::size_t bytes, int sharing = MAP_PRIVATE) {
  void* area = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  ::madvise(area, bytes, MADV_NOHUGEPAGE);
  return static_cast<char*>(area);
}

char* filled(char* area, std::size_t bytes) { return static_cast<char*>(std::memset(area, 1, bytes)); }

/// Calls `step` with the number of each piece, until SIGTERM.
void at_rate(std::size_t kib_per_second, const std::function<void(std::size_t)>& step) {
  const auto start = std::chrono::steady_clock::now();
  const Seconds interval{static_cast<double>(kPiece) / static_cast<double>(kib_per_second * kKiB)};
  for (std::size_t piece = 0; is_told_to_end == 0; ++piece) {
    step(piece);
    std::this_thread::sleep_until(start + interval * (piece + 1));
  }
}

void write_over(char* area, std::size_t bytes, std::size_t kib_per_second) {
  at_rate(kib_per_second, [=](std::size_t piece) { filled(area + piece * kPiece % bytes, kPiece); });
}

void leak(std::size_t kib_per_second, std::chrono::milliseconds exit_takes) {
  std::vector<char*> kept;
  at_rate(kib_per_second, [&](std::size_t /*piece*/) { kept.push_back(filled(map(kPiece), kPiece)); });
  const auto start = std::chrono::steady_clock::now();
  for (std::size_t given = 0; given < kept.size(); ++given) {
    ::munmap(kept[given], kPiece);
    std::this_thread::sleep_until(start + Seconds(exit_takes) * given / kept.size());
  }
}

[[noreturn]] void supervise(std::size_t kib_per_second) {
  for (;; ::wait(nullptr)) {
    if (::fork() != 0) continue;
    ::execl("/proc/self/exe", "encoder", "encoder", std::to_string(kib_per_second).c_str(), nullptr);
    ::_exit(1);
  }
}

void take_page_tables(std::size_t kib_per_second) {
  constexpr std::size_t kSpanOfTable = 2 * kMiB, kTablesInPiece = kPiece / (4 * kKiB);
  const volatile char* area = map(std::size_t{1} << 37);
  at_rate(kib_per_second, [=](std::size_t piece) {
    for (std::size_t table = 0; table < kTablesInPiece; ++table)
      std::ignore = +area[(piece * kTablesInPiece + table) * kSpanOfTable];
  });
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const auto number = [&](std::size_t index) { return std::stoul(arguments.at(index)); };
  const auto& mode = arguments.at(0);
  ::prctl(PR_SET_NAME, mode.c_str());
  filled(map(8 * kMiB), 8 * kMiB);
  if (mode == "shared") {
    write_over(map(number(1) * kMiB, MAP_SHARED), number(1) * kMiB, number(2));
  } else if (mode == "files") {
    at_rate(number(2), [&](std::size_t piece) {
      std::ofstream(arguments[1] + "/" + std::to_string(piece)) << std::string(kPiece, 'x');
    });
  } else if (mode == "child") {
    supervise(number(1));
  } else if (mode == "encoder") {
    leak(number(1), {});
  } else if (mode == "unshare") {
    auto* area = filled(map(number(1) * kMiB), number(1) * kMiB);
    for (int worker = 0; worker < 2; ++worker) {
      if (::fork() == 0) write_over(area, number(1) * kMiB, number(2));
    }
    ::pause();
  } else if (mode == "tables") {
    take_page_tables(number(1));
  } else if (mode == "slow") {
    std::ignore = std::signal(SIGTERM, [](int /*signal*/) { is_told_to_end = 1; });
    leak(number(1), std::chrono::milliseconds(number(2)));
  } else {
    std::ignore = std::fputs("unknown mode\n", stderr);
    return 2;
  }
}
