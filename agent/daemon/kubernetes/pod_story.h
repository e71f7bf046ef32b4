#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <tuple>

#include "agent/daemon/kubernetes/allowance.h"
#include "agent/daemon/kubernetes/pod_notice.h"

namespace memscout::daemon {

/// Decides which notices are told, and when: what stands is told as it begins and again before Kubernetes forgets it,
/// and nothing about one container is told often. For one thread at a time.
class PodStory {
 public:
  /// Returns whether it took the notice. One that stands is offered again at the next pass.
  using Post = std::function<bool(const PodNotice&)>;

  explicit PodStory(Post post) : post_(std::move(post)) {}

  void follow(const Event& event, Allowance::Clock::time_point now);

 private:
  /// A pod's uid, a container, a reason and a matter.
  using Topic = std::tuple<std::string, std::string, std::string, std::string>;

  static Topic topic_of(const PodNotice& notice);
  void tell_what_stands(Allowance::Clock::time_point now);
  bool offer(const PodNotice& notice, Allowance::Clock::time_point now);

  Post post_;
  std::shared_ptr<const Report> report_ = std::make_shared<Report>();
  std::map<Topic, Allowance::Clock::time_point> told_;  ///< When each of those that stand was last told.
  std::map<Topic, Allowance> allowances_;
};

}  // namespace memscout::daemon
