// Evidence `go_heap` and `goroutines`: what has grown between two readings of the Go runtime's own records.

#include <algorithm>

#include "agent/profile/ranking.h"
#include "agent/profile/source.h"
#include "agent/profile/sources/go_runtime.h"

namespace memscout::profile {
namespace {

/// What both sources keep on one process.
struct GoProgram {
  std::optional<std::string> path;  ///< Where `runtime` was looked for.
  std::optional<Result<GoRuntime>> runtime;
  std::optional<GoRuntime::Heap> first_heap;
  std::optional<AmountByTrace> first_goroutines;
};

/// It starts afresh after exec. There is no `runtime` unless the program is in Go.
GoProgram& go_program_of(WatchedProcess& watched) {
  auto& program = watched.state<GoProgram>();
  auto& process = watched.process();
  const auto path = process.handle().read_link("exe");
  if (program.path == path || !process.refresh_map()) return program;
  const auto mapping =
      std::ranges::find_if(process.map(), [&](const Mapping& next) { return next.executable && next.path == path; });
  if (mapping == process.map().end()) return program;
  program = {.path = path};
  const auto [code, address] = process.first_code(*mapping);
  if (code.module && code.module->is_go()) program.runtime = GoRuntime::find(process, code, address);
  const bool was_put_off = program.runtime && !*program.runtime && program.runtime->error().transient();
  if (!code.module || was_put_off) program.path.reset();  // so that it is looked at again
  return program;
}

/// A first reading is kept for as long as its process is watched.
bool pay_for_reading(Process& process, const AmountByTrace& reading) {
  Bytes bytes = 0;
  for (const auto& entry : reading) bytes += sizeof entry + kBytesOfANode + entry.first.size() * sizeof(std::uint64_t);
  return process.allowance().take(bytes);
}

std::uint64_t tally_increases(Process& process, const AmountByTrace& before, const AmountByTrace& now,
                              StackTally& tally) {
  std::uint64_t total = 0;
  for (const auto& [trace, amount] : now) {
    const auto earlier = before.find(trace);
    const auto increase = minus_or_zero(amount, earlier == before.end() ? 0 : earlier->second);
    if (increase > 0) tally.add(process, trace, {.old = increase});
    total += increase;
  }
  return total;
}

/// The first report takes the reading that later ones are compared with.
class GoSource : public EvidenceSource {
 public:
  explicit GoSource(const Inquiry& inquiry) : stop_(inquiry.bench.stop) {}

 protected:
  Seconds covered(const Draft& draft) {
    if (!first_report_) first_report_ = draft.now;
    return std::max<Seconds>(draft.now - *first_report_, Seconds(1e-3));
  }
  [[nodiscard]] const std::stop_token& stop() const { return stop_; }

 private:
  std::stop_token stop_;
  std::optional<Clock::time_point> first_report_;
};

class GoHeapSource final : public GoSource {
 public:
  explicit GoHeapSource(const Inquiry& inquiry) : GoSource(inquiry), suspect_(inquiry.suspect) {}

  std::optional<StackSet> report(Draft& draft) override {
    StackTally tally(StackTally::Traces::complete);
    StackTally whole_life(StackTally::Traces::complete);
    Bytes alive = 0;
    for (auto& member : draft.processes) {
      auto& program = go_program_of(*member.watched);
      if (!program.runtime) continue;
      const auto heap = program.runtime->and_then([&](const GoRuntime& runtime) { return runtime.read_heap(stop()); });
      if (!heap) {
        draft.notes.insert(fmt::format("The Go heap profile of {} cannot be used, because {}.", member.growth.command,
                                       heap.error().message));
        continue;
      }
      if (!program.first_heap && !pay_for_reading(member.watched->process(), heap->bytes)) continue;
      if (!program.first_heap) program.first_heap = *heap;
      const auto bytes = tally_increases(member.watched->process(), program.first_heap->bytes, heap->bytes, tally);
      alive += tally_increases(member.watched->process(), {}, heap->bytes, whole_life);
      member.explained = is_mostly_growth(alive) ||
                         explains(static_cast<double>(bytes), static_cast<double>(member.growth.growth_bytes));
      if (!member.explained && heap->published == program.first_heap->published) {
        member.explained = true;
        draft.notes.insert(
            fmt::format("Go brings the heap profile of {} up to date when it collects garbage, at least every 2 "
                        "min, and has not done so yet.",
                        member.growth.command));
      }
    }
    auto set = tally.finish(covered(draft), 0);
    if (set && set->held >= kLeastTellingBytes) return set;
    if (is_mostly_growth(alive)) return whole_life.finish(suspect_.growth->observed, 0);
    if (set) set->doubt = "it has too few samples so far";
    return set;
  }

 private:
  /// The runtime samples once in 512 KiB, and a share of fewer than sixteen samples is luck.
  static constexpr Bytes kLeastTellingBytes = 8 * kMiB;

  /// The profile covers a process's whole life. Where most of what is alive came with the growth, that answers at once.
  [[nodiscard]] bool is_mostly_growth(Bytes alive) const {
    constexpr double kLeastGrowthPerLiveByte = 1.2;  // memory grows by about twice what stays alive
    const auto& growth = suspect_.growth;
    return growth && alive >= kLeastTellingBytes &&
           growth->per_second * growth->observed.count() >= kLeastGrowthPerLiveByte * static_cast<double>(alive);
  }

  const Suspect& suspect_;
};

class GoroutineSource final : public GoSource {
 public:
  using GoSource::GoSource;

  std::optional<StackSet> report(Draft& draft) override {
    StackTally tally(StackTally::Traces::by_origin);
    for (const auto& member : draft.processes) {
      auto& program = go_program_of(*member.watched);
      const auto live =
          program.runtime && *program.runtime ? (*program.runtime)->read_goroutines(stop()) : std::nullopt;
      if (!live || (!program.first_goroutines && !pay_for_reading(member.watched->process(), *live))) continue;
      if (!program.first_goroutines) program.first_goroutines = live;
      tally_increases(member.watched->process(), *program.first_goroutines, *live, tally);
    }
    return tally.finish(covered(draft), 0);
  }
};

template <typename Source>
std::unique_ptr<EvidenceSource> start_go_source(const Inquiry& inquiry) {
  return inquiry.suspect.resources.empty() ? nullptr : std::make_unique<Source>(inquiry);
}

}  // namespace

SourceRow go_heap_row() {
  return {.kind = {.name = "go_heap",
                   .title = "Go heap growth, by where it was allocated",
                   .clause = "the growth was allocated by",
                   .basis = "the Go runtime's heap profile"},
          .start = start_go_source<GoHeapSource>};
}

SourceRow goroutines_row() {
  return {.kind = {.name = "goroutines",
                   .counts = "goroutine",
                   .title = "Goroutine growth, by where they were started",
                   .clause = "the new goroutines were started by",
                   .basis = "the Go runtime's list of goroutines"},
          .trust = Trust::count,
          .bytes_each = 32 * kKiB,
          .start = start_go_source<GoroutineSource>};
}

}  // namespace memscout::profile
