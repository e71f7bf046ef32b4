#include "agent/output/html/parts/piles.h"

#include <algorithm>

#include "agent/base/text.h"
#include "agent/output/html/page_frame.h"
#include "agent/output/html/svg_markup.h"
#include "agent/output/words/pile_words.h"

namespace memscout::output {
namespace {

std::string piles_table(Resource resource, const Piles& piles) {
  if (piles.largest.empty()) return "";
  const bool compared = piles.duration > Seconds::zero();
  const auto holder = piles.pid ? fmt::format(" of process {} ({})", *piles.pid, piles.command) : "";
  auto html = fmt::format(
      R"(<table><tr><th>{}</th><th class="number">Now</th><th class="number">{}</th><th class="bar"></th></tr>)",
      escape_markup(std::string(resource->title) + holder),
      compared ? "Growth in " + format_duration(piles.duration) : "");
  const auto most = static_cast<double>(std::max<std::int64_t>(piles.largest.front().growth, 1));
  for (const auto& pile : piles.largest) {
    const auto growth = static_cast<double>(pile.growth);
    html += fmt::format(R"(<tr><td class="name">{}</td><td class="number">{}</td><td class="number">{}</td>)"
                        R"(<td class="bar">{}</td></tr>)",
                        escape_markup(pile_words(pile.name)), pile_amount(resource, static_cast<double>(pile.amount)),
                        compared ? (growth > 0 ? "+" : "") + pile_amount(resource, growth) : "",
                        growth > 0 ? fmt::format(R"(<div style="width:{:.1f}%"></div>)", 100 * growth / most) : "");
  }
  return html + "</table>\n";
}

}  // namespace

std::string piles_section(const ByResource<Piles>& all) {
  std::string html;
  for (const auto& [resource, piles] : all) html += piles_table(resource, piles);
  return page_section("What piles up", html);
}

}  // namespace memscout::output
