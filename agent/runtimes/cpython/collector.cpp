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

std::optional<std::array<std::uint64_t, 2>> read_runs(Memory& memory, const Interpreter& interpreter) {
  constexpr std::size_t kSearchedWords = 1280;
  const auto state = memory.pointer(interpreter.runtime + interpreter.layout.state.interpreters_head);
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
