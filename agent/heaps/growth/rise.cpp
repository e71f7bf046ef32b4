#include "agent/heaps/growth/rise.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <tuple>
#include <vector>

namespace memscout::heaps {
namespace {

/// A least-squares line.
struct CensusLine {
  double slope = 0;
  double spread = 0;   ///< The root of the times' summed squares, about their mean.
  double scatter = 0;  ///< Of the values about the line.
  double error = 0;    ///< The readings' typical own error.

  explicit CensusLine(std::span<const Reading> readings) {
    const auto count = static_cast<double>(readings.size());
    Reading mean;
    for (const auto& reading : readings) {
      mean.time += reading.time / count;
      mean.value += reading.value / count;
      mean.error += reading.error * reading.error / count;
    }
    double times = 0;
    double products = 0;
    double values = 0;
    for (const auto& reading : readings) {
      times += std::pow(reading.time - mean.time, 2);
      products += (reading.time - mean.time) * (reading.value - mean.value);
      values += std::pow(reading.value - mean.value, 2);
    }
    slope = times > 0 ? products / times : 0;
    spread = std::sqrt(times);
    scatter = count > 2 ? std::sqrt(std::max(values - slope * products, 0.0) / (count - 2)) : 0;
    error = std::sqrt(mean.error);
  }

  /// Whether the readings scatter no more than sampling makes them, so that there is no garbage to look beneath.
  [[nodiscard]] bool only_sampling_noise() const { return scatter <= 1.5 * error; }
};

/// A heap has hundreds of types and each is asked again and again, so a slope must be far beyond its standard error.
bool is_beyond_noise(const CensusLine& line, std::size_t count) {
  constexpr double kLeastErrors = 4.5;
  // Student's t for one chance in a thousand, from 3 readings on: a scatter that is taken from few is uncertain.
  constexpr std::array kLeastScatters{318.0, 22.3, 10.2, 7.2, 5.9, 5.2, 4.8};
  const auto scatters =
      line.only_sampling_noise() || count - 3 >= kLeastScatters.size() ? kLeastErrors : kLeastScatters.at(count - 3);
  return line.slope * line.spread > std::max(kLeastErrors * line.error, scatters * line.scatter);
}

/// A cache that has filled, or a young generation that has reached its size, grows in the first half only.
bool rises_throughout(std::span<const Reading> readings, const CensusLine& whole) {
  constexpr double kLeastShare = 0.25;
  const auto rises = [&](std::span<const Reading> part) {
    const CensusLine line(part);
    return line.spread > 0 && line.slope + line.error / line.spread >= kLeastShare * whole.slope;
  };
  const auto half = readings.size() / 2 + 1;
  if (rises(readings.first(half)) && rises(readings.last(half))) return true;
  const auto middle = middle_in_time(readings);
  return middle && rises(readings.first(*middle + 1)) && rises(readings.subspan(*middle));
}

/// The lowest reading of each of a few equal parts.
std::vector<Reading> floors_of(std::span<const Reading> readings) {
  constexpr std::size_t kLeastInPart = 3;
  constexpr std::size_t kMostParts = 8;
  const auto parts = std::min(readings.size() / kLeastInPart, kMostParts);
  std::vector<Reading> floors;
  for (std::size_t part = 0; part < parts; ++part) {
    const auto first = part * readings.size() / parts;
    const auto within = readings.subspan(first, (part + 1) * readings.size() / parts - first);
    floors.push_back(std::ranges::min(within, {}, &Reading::value));
  }
  return floors;
}

}  // namespace

std::optional<std::size_t> middle_in_time(std::span<const Reading> readings) {
  const double span = readings.back().time - readings.front().time;
  const auto distance = [&](const Reading& reading) {
    return std::abs(reading.time - readings.front().time - span / 2);
  };
  const auto nearest = std::ranges::min_element(readings, {}, distance);
  if (distance(*nearest) >= span / 4) return std::nullopt;
  return nearest - readings.begin();
}

double lasting_rise(std::span<const Reading> readings) {
  constexpr double kTowering = 6;  // a rise of this many scatters is more than any tooth among them
  if (readings.size() < kLeastReadings) return 0;
  const auto duration = readings.back().time - readings.front().time;
  const CensusLine all(readings);
  if (all.only_sampling_noise() || all.slope * duration > kTowering * all.scatter) {
    if (is_beyond_noise(all, readings.size()) && rises_throughout(readings, all)) return all.slope * duration;
  }
  const auto floors = floors_of(readings);
  if (floors.size() < kLeastReadings) return 0;
  const CensusLine line(floors);
  return is_beyond_noise(line, floors.size()) && rises_throughout(floors, line) ? line.slope * duration : 0;
}

double rise_beneath(std::span<const Reading> readings) {
  constexpr double kLeastErrors = 4;
  if (readings.size() < kLeastReadings) return 0;
  // Of the lines from a reading before the middle to one after it, it is the lowest there.
  const auto middle = (readings.front().time + readings.back().time) / 2;
  auto lowest = std::numeric_limits<double>::max();
  double slope = 0;
  for (const auto& early : readings) {
    for (const auto& late : readings) {
      if (early.time > middle || late.time <= middle) continue;
      const auto between = (late.value - early.value) / (late.time - early.time);
      const auto at_middle = early.value + between * (middle - early.time);
      if (at_middle < lowest) std::tie(lowest, slope) = std::pair(at_middle, between);
    }
  }
  const auto rise = slope * (readings.back().time - readings.front().time);
  return rise > kLeastErrors * CensusLine(readings).error ? rise : 0;
}

}  // namespace memscout::heaps
