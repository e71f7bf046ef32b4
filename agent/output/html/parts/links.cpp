#include "agent/output/html/parts/links.h"

#include <algorithm>
#include <cctype>
#include <vector>

#include "agent/output/html/page_frame.h"
#include "agent/output/html/pages.h"
#include "agent/output/html/parts/status.h"
#include "agent/output/html/parts/target_table.h"
#include "agent/output/html/svg_markup.h"

namespace memscout::output {
namespace {

std::string download_item(const std::string& address, const std::string& file, std::string_view purpose) {
  return fmt::format(R"(<li><a href="{0}" download="{1}">{1}</a> <span class="faint">{2}</span></li>)",
                     escape_markup(address), file, escape_markup(purpose));
}

}  // namespace

std::string download_name(std::string_view subject, std::string_view evidence, std::string_view ending) {
  constexpr std::size_t kLongest = 120;  // of a path, the end tells most
  auto name = fmt::format("{}{}{}", subject, evidence.empty() ? "" : "-", evidence);
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '-' && letter != '.'; }, '_');
  name.erase(0, minus_or_zero(name.size(), kLongest));
  name.erase(0, name.find_first_not_of("_.-"));
  return (name.empty() ? "memscout" : name) + std::string(ending);
}

std::string workload_links(const TargetReport& target, const Report& report) {
  constexpr std::size_t kMostLinks = 3;
  const auto& identity = target.sample.identity;
  std::vector<const TargetReport*> others;
  for (const auto& other : report.targets) {
    const bool related = !identity.workload.empty() && other.sample.identity.workload == identity.workload;
    if (related && other.running() != target.running()) others.push_back(&other);
  }
  // The youngest first: cgroups are numbered as they are made.
  std::ranges::sort(others, std::greater{}, [](const TargetReport* other) { return other->sample.identity.id; });
  others.resize(std::min(others.size(), kMostLinks));
  std::string html;
  for (const auto* other : others) {
    html +=
        fmt::format("<p>{} {} {}</p>\n", target.running() ? "Its workload ran earlier as" : "Its workload now runs as",
                    link_to_target(other->sample.identity.name), status_badges(*other, report));
  }
  return html;
}

std::string downloads_section(const std::string& target, const std::string& subject, const Profile* profile) {
  auto items = download_item(fmt::format("?target={}&save=1", query_value(target)),
                             download_name(subject, "", kPageEnding), "this page, to attach to a bug report");
  if (profile != nullptr && !profile->evidence.empty()) {
    const auto route = "api/v1/profile?target=" + query_value(target);
    items += download_item(route + "&format=pprof", download_name(subject, "", kPprofEnding), "the profile, for pprof");
    for (const auto& set : profile->evidence) {
      if (!set.doubt.empty()) continue;
      items +=
          download_item(route + "&format=folded&evidence=" + query_value(set.kind.name),
                        download_name(subject, set.kind.name, kFoldedEnding), "folded stacks, from " + set.kind.basis);
    }
  }
  return page_section("Downloads", fmt::format(R"(<ul id="downloads">{}</ul>)", items));
}

}  // namespace memscout::output
