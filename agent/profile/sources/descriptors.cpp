// Evidence `descriptors`: descriptors that are still open, by the stack that opened them.
//
// Every system call on the node passes its hook, which therefore rests often on a busy node. A descriptor may be closed
// in a rest, and its number given to other code. So a sample is tied to what /proc/PID/fd says it is, as read while the
// hook was on. That settles it for sockets and pipes, which have numbers of their own. A file can be opened twice, so
// its sample outlasts a rest only if it was no passing use, and counts only if no other code was seen to open that
// file.

#include <algorithm>

#include "agent/profile/runtime_frames.h"
#include "agent/profile/source.h"

namespace memscout::profile {
namespace {

/// The hook comes off for good once this many samples have been kept open...
constexpr std::size_t kEnoughDescriptorSamples = 200;
/// ...for long enough to tell them from a burst, or else after the longest time.
constexpr Seconds kShortestDescriptorTrace = std::chrono::minutes(5);
constexpr Seconds kLongestDescriptorTrace = std::chrono::hours(1);

bool is_one_of_a_kind(std::string_view link) { return link.starts_with("socket:[") || link.starts_with("pipe:["); }

/// Closing is traced, but not all of it: this also catches close_range, exec and io_uring.
StackSampler::HeldAmount check_descriptors(WatchedProcess& watched, const NodeHook& hook) {
  return [&process = watched.process().handle(), &hook](std::uint64_t subject, HeldSample& sample) {
    const auto link = process.read_link(fmt::format("fd/{}", static_cast<std::uint32_t>(subject)));
    const bool was_traced_throughout = sample.born >= hook.attached_since().value_or(Clock::time_point::max());
    if (was_traced_throughout) sample.path = link;
    return !link.empty() && link == sample.path ? 1U : 0U;
  };
}

/// The files, and the like, of which the samples come from more than one stack.
std::set<std::string> opened_by_several(const std::vector<WatchedProcess*>& processes) {
  std::set<std::string> shared;
  for (auto* watched : processes) {
    std::map<std::string_view, const Trace*> first_opener;
    for (const auto& [subject, sample] : watched->state<HeldSamples>().samples(STREAM_DESCRIPTORS)) {
      if (sample.trace.empty()) continue;
      if (*first_opener.try_emplace(sample.path, &sample.trace).first->second != sample.trace)
        shared.insert(sample.path);
    }
  }
  return shared;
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
  explicit DescriptorSource(const Inquiry& inquiry) : inquiry_(inquiry), awaits_growth_(inquiry.stacks.connect()) {
    grown_processes();
  }

  /// The node is spared the hook until there is something to find.
  void tick(Clock::time_point now) override {
    if (!awaits_growth_ || now < next_count_) return;
    constexpr int kRestFactor = 200;  // listing very many descriptors takes a while
    const auto before = thread_cpu_time();
    if (!grown_processes().empty()) start_tracing();
    next_count_ = after(now, std::max<Seconds>(Seconds(0.25), kRestFactor * (thread_cpu_time() - before)));
  }

  std::optional<StackSet> report(Draft& draft) override {
    if (!hold_) return last_;
    const auto grown = grown_processes();
    std::size_t samples = 0;
    for (auto* watched : grown) {
      inquiry_.stacks.check_all(*watched, {STREAM_DESCRIPTORS});
      samples += watched->state<HeldSamples>().samples(STREAM_DESCRIPTORS).size();
    }
    const auto ambiguous = opened_by_several(grown);
    last_ = inquiry_.stacks.tally({STREAM_DESCRIPTORS}, grown, started_, draft.now,
                                  [&](const WatchedProcess& /*watched*/, const HeldSample& sample) {
                                    return sample.born > last_rest_ || !ambiguous.contains(sample.path);
                                  });
    const auto is_interpreted = [](WatchedProcess* watched) { return runtime_of(watched->process()) != nullptr; };
    if (last_ && std::ranges::any_of(grown, is_interpreted)) {
      last_->doubt = "its runtime opens descriptors on behalf of all the program's code";
    }
    const Seconds traced = draft.now - started_;
    if (traced > (samples >= kEnoughDescriptorSamples ? kShortestDescriptorTrace : kLongestDescriptorTrace)) {
      inquiry_.stacks.drop(STREAM_DESCRIPTORS);
      hold_.reset();
    }
    return last_;
  }

 private:
  std::vector<WatchedProcess*> grown_processes() {
    auto grown = inquiry_.processes.readable();
    std::erase_if(
        grown, [](auto* watched) { return !watched->template state<DescriptorCount>().has_grown(watched->process()); });
    return grown;
  }

  void start_tracing() {
    const auto held = inquiry_.bench.tracer.descriptor_hook().and_then([this](NodeHook* hook) {
      inquiry_.stacks.follow(STREAM_DESCRIPTORS,
                             [hook](WatchedProcess& watched) { return check_descriptors(watched, *hook); });
      return hook->hold([this] { prepare_for_rest(); }, Clock::now());
    });
    awaits_growth_ = !held && held.error().transient();
    hold_ = held.value_or(nullptr);
    started_ = Clock::now();
    if (held || awaits_growth_) return;
    inquiry_.notes.insert(fmt::format("The opening of descriptors cannot be traced: {}.", held.error().message));
  }

  void prepare_for_rest() {
    constexpr Seconds kLongestPassingUse{0.5};
    last_rest_ = Clock::now();
    for (auto* watched : inquiry_.processes.all()) {
      inquiry_.stacks.check_new(*watched, STREAM_DESCRIPTORS);
      std::erase_if(watched->state<HeldSamples>().samples(STREAM_DESCRIPTORS), [&](const auto& entry) {
        return !is_one_of_a_kind(entry.second.path) && last_rest_ - entry.second.born < kLongestPassingUse;
      });
    }
    inquiry_.notes.insert(
        "The tracing of descriptors has rested, because it slowed a process that makes very many system calls. Those "
        "that were opened meanwhile are not counted.");
  }

  Inquiry inquiry_;
  bool awaits_growth_;
  NodeHook::Hold hold_;
  Clock::time_point next_count_, started_, last_rest_;
  std::optional<StackSet> last_;  ///< It stands once the hook is off for good.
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
