#include <algorithm>

#include "agent/base/text.h"
#include "agent/output/html/page_flame.h"
#include "agent/output/html/page_frame.h"
#include "agent/output/html/page_piles.h"
#include "agent/output/html/pages.h"
#include "agent/output/html/svg_chart.h"
#include "agent/output/html/svg_markup.h"
#include "agent/output/words/memory_words.h"
#include "agent/output/words/profile_words.h"

namespace memscout::output {
namespace {

std::string resource_chart(const TargetReport& target, Resource resource, const Verdict& verdict) {
  const auto chart = target.chart(resource);
  if (chart.size() < 2) return "";
  Plot plot{.title = fmt::format("{} over time", resource->title),
            .resource = resource,
            .chart = chart,
            .transitions = {{verdict.since, verdict.state}},
            .verdict = verdict};
  if (!target.running()) plot.verdict.growth.reset();  // there is nothing to forecast
  const auto& sample = target.sample;
  if (verdict.exhaustion && std::ranges::count(resource->bounds, verdict.exhaustion->bound) == 0) {
    plot.verdict.exhaustion.reset();  // it is of what comes with this resource, in another unit
  }
  if (const auto* room = exhausted_room(sample, plot.verdict)) {
    const bool in_bytes = resource == Resource::memory && sample.memory;
    plot.ceiling =
        (in_bytes ? static_cast<double>(sample.memory->held()) : chart.back().peak) + static_cast<double>(room->left);
    plot.ceiling_label = bound_words(room->bound);
  } else if (resource == Resource::memory && sample.limit) {
    plot.ceiling = static_cast<double>(*sample.limit);
    plot.ceiling_label = bound_words(Bound::container);
  }
  return fmt::format("<h3>{}</h3>{}\n", resource->title, chart_element(plot));
}

std::string target_charts(const TargetReport& target) {
  if (target.verdicts.empty()) return resource_chart(target, Resource::memory, {});
  std::string html;
  for (const auto& [resource, verdict] : verdicts_worst_first(target.verdicts)) {
    if (resource == Resource::memory || verdict->state >= State::suspect || verdict->shape == Shape::plateau) {
      html += resource_chart(target, resource, *verdict);
    }
  }
  return html;
}

std::string bar_cell(Bytes bytes, Bytes largest, bool held = true) {
  return fmt::format(R"(<td class="bar"><div{} style="width:{:.1f}%"></div></td>)", held ? "" : R"( class="spare")",
                     100 * static_cast<double>(bytes) / static_cast<double>(std::max<Bytes>(largest, 1)));
}

std::string memory_type_table(const std::optional<MemoryUse>& memory) {
  if (!memory) return "";
  const Bytes largest =
      std::max({memory->anon, memory->shmem, memory->kernel.value_or(0), memory->swap.value_or(0), memory->cache});
  std::string html = "<table>";
  const auto add = [&](std::string_view type, std::optional<Bytes> bytes, std::string_view meaning) {
    if (!bytes) return;
    html += fmt::format(R"(<tr><td>{}</td><td class="number">{}</td>{}<td class="faint">{}</td></tr>)", type,
                        format_bytes(*bytes), bar_cell(*bytes, largest, type != "cache"), meaning);
  };
  add("anon", memory->anon, "heap, stacks and locked pages");
  add("shmem", memory->shmem, "tmpfs, memfd and shared mappings");
  add("kernel", memory->kernel, "slab, kernel stacks, page tables and sockets");
  add("swap", memory->swap, "swapped out, but still held");
  add("cache", memory->cache, "not held: the kernel can take it back");
  return html + "</table>\n";
}

std::string placement_table(const TargetNuma& numa) {
  if (numa.memory.empty()) return "";
  Bytes largest = 0;
  for (const auto& [node, bytes] : numa.memory) largest = std::max(largest, bytes.anon);
  std::string html = R"(<table><tr><th>NUMA node</th><th class="number">Anonymous</th><th></th>)"
                     R"(<th class="number">Files</th><th class="number">Share of CPU time</th></tr>)";
  for (const auto& [node, bytes] : numa.memory) {
    const double share = numa.cpu_share.contains(node) ? numa.cpu_share.at(node) : 0;
    html += fmt::format(
        R"(<tr><td>{}</td><td class="number">{}</td>{}<td class="number">{}</td><td class="number">{}</td></tr>)", node,
        format_bytes(bytes.anon), bar_cell(bytes.anon, largest), format_bytes(bytes.file),
        numa.cpu_share.empty() ? "unknown" : fmt::format("{:.0f}%", 100 * share));
  }
  return html + "</table>\n";
}

std::string post_mortem_html(const TargetReport& target, const Explanation& words) {
  if (!target.post_mortem) return page_paragraphs(words.about(Topic::post_mortem));
  const auto& profile = target.post_mortem->profile;
  return page_paragraphs(words.about(Topic::post_mortem)) + memory_type_table(target.post_mortem->memory) +
         (profile && profile != target.profile ? flame_graphs(*profile) : "");
}

}  // namespace

std::string target_page(const Subject& subject) {
  const auto& target = subject.target;
  const auto& identity = target.sample.identity;
  const auto words = explain(subject);
  const auto paragraphs = [&words](Topic topic) { return page_paragraphs(words.about(topic)); };
  auto html = fmt::format("{}<h1>{} {}</h1><div class=\"faint\">{}</div>\n", subject.saved ? "" : kLinkToIndex,
                          escape_markup(identity.name), state_badge(target), report_byline(subject.report));
  for (const auto topic : {Topic::lead, Topic::verdict, Topic::finding, Topic::unseen}) html += paragraphs(topic);
  html += target_charts(target);
  html += piles_section(target.piles);
  html += page_section(target.post_mortem && target.post_mortem->oom_killed ? "OOM kill" : "How it last ended",
                       post_mortem_html(target, words));
  html += page_section("What holds the growth",
                       (target.profile ? flame_graphs(*target.profile) : "") + paragraphs(Topic::profile));
  html += paragraphs(Topic::next_step);
  html += page_section("Memory by type", memory_type_table(target.sample.memory));
  html += page_section("NUMA placement", paragraphs(Topic::numa) + placement_table(target.numa));
  html += fmt::format("<p class=\"faint\">{}</p>",
                      escape_markup(fmt::format("kind {} · workload {} · cgroup {}", identity.kind, identity.workload,
                                                identity.cgroup)));
  return page_document(identity.name, html);
}

std::string profile_page(const Profile& profile) {
  const auto section =
      page_section("What holds the growth", flame_graphs(profile) + page_paragraphs(profile_alone(profile)));
  return page_document(profile.target, fmt::format("<h1>{}</h1>{}", escape_markup(profile.target), section));
}

}  // namespace memscout::output
