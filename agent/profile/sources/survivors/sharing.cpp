#include "agent/profile/sources/survivors/sharing.h"

#include <numeric>

#include "agent/profile/symbols/blame.h"

namespace memscout::profile::survivors {

std::set<std::string> Sharing::types_of(const std::string& command) const {
  std::set<std::string> names;
  for (const auto& type : types_.stacks) {
    if (type.process == command) names.insert(type.frames[type.blamed].function);
  }
  return names;
}

void Sharing::add(Process& process, const std::vector<Survivor>& survivors) {
  const auto command = process.command();
  std::map<const Origin*, std::string> functions;
  for (const auto& survivor : survivors) {
    const auto [function, added] = functions.try_emplace(survivor.origin);
    if (added) {
      const auto frames = process.name(survivor.origin->trace);
      function->second = frames[blamed_frame(frames)].label();
    }
    shares_[{command, survivor.type}].push_back({&process, survivor.origin, function->second, survivor.weight});
    ++survivors_by_function_[function->second];
  }
}

std::optional<StackSet> Sharing::finish() const {
  constexpr std::size_t kLeastSurvivors = 5;  // any program keeps a block or two as it warms up
  constexpr double kLeastShareNamed = 0.3;    // with less, the first function could be a bystander of the real leak
  // Among this many, such blocks are a small share. And where one leak is made by many functions, each has only a few.
  constexpr std::size_t kManySurvivors = 8 * kLeastSurvivors;
  std::size_t survivors = 0;
  for (const auto& [function, count] : survivors_by_function_) survivors += count;
  const bool has_many = survivors >= kManySurvivors;
  StackTally tally;
  for (const auto& type : types_.stacks) {
    const auto shares = shares_.find({type.process, type.frames[type.blamed].function});
    if (shares == shares_.end()) continue;
    const auto whole = std::transform_reduce(shares->second.begin(), shares->second.end(), 0.0, std::plus{},
                                             [](const Share& share) { return share.weight; });
    for (const auto& share : shares->second) {
      if (survivors_by_function_.at(share.function) < kLeastSurvivors && !has_many) continue;
      const auto bytes = static_cast<double>(type.held) * share.weight / whole;
      tally.add(*share.process, share.origin->trace, {.old = static_cast<std::uint64_t>(bytes)});
    }
  }
  auto set = tally.finish(types_.duration, 0);
  if (!set || static_cast<double>(set->held) < kLeastShareNamed * static_cast<double>(types_.held)) return std::nullopt;
  blame_common_caller(set->stacks, minus_or_zero(types_.held, set->held));
  set->held = types_.held;
  return set;
}

}  // namespace memscout::profile::survivors
