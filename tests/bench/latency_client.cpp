// latency_client SECONDS PID PID: asks two servers in turn, each 500 times a second, so that both meet the same noise.
// A request is a line written to descriptor 3 or 5, and its answer a line read from 4 or 6. For each server it prints:
// - the median, the 99.9th percentile and the longest request, in microseconds;
// - how many were late, which is a millisecond over the median;
// - the time of all the others, over what they would take at the median of their own second;
// - the CPU seconds that the server used.

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <numeric>
#include <span>
#include <thread>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds kGap{1};
constexpr std::size_t kRequestsPerSecond = 500;
constexpr double kLateMicroseconds = 1000;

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
    std::size_t late = 0;
    double taken = 0, at_median = 0;
    for (std::size_t first = 0; first + kRequestsPerSecond <= microseconds.size(); first += kRequestsPerSecond) {
      const auto second = std::span(microseconds).subspan(first, kRequestsPerSecond);
      std::ranges::sort(second);
      const double median = second[second.size() / 2];
      const auto first_late = std::ranges::upper_bound(second, median + kLateMicroseconds);
      late += static_cast<std::size_t>(second.end() - first_late);
      taken += std::accumulate(second.begin(), first_late, 0.0);
      at_median += median * static_cast<double>(first_late - second.begin());
    }
    std::ranges::sort(microseconds);
    const auto count = microseconds.size();
    fmt::print("{:.0f} {:.0f} {:.0f} {} {:.6f} {:.6f} ", microseconds[count / 2], microseconds[count * 999 / 1000],
               microseconds.back(), late, taken / at_median, cpu_seconds() - cpu_at_start);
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
