// Evidence `descriptors`: descriptors that are still open, by the stack that opened them.

#include <algorithm>

#include "agent/profile/runtimes.h"
#include "agent/profile/source.h"

namespace memscout::profile {
namespace {

/// Every system call on the node pays for the hook, so it comes off once this many samples have been kept open...
constexpr std::size_t kEnoughDescriptorSamples = 200;
/// ...for long enough to tell them from a burst, or else after the longest time.
constexpr Seconds kShortestDescriptorTrace = std::chrono::minutes(5);
constexpr Seconds kLongestDescriptorTrace = std::chrono::hours(1);

/// Closing is traced, but not all of it: this catches close_range, exec and io_uring.
StackSampler::HeldAmount check_descriptors(WatchedProcess& watched) {
  return [&process = watched.process().handle()](std::uint64_t subject, HeldSample&) {
    return process.has_entry(fmt::format("fd/{}", static_cast<std::uint32_t>(subject))) ? 1U : 0U;
  };
}

/// A pool that renews its connections holds many new descriptors, and no more than before.
class DescriptorCount {
 public:
  bool has_grown(const Process& process) {
    constexpr std::size_t kMostListed = 1 << 16;
    const auto now = process.handle().list("fd", kMostListed).size();
    if (!first_) first_ = now;
    return now > *first_ || now == kMostListed;
  }

 private:
  std::optional<std::size_t> first_;
};

class DescriptorSource final : public EvidenceSource {
 public:
  explicit DescriptorSource(const Inquiry& inquiry) : inquiry_(inquiry) {
    if (!inquiry.stacks.connect()) return;
    auto hook = inquiry.bench.tracer.trace_descriptors();
    if (!hook) {
      inquiry.notes.insert(fmt::format("The opening of descriptors cannot be traced: {}.", hook.error().message));
      return;
    }
    hook_ = std::move(*hook);
    for (auto* watched : inquiry.processes.readable()) watched->state<DescriptorCount>().has_grown(watched->process());
    inquiry.stacks.follow(STREAM_DESCRIPTORS, check_descriptors);
    started_ = Clock::now();
  }

  std::optional<StackSet> report(Draft& draft) override {
    if (!hook_) return last_;
    std::vector<WatchedProcess*> grown;
    std::size_t samples = 0;
    for (auto* watched : inquiry_.processes.readable()) {
      if (!watched->state<DescriptorCount>().has_grown(watched->process())) continue;
      grown.push_back(watched);
      samples += watched->state<HeldSamples>().samples(STREAM_DESCRIPTORS).size();
    }
    last_ = inquiry_.stacks.tally({STREAM_DESCRIPTORS}, grown, started_, draft.now);
    const auto is_interpreted = [](WatchedProcess* watched) { return runtime_of(watched->process()) != nullptr; };
    if (last_ && std::ranges::any_of(grown, is_interpreted)) {
      last_->doubt = "its runtime opens descriptors on behalf of all the program's code";
    }
    const Seconds traced = draft.now - started_;
    if (traced > (samples >= kEnoughDescriptorSamples ? kShortestDescriptorTrace : kLongestDescriptorTrace)) {
      inquiry_.stacks.drop(STREAM_DESCRIPTORS);
      hook_.reset();
    }
    return last_;
  }

 private:
  Inquiry inquiry_;
  std::shared_ptr<void> hook_;
  Clock::time_point started_;
  std::optional<StackSet> last_;  ///< It stands once the hook is off.
};

}  // namespace

SourceRow descriptors_row() {
  return {.kind = {.name = "descriptors",
                   .counts = "descriptor",
                   .title = "New descriptors still open, by where they were opened",
                   .clause = "the new descriptors were opened by",
                   .basis = "system calls"},
          .trust = Trust::count,
          .bytes_each = 16 * kKiB,
          .start = [](const Inquiry& inquiry) -> std::unique_ptr<EvidenceSource> {
            if (!inquiry.suspect.resources.contains(Resource::descriptors)) return nullptr;
            return std::make_unique<DescriptorSource>(inquiry);
          }};
}

}  // namespace memscout::profile
