#include "agent/output/html/svg_axes.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace memscout::output {
namespace {

/// The least of 1, 2 and 5 times a power of ten that is at least `step`.
double round_step(double step) {
  const double power = std::pow(10, std::floor(std::log10(step)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= step) return factor * power;
  }
  return 10 * power;
}

}  // namespace

std::vector<AxisTick> amount_ticks(Resource resource, double low, double high) {
  constexpr std::array kUnits{" B", " KiB", " MiB", " GiB", " TiB", " PiB"};
  std::size_t unit = 0;
  double scale = 1;
  for (; resource->unit == Unit::bytes && high >= 2048 * scale && unit + 1 < kUnits.size(); ++unit) scale *= 1024;
  const double step = round_step(std::max((high - low) / 6, 1.0) / scale);
  std::vector<AxisTick> ticks;
  for (auto count = static_cast<long>(low / scale / step); ticks.size() < 2 || ticks.back().value < high; ++count) {
    const double value = static_cast<double>(count) * step;
    ticks.push_back({value * scale, fmt::format("{:g}{}", value, resource->unit == Unit::bytes ? kUnits[unit] : "")});
  }
  return ticks;
}

std::vector<AxisTick> time_ticks(double first, double last, int most) {
  constexpr double kDay = 86400;
  constexpr std::array<double, 17> kSteps{1,   2,   5,    10,   15,   30,    60,    120,  300,
                                          600, 900, 1800, 3600, 7200, 10800, 21600, 43200};
  const double least = (last - first) / most;
  const auto* found = std::ranges::lower_bound(kSteps, least);
  const double step = found != kSteps.end() ? *found : kDay * round_step(std::max(least / kDay, 1.0));
  const auto [unit_seconds, unit] = step >= kDay   ? std::pair(kDay, "d")
                                    : step >= 3600 ? std::pair(3600.0, "h")
                                    : step >= 60   ? std::pair(60.0, "min")
                                                   : std::pair(1.0, "s");
  std::vector<AxisTick> ticks;
  for (auto count = std::lround(std::ceil(first / step)); static_cast<double>(count) * step <= last; ++count) {
    const double time = static_cast<double>(count) * step;
    if (!is_unix_time(first)) {
      ticks.push_back({time, fmt::format("{:.0f} {}", time / unit_seconds, unit)});
    } else if (std::fmod(time, kDay) == 0) {
      ticks.push_back({time, utc_text(time, step > 20 * kDay ? "%Y-%m-%d" : "%b %d")});
    } else {
      ticks.push_back({time, utc_text(time, step < 60 ? "%H:%M:%S" : "%H:%M")});
    }
  }
  return ticks;
}

}  // namespace memscout::output
