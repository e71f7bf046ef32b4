#include "agent/runtimes/v8/live_estimate.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace memscout::runtimes::v8 {
namespace {

/// Requests in flight come and go by this much.
constexpr double kLeastGain = 128 * kKiB;
/// A walk finds only some of what is held, so its gain is a lower bound. It stands for the whole if the rest could be
/// the tables that growing collections have cast off, which together are about as large as those in use.
constexpr double kLeastGainShare = 0.5;

}  // namespace

void LiveEstimate::follow(Bytes used, std::optional<Bytes> survived) {
  ++readings_;
  used_ = used;
  if (survived) {
    live_ = static_cast<double>(*survived);
    live_reading_ = readings_;
  }
}

std::optional<Bytes> LiveEstimate::take_search(double gained) {
  const Search now{gained, readings_, used_};
  const auto used = static_cast<double>(used_);
  if (!last_search_) last_search_ = now;
  if (!live_) {
    live_ = used;
    live_reading_ = readings_;
  }
  if (!(std::abs(gained - last_search_->gained) >= kLeastGain) || readings_ == last_search_->reading)
    return std::nullopt;

  const auto before = *std::exchange(last_search_, now);
  const auto gain = gained - before.gained;
  const auto rate = gain / (readings_ - before.reading);
  live_ = std::clamp(*live_ + rate * (readings_ - live_reading_), 0.0, used);
  live_reading_ = readings_;
  if (gain < kLeastGainShare * static_cast<double>(minus_or_zero(used_, before.used))) return std::nullopt;
  return static_cast<Bytes>(*live_);
}

}  // namespace memscout::runtimes::v8
