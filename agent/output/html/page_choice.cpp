// The pages for a request that names no one target.

#include <algorithm>
#include <vector>

#include "agent/output/html/page_frame.h"
#include "agent/output/html/pages.h"
#include "agent/output/html/parts/target_table.h"

namespace memscout::output {
namespace {

constexpr std::size_t kMostChoices = 50;

std::vector<const TargetReport*> targets_where(const Report& report, const auto& fits) {
  std::vector<const TargetReport*> found;
  for (const auto& target : report.targets) {
    if (found.size() < kMostChoices && fits(target.sample.identity)) found.push_back(&target);
  }
  return found;
}

/// A link from an old alert names a pod that has been replaced, and its successor's name begins alike.
std::vector<const TargetReport*> targets_named_like(const Report& report, std::string_view wanted) {
  const auto shared = [wanted](const TargetIdentity& target) {
    return std::ranges::mismatch(target.name, wanted).in2 - wanted.begin();
  };
  std::ptrdiff_t most = 0;
  for (const auto& target : report.targets) most = std::max(most, shared(target.sample.identity));
  auto alike = targets_where(report, [&](const TargetIdentity& target) { return shared(target) == most; });
  // A beginning that so many share, such as a namespace, singles none of them out.
  constexpr std::size_t kMostAlike = 8;
  if (most == 0 || alike.size() > kMostAlike) alike.clear();
  return alike;
}

}  // namespace

std::string choice_page(const Report& report, std::string_view wanted) {
  const auto matches = targets_where(report, [wanted](const TargetIdentity& target) {
    return target.name.find(wanted) != std::string::npos || target.workload == wanted || target.cgroup == wanted;
  });
  const auto choices = matches.empty() ? targets_named_like(report, wanted) : matches;
  const auto* title = matches.empty() ? "No such target" : "Which target?";
  const auto words = matches.empty() ? say("Nothing on {} matches \"{}\". It may have ended, or run on another node.{}",
                                           report.node, wanted, choices.empty() ? "" : " These names come closest:")
                                     : say("Several on {} match \"{}\". The worst come first:", report.node, wanted);
  return page_document(title, fmt::format("{}<h1>{}</h1>{}{}", kLinkToIndex, title, page_paragraphs({words}),
                                          target_table(choices, report)));
}

std::string refusal_page(std::string_view why) {
  return page_document(
      "No page", fmt::format("{}<h1>No page</h1>{}", kLinkToIndex, page_paragraphs({say("The agent says: {}.", why)})));
}

}  // namespace memscout::output
