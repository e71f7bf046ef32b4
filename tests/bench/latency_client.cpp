// latency_client SECONDS PID PID: asks two servers in turn, each 500 times a second, so that both meet the same noise.
// A request is a line written to descriptor 3 or 5, and its answer a line read from 4 or 6. For each server it prints
// the median, the 99.9th percentile and the longest request in microseconds, and the CPU seconds that the server used.

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <thread>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds kGap{1};

struct Server {
  int requests = 0, answers = 0;
  pid_t pid = 0;
  double cpu_at_start = cpu_seconds();
  std::vector<double> microseconds;

  [[nodiscard]] double cpu_seconds() const {
    clockid_t clock{};
    timespec time{};
    clock_getcpuclockid(pid, &clock);
    clock_gettime(clock, &time);
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
  }

  bool ask() {
    char line = '\n';
    const auto asked = Clock::now();
    if (write(requests, &line, 1) != 1 || read(answers, &line, 1) != 1) return false;
    microseconds.push_back(std::chrono::duration<double, std::micro>(Clock::now() - asked).count());
    return true;
  }

  void print() {
    std::ranges::sort(microseconds);
    const auto count = microseconds.size();
    fmt::print("{:.0f} {:.0f} {:.0f} {:.6f} ", microseconds[count / 2], microseconds[count * 999 / 1000],
               microseconds.back(), cpu_seconds() - cpu_at_start);
  }
};

}  // namespace

int main(int count, char** arguments) {
  if (count != 4) return 2;
  const auto number = [&](int index) { return static_cast<int>(std::strtol(arguments[index], nullptr, 10)); };
  std::array servers{Server{3, 4, number(2)}, Server{5, 6, number(3)}};
  const auto end = Clock::now() + std::chrono::seconds(std::max(number(1), 1));
  for (auto due = Clock::now(); due < end;) {
    for (auto& server : servers) {
      std::this_thread::sleep_until(due += kGap);
      if (server.ask()) continue;
      std::perror("a server has gone");
      return 1;
    }
  }
  for (auto& server : servers) server.print();
  fmt::print("\n");
}
