#include "agent/runtimes/cpython/collector.h"

#include <algorithm>
#include <utility>

#include "agent/runtimes/cpython/objects.h"

namespace memscout::runtimes::cpython {
namespace {

// The collector's state is three generations of three words, a permanent one, and three counts for each of the first.
// It also points to its first generation, which is how it is found: before the permanent one, and from 3.14 later.
constexpr std::size_t kGenerationWords = 3;
constexpr std::size_t kPointerFrom = 3 * kGenerationWords;
constexpr std::size_t kStateWords = 40;

/// From 3.15 each generation has a ring of records of its latest runs: gc_stats, in pycore_interp_structs.h.
std::optional<std::array<std::uint64_t, 2>> read_rings(Memory& memory, Address gc_stats) {
  constexpr std::size_t kRecordWords = 8, kCollectionsWord = 2, kYoungRecords = 11, kOldRecords = 3;
  constexpr std::size_t kYoungWords = kYoungRecords * kRecordWords + 1, kOldWords = kOldRecords * kRecordWords + 1;
  const auto words = memory.read_array<std::uint64_t>(gc_stats, kYoungWords + 2 * kOldWords);
  if (words.empty()) return std::nullopt;
  const auto latest = [&](std::size_t ring, std::size_t records) {
    std::uint64_t most = 0;
    for (std::size_t record = 0; record < records; ++record)
      most = std::max(most, words[ring + record * kRecordWords + kCollectionsWord]);
    return most;
  };
  return std::array{latest(0, kYoungRecords), latest(kYoungWords + kOldWords, kOldRecords)};
}

std::optional<std::array<std::uint64_t, 2>> read_runs(Memory& memory, const Interpreter& interpreter) {
  constexpr std::size_t kSearchedWords = 1280;
  const auto state = memory.pointer(interpreter.runtime + interpreter.layout.state.interpreters_head);
  if (const auto& offsets = interpreter.layout.state; offsets.generation_stats != 0)
    return read_rings(memory, memory.pointer(state + offsets.gc + offsets.generation_stats));
  const auto words = memory.read_array<std::uint64_t>(state, kSearchedWords);
  const auto is_threshold = [](std::uint64_t word) { return static_cast<std::uint32_t>(word) - 1 < 1 << 24; };
  for (std::size_t at = 0; at + kStateWords < words.size(); ++at) {
    const auto gc = std::span(words).subspan(at, kStateWords);
    if (!is_threshold(gc[2]) || !is_threshold(gc[5]) || !is_threshold(gc[8])) continue;
    if (std::ranges::count(gc.subspan(kPointerFrom), state + at * kWord) == 0) continue;
    const auto counts = 4 * kGenerationWords + (interpreter.layout.minor < 14 ? 1 : 0);
    return std::array{gc[counts], gc[counts + 2 * kGenerationWords]};
  }
  return std::nullopt;
}

}  // namespace

bool Collector::has_caught_up(Memory& memory, const Interpreter& interpreter) {
  const auto before = std::exchange(runs_, read_runs(memory, interpreter));
  if (!before || !runs_) return true;
  has_survivors_ = has_survivors_ || (*runs_)[0] != (*before)[0];
  if ((*runs_)[1] != (*before)[1]) has_survivors_ = false;
  return !has_survivors_;
}

}  // namespace memscout::runtimes::cpython
