#include "agent/heaps/watched_heaps.h"

#include <algorithm>
#include <exception>

#include "agent/base/text.h"

namespace memscout::heaps {
namespace {

/// A collection or a reallocation tears a census now and then. This many failures in a row are no accident.
constexpr int kLastingFailures = 6;

}  // namespace

WatchedHeaps::WatchedHeaps(int pid, std::string command, std::unique_ptr<Memory> memory,
                           std::span<const runtimes::Runtime> rows, Watchdog watchdog)
    : pid_(pid), command_(std::move(command)), memory_(std::move(memory)), watchdog_(std::move(watchdog)) {
  for (const auto& row : rows) {
    if (row.open_reader != nullptr) heaps_.push_back({.row = &row});
  }
}

void WatchedHeaps::take_census(Heap& heap) {
  // A reader that is kept from a file does not know it, and blames the heap.
  const auto reason = [this](const Error& error) { return memory_->problem().value_or(error).message; };
  if (!heap.reader) {
    auto opened = heap.row->open_reader(*memory_);
    if (memory_->problem()) file_problem_ = memory_->problem();
    if (!opened) heap.problem = reason(opened.error());
    if (opened && !*opened && !memory_->problem()) heap = {.row = heap.row};  // it runs another program now
    if (!opened || !*opened) return;
    heap.reader = std::move(*opened);
  }
  auto census = heap.reader->take_census(*memory_);
  heap.problem = census ? "" : reason(census.error());
  heap.failures = census ? 0 : heap.failures + 1;
  if (census) heap.history.add(Clock::now().time_since_epoch(), std::move(*census));
  if (heap.failures != kLastingFailures) return;
  heap.reader.reset();  // it may have run another program, which is looked for at once
  looking_again_ = BackOff();
}

void WatchedHeaps::search_if_due(Heap& heap, ReadBudget budget) {
  // What a runtime takes from malloc is held by its own objects, in ways that only its reader knows.
  const auto is_other_runtime = [&heap](const Heap& other) {
    return &other != &heap && other.reader && other.row->kind == runtimes::HeapKind::managed;
  };
  if (!heap.reader || heap.failures > 0 || std::ranges::any_of(heaps_, is_other_runtime)) return;
  const auto found = heap.history.judge(brief().expected_per_second);
  const auto sample = found.summary.holders.empty() ? heap.retention.plan_search(found) : std::nullopt;
  budget.bytes = runtimes::backward::kMostSearchBytes;
  if (!sample || !memory_->begin(std::move(budget))) return;
  if (const auto blocks = heap.reader->open_blocks(*memory_))
    heap.retention.add(runtimes::backward::search_backward(*memory_, *blocks, *sample));
}

void WatchedHeaps::take_censuses(const ReadBudget& budget) {
  // A runtime may be loaded later, or still be starting, so those not found are looked for again, ever more rarely.
  if (file_problem_ && file_problem_->transient()) looking_again_ = BackOff();
  const bool look_again = looking_again_.is_due();
  if (look_again) file_problem_.reset();
  for (auto& heap : heaps_) {
    if (!heap.reader && !look_again) continue;
    if (const auto begun = memory_->begin(budget); !begun) {
      memory_->end();
      looking_again_ = BackOff();
      if (!begun.error().gone()) return withhold(begun.error());
      const std::lock_guard lock(mutex_);
      findings_.looked = true;  // the last censuses stand, for its post-mortem
      return;
    }
    try {
      take_census(heap);
      search_if_due(heap, budget);
    } catch (const std::exception& error) {  // no heap may spoil another
      heap.reader.reset();
      heap.problem = fmt::format("its reader failed ({})", error.what());
      heap.failures = kLastingFailures;
    }
  }
  memory_->end();
  auto found = judge();
  const std::lock_guard lock(mutex_);
  findings_ = std::move(found);
}

WatchedHeaps::Findings WatchedHeaps::judge() const {
  Findings found{.looked = true};
  for (const auto& heap : heaps_) {
    const auto expected_per_second = brief().expected_per_second;
    auto judged = heap.history.judge(expected_per_second);
    heap.retention.explain(expected_per_second, judged);
    // Old censuses of a heap that keeps failing would pass for current ones.
    const bool is_current = judged.summary.censuses > 0 && heap.failures < kLastingFailures;
    if (!is_current && !heap.problem.empty()) {
      found.notes.push_back(fmt::format("The {} heap of {} cannot be read, because {}.", heap.row->name, command_,
                                        printable(heap.problem)));
      found.has_refusal = found.has_refusal || heap.row->kind == runtimes::HeapKind::managed;
    }
    if (!is_current) continue;
    if (heap.reader && judged.holder.address != 0)
      judged.holder.reader = heap.reader->open_insertions(judged.holder.address);
    judged.summary.pid = pid_;
    judged.summary.process = command_;
    judged.summary.name = heap.row->name;
    judged.summary.trim_setting = heap.row->trim_setting;
    judged.summary.managed = heap.row->kind == runtimes::HeapKind::managed;
    found.heaps.push_back(std::move(judged));
  }
  const bool has_managed = std::ranges::any_of(found.heaps, [](const auto& heap) { return heap.summary.managed; });
  if (file_problem_ && !found.has_refusal && !has_managed) {
    found.has_refusal = true;
    found.notes.push_back(
        fmt::format("A heap of {} may have gone unseen, because {}.", command_, printable(file_problem_->message)));
  }
  return found;
}

void WatchedHeaps::withhold(const Error& reason) {
  const std::lock_guard lock(mutex_);
  findings_ = {
      .looked = true,
      .notes = {fmt::format("The heaps of {} cannot be read, because {}.", command_, printable(reason.message))},
      .has_refusal = true};
}

void WatchedHeaps::set_brief(const CensusBrief& brief) {
  const std::lock_guard lock(mutex_);
  brief_ = brief;
}

CensusBrief WatchedHeaps::brief() const {
  const std::lock_guard lock(mutex_);
  return brief_;
}

std::optional<HeapWork::Claim> WatchedHeaps::claim() const {
  const auto wanted = brief();
  return Claim{wanted.can_wait ? Purpose::confirmation : Purpose::cause, wanted.rank};
}

bool WatchedHeaps::take_round(const ReadBudget& budget) {
  take_censuses(budget);
  return std::ranges::none_of(heaps_,
                              [](const Heap& heap) { return heap.failures > 0 && heap.failures < kLastingFailures; });
}

WatchedHeaps::Findings WatchedHeaps::findings() const {
  const std::lock_guard lock(mutex_);
  return findings_;
}

}  // namespace memscout::heaps
