#pragma once

#include <optional>
#include <string>

#include "agent/daemon/config.h"

namespace memscout::daemon {

/// Notices edits of the config file, so that the leak settings change without a restart.
class ConfigWatch {
 public:
  explicit ConfigWatch(ConfigSource source) : source_(std::move(source)), judged_(source_.text), seen_(source_.text) {}

  /// Reads the file. Returns its leak settings if it has changed, is sound, and was the same at the last call: an
  /// editor may have been half-way through writing it.
  std::optional<LeakSettings> poll();

  /// Why the agent does not run as the file says.
  [[nodiscard]] const std::optional<std::string>& problem() const { return problem_; }

 private:
  ConfigSource source_;
  std::optional<std::string> judged_;  ///< The text that was last taken or refused; nothing if it was unreadable.
  std::optional<std::string> seen_;
  std::optional<std::string> problem_;
};

}  // namespace memscout::daemon
