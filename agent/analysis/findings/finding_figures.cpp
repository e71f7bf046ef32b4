#include "agent/analysis/findings/finding_figures.h"

#include <tuple>
#include <type_traits>
#include <utility>

namespace memscout::analysis {
namespace {

constexpr std::size_t kFirstNumaFigures = std::variant_size_v<decltype(Finding::figures)>;
static_assert(std::variant_size_v<FindingFigures> == kFirstNumaFigures + names_of(NumaReason{}).size());

auto places_in(auto& numa) {
  return std::tie(numa.remote, numa.outside_promise, numa.node_pressure, numa.migration_storm, numa.node_thrashing,
                  numa.far_device);
}

}  // namespace

std::string_view reason_of(const FindingFigures& figures) {
  return figures.index() < kFirstNumaFigures ? name_of(static_cast<FindingReason>(figures.index()))
                                             : name_of(static_cast<NumaReason>(figures.index() - kFirstNumaFigures));
}

void raise_on(TargetReport& target, FindingFigures figures, WallTime since) {
  const auto raise = [&]<typename Figures>(Figures& each) {
    if constexpr (std::is_constructible_v<decltype(Finding::figures), Figures>) {
      target.findings.push_back({std::move(each), since});
    } else {
      std::get<std::optional<Figures>&>(places_in(target.numa)) = std::move(each);
    }
  };
  std::visit(raise, figures);
}

std::vector<FindingFigures> raised_on(const TargetReport& target) {
  std::vector<FindingFigures> raised;
  for (const auto& finding : target.findings)
    std::visit([&](const auto& figures) { raised.emplace_back(figures); }, finding.figures);
  const auto add = [&](const auto& place) {
    if (place) raised.emplace_back(*place);
  };
  std::apply([&](const auto&... places) { (add(places), ...); }, places_in(target.numa));
  return raised;
}

}  // namespace memscout::analysis
