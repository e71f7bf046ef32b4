#include <algorithm>

#include "agent/output/html/page_frame.h"
#include "agent/output/html/pages.h"
#include "agent/output/html/parts/flame.h"
#include "agent/output/html/parts/links.h"
#include "agent/output/html/parts/memory_tables.h"
#include "agent/output/html/parts/piles.h"
#include "agent/output/html/parts/placement_map.h"
#include "agent/output/html/parts/status.h"
#include "agent/output/html/parts/target_charts.h"
#include "agent/output/html/parts/types.h"
#include "agent/output/html/svg_markup.h"
#include "agent/output/words/profile_words.h"

namespace memscout::output {
namespace {

constexpr std::string_view kTargetNavigation =
    R"(<nav><a href="./">All targets</a> · <a href="#downloads">Downloads</a></nav>)";

/// The answer, and below the charts all that backs it up.
class TargetPage {
 public:
  explicit TargetPage(const Subject& subject)
      : subject_(subject), target_(subject.target), words_(explain(subject)), details_(words_.about(Topic::profile)) {
    // The words on a profile begin with a paragraph for each kind of evidence.
    const auto sure = target_.profile ? std::ranges::count(target_.profile->evidence, "", &StackSet::doubt) : 0;
    const auto end = details_.begin() + std::min(std::max<std::ptrdiff_t>(sure, 1), std::ssize(details_));
    culprits_.assign(details_.begin(), end);
    details_.erase(details_.begin(), end);
  }

  [[nodiscard]] std::string html() const {
    return heading() + answer() + page_section("History", target_charts(target_)) + background();
  }

 private:
  [[nodiscard]] std::string paragraphs(Topic topic) const { return page_paragraphs(words_.about(topic)); }

  /// The latest, as the API gives it.
  [[nodiscard]] const Profile* profile() const {
    return (target_.profile || !target_.post_mortem ? target_.profile : target_.post_mortem->profile).get();
  }

  [[nodiscard]] bool death_is_news() const { return !target_.running() || died_lately(target_, subject_.report); }

  [[nodiscard]] std::string death() const {
    const auto& post_mortem = target_.post_mortem;
    return page_section(post_mortem && post_mortem->oom_killed ? "OOM kill" : "How it last ended",
                        paragraphs(Topic::post_mortem));
  }

  [[nodiscard]] bool is_misplaced() const { return !target_.numa.reasons().empty(); }

  [[nodiscard]] std::string placement() const {
    return page_section("NUMA placement", placement_map(target_.numa) + paragraphs(Topic::numa));
  }

  [[nodiscard]] std::string heading() const {
    return fmt::format("{}<h1>{} {}</h1><div class=\"faint\">{}</div>{}\n", subject_.saved ? "" : kTargetNavigation,
                       escape_markup(target_.sample.identity.name), status_badges(target_, subject_.report),
                       report_byline(subject_.report), key_figures(target_, subject_.report));
  }

  [[nodiscard]] std::string answer() const {
    std::string html;
    for (const auto topic :
         {Topic::asked_for, Topic::lead, Topic::verdict, Topic::finding, Topic::unseen, Topic::piles})
      html += paragraphs(topic);
    if (!subject_.saved) html += workload_links(target_, subject_.report);
    if (is_misplaced()) html += placement();
    if (death_is_news()) html += death();
    const auto piles =
        piles_section(target_.piles.empty() && !target_.running() && target_.post_mortem ? target_.post_mortem->piles
                                                                                         : target_.piles);
    const auto holders = page_section(
        "What holds the growth", page_paragraphs(culprits_) + (profile() != nullptr ? types_table(*profile()) : ""));
    // Mappings pile up with threads too, and are then only a symptom.
    const bool piles_lead = !target_.verdicts.empty() && has_piles(worst_verdict(target_.verdicts).first);
    html += piles_lead ? piles + holders : holders + piles;
    return html + fmt::format(R"(<div class="next">{}</div>)", paragraphs(Topic::next_step));
  }

  [[nodiscard]] std::string background() const {
    const auto& identity = target_.sample.identity;
    auto html =
        page_section("Profile", (target_.profile ? flame_graphs(*target_.profile) : "") + page_paragraphs(details_));
    if (!death_is_news()) html += death();
    if (const auto& last = target_.post_mortem) {
      html += page_section(last->oom_killed ? "Before the kill" : "Before it ended",
                           memory_type_table(last->memory) +
                               (last->profile && last->profile != target_.profile ? flame_graphs(*last->profile) : ""));
    }
    html += page_section("Memory by type", memory_type_table(target_.sample.memory));
    if (!is_misplaced()) html += placement();
    if (!subject_.saved) html += downloads_section(identity.name, identity.name, profile());
    return html + fmt::format("<p class=\"faint\">{}</p>",
                              escape_markup(fmt::format("kind {} · workload {} · cgroup {}", identity.kind,
                                                        identity.workload, identity.cgroup)));
  }

  const Subject& subject_;
  const TargetReport& target_;
  Explanation words_;
  std::vector<Paragraph> details_;
  std::vector<Paragraph> culprits_;
};

}  // namespace

std::string target_page(const Subject& subject) {
  return page_document(subject.target.sample.identity.name, TargetPage(subject).html());
}

std::string profile_page(const Profile& profile) {
  const auto section = page_section("What holds the growth", page_paragraphs(profile_alone(profile).all()) +
                                                                 types_table(profile) + flame_graphs(profile));
  return page_document(profile.target, fmt::format("<h1>{}</h1>{}", escape_markup(profile.target), section));
}

}  // namespace memscout::output
