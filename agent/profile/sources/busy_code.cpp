// The code behind a `fault_storm` or a `thread_churn`. Nothing is held there, so it is no evidence on growth: stacks
// are counted as they arrive, and the hooks come off as soon as there are enough.

#include <algorithm>
#include <map>
#include <utility>

#include "agent/profile/runtime_frames.h"
#include "agent/profile/source.h"

namespace memscout::profile {
namespace {

/// Fewer stacks would name some code by chance, and more would not change the answer.
constexpr std::uint64_t kLeastBusyStacks = 16;
constexpr std::uint64_t kEnoughBusyStacks = 128;

/// Counts stacks by the function that they blame.
class BusyTally {
 public:
  void add(Process& process, const StackCopy& stack) {
    if (has_enough()) return;
    std::ignore = process.refresh_map();
    const auto trace = unwind(stack, process);
    if (trace.empty()) return;
    ++stacks_;
    const auto frames = process.name(trace);
    const auto& blamed = frames[blamed_frame(frames)];
    // The name goes into Events, so it must be one from the program's files.
    if (!is_runtime_frame(blamed) && !blamed.generated) ++by_function_[blamed.label()];
  }

  [[nodiscard]] bool has_enough() const { return stacks_ >= kEnoughBusyStacks; }

  /// Empty unless one function has most of the stacks.
  [[nodiscard]] std::string busiest() const {
    const auto most =
        std::ranges::find_if(by_function_, [this](const auto& entry) { return entry.second > stacks_ / 2; });
    return stacks_ >= kLeastBusyStacks && most != by_function_.end() ? most->first : "";
  }

 private:
  std::uint64_t stacks_ = 0;
  std::map<std::string, std::uint64_t> by_function_;
};

class BusyCodeSource final : public EvidenceSource {
 public:
  explicit BusyCodeSource(const Inquiry& inquiry) : inquiry_(inquiry) {}

  void tick(Clock::time_point /*now*/) override {
    const auto& suspect = inquiry_.suspect;
    if (inquiry_.processes.readable().empty()) return;
    const bool wants_faults = suspect.storms && !faults_.has_enough();
    if (std::exchange(hears_faults_, wants_faults) != wants_faults) {
      hold_ = wants_faults ? inquiry_.stacks.hold_faults([] {}) : nullptr;
      inquiry_.stacks.overhear(STREAM_PAGES, listener(wants_faults, faults_));
    }
    const bool wants_starts = suspect.churns && !starts_.has_enough();
    if (std::exchange(hears_starts_, wants_starts) != wants_starts && inquiry_.stacks.connect()) {
      for (const auto stream : {STREAM_THREADS, STREAM_FORKS})
        inquiry_.stacks.overhear(stream, listener(wants_starts, starts_));
    }
  }

  std::optional<StackSet> report(Draft& draft) override {
    draft.profile.busy_code = {faults_.busiest(), starts_.busiest()};
    return std::nullopt;
  }

 private:
  static StackSampler::Listener listener(bool is_wanted, BusyTally& tally) {
    if (!is_wanted) return {};
    return [&tally](WatchedProcess& watched, const stack_event& /*event*/, const StackCopy& stack) {
      tally.add(watched.process(), stack);
    };
  }

  Inquiry inquiry_;
  NodeHook::Hold hold_;
  BusyTally faults_;
  BusyTally starts_;
  bool hears_faults_ = false;
  bool hears_starts_ = false;
};

}  // namespace

SourceRow busy_code_row() {
  return {.kind = {.name = "busy_code"}, .start = [](const Inquiry& inquiry) -> std::unique_ptr<EvidenceSource> {
            const auto& suspect = inquiry.suspect;
            return suspect.storms || suspect.churns ? std::make_unique<BusyCodeSource>(inquiry) : nullptr;
          }};
}

}  // namespace memscout::profile
