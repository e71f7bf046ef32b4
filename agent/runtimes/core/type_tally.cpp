#include "agent/runtimes/core/type_tally.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace memscout::runtimes {

/// The successive-difference estimate of variance, which suits a sample that is spread evenly.
void TypeTally::Sums::close_unit(bool next_is_empty) {
  const auto step = in_unit - in_unit_before;
  variance += std::max(weight * (weight - 1), 0.0) * (step * step + (next_is_empty ? in_unit * in_unit : 0)) / 2;
  in_unit_before = next_is_empty ? 0 : in_unit;
  in_unit = 0;
}

void TypeTally::next_unit(double weight) {
  ++unit_;
  weight_ = weight;
}

void TypeTally::add(std::uint64_t type, double bytes, double count) {
  constexpr std::size_t kMostTypes = 1 << 15;  // more than a sample of any real heap has
  if (types_.size() == kMostTypes && !types_.contains(type)) return;
  auto& sums = types_[type];
  if (sums.unit != unit_) sums.close_unit(sums.unit + 1 != unit_);
  sums.unit = unit_;
  sums.weight = weight_;
  sums.in_unit += bytes;
  sums.bytes += bytes * weight_;
  sums.count += count * weight_;
}

std::vector<TypeAmount> TypeTally::finish(const std::function<std::string(std::uint64_t)>& name_of) const {
  std::map<std::string, TypeAmount> named;
  for (auto [type, sums] : types_) {
    const auto name = name_of(type);
    if (name.empty()) continue;
    sums.close_unit(true);
    auto& amount = named.try_emplace(name, TypeAmount{name}).first->second;
    amount.count += sums.count;
    amount.bytes += sums.bytes;
    amount.error_bytes = std::hypot(amount.error_bytes, std::sqrt(sums.variance));
  }
  std::vector<TypeAmount> amounts;
  amounts.reserve(named.size());
  for (auto& [name, amount] : named) amounts.push_back(std::move(amount));
  std::ranges::stable_sort(amounts, std::greater{}, &TypeAmount::bytes);
  return amounts;
}

}  // namespace memscout::runtimes
