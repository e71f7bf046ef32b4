#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

#include "memscout/units.h"

namespace memscout::daemon {

/// Writes lines on a thread of its own, so that a reader who stops reading holds nobody up. Lines that find no room
/// are dropped and counted. (spdlog's own queue takes all of its room at the start, and cannot be waited for.)
class LogQueue {
 public:
  /// Enough for a change of every verdict on a full node at once.
  static constexpr Bytes kMostWaitingBytes = 512 * kKiB;

  /// Gives the line that stands in for those that were dropped.
  using GapLine = std::function<std::string(std::uint64_t lines)>;

  LogQueue(int descriptor, GapLine gap_line);

  /// With its newline.
  void add(std::string_view line);

  /// Waits until all is written, or for `longest`.
  void flush(std::chrono::milliseconds longest);

  [[nodiscard]] std::uint64_t dropped() const;

 private:
  void work(const std::stop_token& stop);

  int descriptor_;
  GapLine gap_line_;
  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::string waiting_;
  bool writing_ = false;
  std::uint64_t gap_ = 0;  ///< Lines dropped since the last in `waiting_`.
  std::uint64_t dropped_ = 0;
  std::jthread thread_;  ///< Last, so that it stops before what it uses is destroyed.
};

}  // namespace memscout::daemon
