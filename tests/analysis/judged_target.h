#pragma once

#include <chrono>
#include <functional>
#include <span>
#include <string>
#include <variant>

#include "agent/analysis/findings/finding_judge.h"

namespace memscout::analysis {

/// One level container under a limit of 1 GiB, before the judge of findings.
class JudgedTarget {
 public:
  JudgedTarget() { hold(100 * kMiB); }

  void hold(Bytes anon, Bytes limit = kGiB) {
    target.sample.memory = MemoryUse{.anon = anon};
    target.sample.limit = limit;
    target.sample.rooms = {{Bound::container, minus_or_zero(limit, anon), limit}, {Bound::node, 8 * kGiB, 16 * kGiB}};
  }

  /// Passes 10 s apart, with `each_pass` before each. Returns the reasons after the last, with spaces between.
  std::string run(Seconds duration, const std::function<void()>& each_pass = {}) {
    constexpr Seconds kPass{10};
    for (Seconds done{}; done < duration; done += kPass) {
      now.time += kPass;
      now.wall += kPass / now.speedup;
      if (each_pass) each_pass();
      target.findings.clear();
      target.blind_spots.clear();
      judge_.judge(now, std::span(&target, 1));
    }
    std::string reasons;
    for (const auto& finding : target.findings)
      reasons.append(reasons.empty() ? "" : " ").append(name_of(finding.reason()));
    return reasons;
  }

  void restart_agent() { judge_ = FindingJudge::restored(judge_.serialise(), std::span(&target, 1)).value(); }

  template <typename Figures>
  [[nodiscard]] const Figures& figures() const {
    return std::get<Figures>(target.findings.at(0).figures);
  }
  Verdict& verdict() { return target.verdicts.at(Resource::memory); }

  Pass now;
  TargetReport target{.sample = {.identity = {.name = "cart", .id = 1}},
                      .verdicts = {{Resource::memory, {.state = State::stable, .shape = Shape::flat}}}};

 private:
  FindingJudge judge_;
};

}  // namespace memscout::analysis
