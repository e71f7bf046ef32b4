#pragma once

#include <map>
#include <memory>
#include <vector>

#include "agent/profile/session.h"

namespace memscout::profile {

/// The sessions that run at one time, and what they share. For one thread.
class Sessions {
 public:
  Sessions(const ProfileSettings& settings, const Environment& environment, std::stop_token stop);

  /// Starts and ends sessions so that exactly these run.
  void assign(const std::vector<Suspect>& suspects);
  /// Waits up to `wait` for events and deals with them. To be called several times a second.
  void work(std::chrono::milliseconds wait);
  /// See Session::report. A session with nothing more to report ends, and the next `assign` starts it afresh.
  std::optional<Profile> report(const std::string& target);
  std::vector<StackSet> take_news(const std::string& target);
  [[nodiscard]] bool busy(const std::string& target) const;

 private:
  Workbench bench_;
  std::map<std::string, std::unique_ptr<Session>> sessions_;
};

}  // namespace memscout::profile
