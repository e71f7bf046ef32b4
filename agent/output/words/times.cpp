#include "agent/output/words/times.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>

#include "agent/base/text.h"

namespace memscout::output {

std::string utc_text(double seconds, const char* format) {
  const auto time = static_cast<std::time_t>(seconds);
  std::tm fields{};
  ::gmtime_r(&time, &fields);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &fields)};
}

std::string format_moment(double seconds) {
  if (is_unix_time(seconds)) return utc_text(seconds, "%Y-%m-%d %H:%M:%S UTC");
  return (seconds < 0 ? "-" : "+") + format_duration(Seconds(std::abs(seconds)));
}

bool gap_follows(const Chart& chart, std::size_t point) {
  const auto step = [&chart](std::size_t from) {
    return from < chart.size() - 1 ? chart[from + 1].time - chart[from].time : Seconds(0);
  };
  // Older points stand for longer stretches, so a step is measured against its neighbours.
  const auto usual = std::max(point > 0 ? step(point - 1) : 16 * step(1), step(point + 1));
  return chart.size() > 3 && step(point) > 5 * usual && step(point) > (chart.back().time - chart.front().time) / 100;
}

}  // namespace memscout::output
