#include "agent/profile/sources/objects/watched_heaps.h"

#include <algorithm>
#include <bit>
#include <exception>

#include "agent/base/text.h"

namespace memscout::profile {
namespace {

/// A collection or a reallocation tears a census now and then. This many failures in a row are no accident.
constexpr int kLastingFailures = 6;

}  // namespace

WatchedHeaps::WatchedHeaps(int pid, std::string command, std::unique_ptr<Memory> memory,
                           std::span<const HeapReaderRow> rows)
    : pid_(pid), command_(std::move(command)), memory_(std::move(memory)) {
  for (const auto& row : rows) heaps_.push_back({.row = &row});
}

void WatchedHeaps::take_census(Heap& heap) {
  if (!heap.reader) {
    auto opened = heap.row->open(*memory_);
    heap.problem = opened ? "" : opened.error().message;
    if (!opened || !*opened) return;
    heap.reader = std::move(*opened);
  }
  auto census = heap.reader->take_census(*memory_);
  heap.problem = census ? "" : census.error().message;
  heap.failures = census ? 0 : heap.failures + 1;
  if (census) heap.history.add(Clock::now().time_since_epoch(), std::move(*census));
  if (heap.failures != kLastingFailures) return;
  heap.reader.reset();  // it may have run another program, which is looked for at once
  rounds_ = 0;
}

void WatchedHeaps::take_censuses(const ReadBudget& budget) {
  // A runtime may be loaded later, or still be starting, so those not found are looked for again, ever more rarely.
  const bool look_again = std::has_single_bit(++rounds_);
  Findings found{.looked = true};
  for (auto& heap : heaps_) {
    if (heap.reader || look_again) {
      if (!memory_->begin(budget)) break;  // it has gone
      try {
        take_census(heap);
      } catch (const std::exception& error) {  // no heap may end the agent
        heap.reader.reset();
        heap.problem = fmt::format("its reader failed ({})", error.what());
      }
    }
    auto judged = heap.history.judge();
    if (!heap.problem.empty() && (!heap.reader || judged.summary.censuses == 0)) {
      found.notes.push_back(fmt::format("The {} heap of {} cannot be read, because {}.", heap.row->name, command_,
                                        printable(heap.problem)));
    }
    if (judged.summary.censuses == 0) continue;
    judged.summary.pid = pid_;
    judged.summary.process = command_;
    judged.summary.name = heap.row->name;
    judged.summary.managed = heap.row->kind == HeapKind::managed;
    found.heaps.push_back(std::move(judged));
  }
  memory_->end();
  const std::lock_guard lock(mutex_);
  if (found.heaps.size() >= findings_.heaps.size()) findings_ = std::move(found);
}

bool WatchedHeaps::was_torn() const {
  return std::ranges::any_of(heaps_,
                             [](const Heap& heap) { return heap.failures > 0 && heap.failures < kLastingFailures; });
}

WatchedHeaps::Findings WatchedHeaps::findings() const {
  const std::lock_guard lock(mutex_);
  return findings_;
}

}  // namespace memscout::profile
