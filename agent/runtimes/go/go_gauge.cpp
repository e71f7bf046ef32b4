#include "agent/runtimes/go/go_gauge.h"

#include <array>
#include <bit>
#include <limits>
#include <utility>

#include "agent/base/back_off.h"
#include "agent/runtimes/go/spans.h"

namespace memscout::runtimes::go {
namespace {

/// Words of gcControllerState, from Go 1.19, which brought the soft limit. These three are the same in all versions.
constexpr std::size_t kGcPercent = 0, kMemoryLimit = 1, kHeapMinimum = 2;
/// gcPercentHeapGoal, in Go 1.21 and later, in 1.20, and in 1.19. The fields below are counted from it.
constexpr std::array<std::size_t, 3> kHeapGoalWords{9, 6, 13};
constexpr std::size_t kLastStackScan = 7, kGlobalsScan = 9, kHeapMarked = 10;
constexpr std::size_t kHeapInUse = 25, kHeapFree = 27, kMappedReady = 30;
constexpr std::size_t kControllerWords = 13 + kMappedReady + 1;

constexpr std::uint64_t kDefaultHeapMinimum = 4 * kMiB;
constexpr std::uint64_t kNoSoftLimit = std::numeric_limits<std::int64_t>::max();

struct Controller {
  bool collects_only_at_limit = false;  ///< GOGC=off.
  Bytes memory_limit = 0;
  Bytes heap_marked = 0;
  Bytes heap_in_use = 0;
  Bytes heap_free = 0;
  Bytes mapped_ready = 0;
};

bool has_head_of_controller(std::span<const std::uint64_t> words) {
  const auto percent = static_cast<std::int32_t>(words[kGcPercent]);
  // With GOGC=off the product wraps round, in the runtime as here.
  return percent != 0 && percent >= -1 && words[kGcPercent] >> 32U == 0 && words[kMemoryLimit] > 0 &&
         words[kHeapMinimum] == kDefaultHeapMinimum * static_cast<std::uint64_t>(std::int64_t{percent}) / 100;
}

/// Nothing unless the words agree as they do in the runtime, which they may not during a collection.
std::optional<Controller> parse_controller(std::span<const std::uint64_t> words, std::size_t goal_word) {
  if (!has_head_of_controller(words)) return std::nullopt;
  const auto percent = static_cast<std::int32_t>(words[kGcPercent]);
  const auto from_goal = words.subspan(goal_word);
  const Controller controller{percent < 0,           words[kMemoryLimit],  from_goal[kHeapMarked],
                              from_goal[kHeapInUse], from_goal[kHeapFree], from_goal[kMappedReady]};
  const auto scanned = controller.heap_marked + from_goal[kLastStackScan] + from_goal[kGlobalsScan];
  const auto goal = percent < 0 ? std::numeric_limits<std::uint64_t>::max()
                                : std::max(controller.heap_marked + scanned * static_cast<std::uint64_t>(percent) / 100,
                                           words[kHeapMinimum]);
  const bool has_whole_pages =
      controller.heap_in_use > 0 && (controller.heap_in_use | controller.heap_free) % kGoPageBytes == 0;
  const bool adds_up = has_whole_pages && controller.heap_in_use + controller.heap_free <= controller.mapped_ready;
  return from_goal.front() == goal && adds_up ? std::optional(controller) : std::nullopt;
}

class GoGauge final : public HeapGauge {
 public:
  /// It never fails: most Go programs have no soft limit, so one that cannot be read is no blind spot.
  Result<GaugeReading> read(GaugedProcess& process) override {
    if (address_ == 0 && finding_.is_due()) std::ignore = process.look([this](Memory& memory) { return find(memory); });
    std::array<std::uint64_t, kControllerWords> words{};
    if (address_ == 0 || !process.refresh(address_, std::as_writable_bytes(std::span(words)))) return GaugeReading();
    if (const auto controller = parse_controller(words, goal_word_)) last_ = controller;
    if (!last_ || last_->memory_limit == kNoSoftLimit) return GaugeReading();

    const Bytes resident = last_->heap_in_use + last_->heap_free;
    // Stacks and the runtime's tables count toward the limit too.
    PoolReading pool{.used = last_->heap_in_use,
                     .limit = last_->memory_limit,
                     .reserved = last_->mapped_ready - resident,
                     .is_soft = true,
                     .is_exact = true};
    if (std::exchange(marked_, last_->heap_marked) != last_->heap_marked) pool.survived = marked_;
    return GaugeReading{.pools = {{Bound::heap, pool}},
                        .touched = TouchedHeap{resident, resident},
                        .fills_to_limit = last_->collects_only_at_limit};
  }

 private:
  Result<void> find(Memory& memory) {
    if (!is_go_program(memory)) return {};
    for (const auto& [start, words] : zeroed_variables(memory)) {
      for (std::size_t at = 0; at + kControllerWords <= words.size(); ++at) {
        const auto fits = [rest = std::span(words).subspan(at)](std::size_t goal) {
          return parse_controller(rest, goal).has_value();
        };
        const auto* const goal_word = std::ranges::find_if(kHeapGoalWords, fits);
        if (goal_word == kHeapGoalWords.end()) continue;
        address_ = start + at * sizeof(std::uint64_t);
        goal_word_ = *goal_word;
        return {};
      }
    }
    return {};
  }

  BackOff finding_;
  Address address_ = 0;
  std::size_t goal_word_ = 0;
  std::optional<Controller> last_;
  Bytes marked_ = 0;
};

}  // namespace

bool is_own_signal_mask(std::uint64_t caught) {
  constexpr int kFewestCaught = 48;  // of 64; it leaves alone those of job control, and some that libc or systemd uses
  return std::popcount(caught) >= kFewestCaught;
}

std::unique_ptr<HeapGauge> make_gauge() { return std::make_unique<GoGauge>(); }

}  // namespace memscout::runtimes::go
