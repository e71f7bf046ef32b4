#include "agent/profile/sources/survivors/origins.h"

#include <algorithm>

#include "agent/profile/arch/machine.h"
#include "agent/profile/arch/unwinder.h"
#include "bpf/stack_event.h"

namespace memscout::profile::survivors {

Origin* Origins::find(Process& process, const breakpoint_hit& hit, std::span<const std::uint64_t> stack) {
  constexpr std::size_t kMostShapes = 2048;
  constexpr std::size_t kMostFrames = 24;  // deeper ones only split a function's blocks among more origins
  auto& shapes = shapes_[hit.ip];
  const auto fits = [&](const Shape& shape) {
    return std::ranges::all_of(shape.return_addresses, [&](const auto& word) {
      return word.first < stack.size() && without_signature(stack[word.first]) == word.second;
    });
  };
  if (const auto known = std::ranges::find_if(shapes, fits); known != shapes.end()) return known->origin;
  if (shape_count_ == kMostShapes) return nullptr;

  auto trace = unwind({.ip = hit.ip,
                       .sp = hit.sp,
                       .bp = hit.bp,
                       .returning = true,
                       .bottom = hit.sp - STACK_BYTES_BELOW,
                       .words = {stack.begin(), stack.end()}},
                      process);
  trace.resize(std::min(trace.size(), kMostFrames));
  // Every place that has one of them, since the first may be left from an earlier call.
  Shape shape;
  for (std::size_t at = 0; at < stack.size() && shape.return_addresses.size() < 2 * kMostFrames; ++at) {
    const auto word = without_signature(stack[at]);
    if (std::find(trace.begin() + 1, trace.end(), word - 1) != trace.end())
      shape.return_addresses.emplace_back(at, word);
  }
  if (shape.return_addresses.empty()) return nullptr;  // or every later stack would be taken for it
  shape.origin = &origins_.try_emplace(trace, Origin{.trace = trace, .site = hit.ip}).first->second;
  ++shape_count_;
  return shapes.emplace_back(std::move(shape)).origin;
}

}  // namespace memscout::profile::survivors
