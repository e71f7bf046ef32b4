#include "agent/output/html/parts/placement_map.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "agent/base/text.h"
#include "agent/output/html/svg_markup.h"
#include "agent/output/words/memory_words.h"
#include "agent/output/words/numa_words.h"

namespace memscout::output {
namespace {

/// With more nodes than this, those where it has nothing share one line.
constexpr std::size_t kMostIdleNodesDrawn = 4;
constexpr double kLeastShareDrawn = 0.005;

std::string gauge(std::string_view kind, std::string_view label, double share) {
  return fmt::format(
      R"(<div class="gauge {}"><span>{}</span><b>{}</b><div><div style="width:{:.1f}%"></div></div></div>)", kind,
      label, format_percent(share), 100 * share);
}

class PlacementMap {
 public:
  explicit PlacementMap(const TargetNuma& numa) : numa_(numa) {
    for (const auto& [node, bytes] : numa.memory) nodes_.insert(node);
    for (const auto& [node, share] : numa.cpu_share) nodes_.insert(node);
    for (const auto& device : numa.devices) nodes_.insert(device.node);
    own_ = numa.memory_on({nodes_.begin(), nodes_.end()}).own();
  }

  [[nodiscard]] std::string html() const {
    if (nodes_.size() < 2) return "";
    std::string boxes;
    std::vector<int> idle;
    for (const int node : nodes_) {
      if (nodes_.size() > kMostIdleNodesDrawn && is_idle(node)) {
        idle.push_back(node);
      } else {
        boxes += box(node);
      }
    }
    return fmt::format(
        "<div class=\"placement\">{}</div>{}\n", boxes,
        idle.empty() ? "" : fmt::format(R"(<p class="faint">It has next to nothing on {}.</p>)", format_nodes(idle)));
  }

 private:
  [[nodiscard]] double memory_share(int node) const {
    return static_cast<double>(numa_.memory_on({node}).own()) / static_cast<double>(std::max<Bytes>(own_, 1));
  }

  [[nodiscard]] double cpu_share(int node) const {
    return numa_.cpu_share.contains(node) ? numa_.cpu_share.at(node) : 0;
  }

  [[nodiscard]] bool is_idle(int node) const {
    return std::max(memory_share(node), cpu_share(node)) < kLeastShareDrawn &&
           std::ranges::count(numa_.devices, node, &Device::node) == 0;
  }

  [[nodiscard]] std::string box(int node) const {
    const auto bytes = numa_.memory_on({node});
    auto html = fmt::format("<section><h3>Node {}</h3>", node) + gauge("memory", "Its memory", memory_share(node));
    html += numa_.cpu_share.empty() ? R"(<p class="faint">Where its threads run is not known.</p>)"
                                    : gauge("threads", "Its CPU time", cpu_share(node));
    for (const auto& device : numa_.devices) {
      if (device.node != node) continue;
      const bool is_far = numa_.far_device && std::ranges::count(numa_.far_device->devices, device) > 0;
      html += fmt::format(R"(<p><span class="badge{}">{} {}</span></p>)", is_far ? " suspect" : "",
                          escape_markup(device.kind), escape_markup(device.address));
    }
    return html + fmt::format(R"(<p class="faint">It has {} here.</p></section>)",
                              list_of_sizes({{bytes.anon, "anonymous memory"},
                                             {bytes.shmem, "shared memory"},
                                             {bytes.huge_pages, "huge pages"},
                                             {bytes.cache(), "page cache"}}));
  }

  const TargetNuma& numa_;
  std::set<int> nodes_;
  Bytes own_ = 0;
};

}  // namespace

std::string placement_map(const TargetNuma& numa) { return PlacementMap(numa).html(); }

}  // namespace memscout::output
