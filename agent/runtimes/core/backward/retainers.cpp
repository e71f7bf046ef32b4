#include "agent/runtimes/core/backward/retainers.h"

#include <fmt/core.h>

#include <algorithm>

#include "memscout/code_names.h"

namespace memscout::runtimes::backward {
namespace {

constexpr NodeId kNoNode = UINT32_MAX;
/// A holder with fewer seeds cannot be seen to grow.
constexpr std::size_t kFewestSeeds = 4;

/// The shortest paths from some nodes, as a forest.
struct PathForest {
  struct Step {
    NodeId parent = kNoNode;
    std::uint32_t offset = 0;  ///< In the parent.
    NodeId top = kNoNode;      ///< Where the path begins.
    std::size_t seeds = 0;     ///< Whose paths come through here.
  };
  std::vector<Step> steps;

  PathForest(const BlockGraph& graph, std::vector<NodeId> queue, std::span<const Seed> seeds)
      : steps(graph.nodes.size()) {
    for (const auto top : queue) steps[top].top = top;
    for (std::size_t next = 0; next < queue.size(); ++next) {
      const auto node = queue[next];
      for (const auto& [to, offset] : graph.nodes[node].out) {
        if (steps[to].top != kNoNode) continue;
        steps[to] = {node, offset, steps[node].top};
        queue.push_back(to);
      }
    }
    for (const auto& seed : seeds) ++steps[seed.node].seeds;
    for (auto node = queue.rbegin(); node != queue.rend(); ++node) {
      if (steps[*node].parent != kNoNode) steps[steps[*node].parent].seeds += steps[*node].seeds;
    }
  }
};

/// Where some paths begin.
struct Origin {
  std::string root, name;
  std::size_t seeds = 0;
  bool is_object = false;  ///< It is the first block of each trunk, and not a variable before that.
};

class RetainerNaming {
 public:
  RetainerNaming(const BlockGraph& graph, BlockHeap& heap, Bytes stride)
      : graph_(graph), heap_(heap), stride_(stride), unnamed_(graph.seeds) {}

  void name_by_variables(const Variables& variables) {
    std::vector<NodeId> tops(graph_.roots.size());
    std::ranges::transform(graph_.roots, tops.begin(), &Root::node);
    const PathForest forest(graph_, std::move(tops), unnamed_);
    std::set<Address> words;
    for (const auto& [word, node] : graph_.roots) {
      if (forest.steps[node].seeds > 0) words.insert(word);
    }
    const auto symbols = variables.symbols_of(words);
    std::map<NodeId, Origin> origins;
    std::map<std::string, std::size_t> seeds_by_name;  // an array has many words
    for (const auto& [word, node] : graph_.roots) {
      if (!words.contains(word) || origins.contains(node)) continue;
      const auto seeds = forest.steps[node].seeds;
      Origin origin;
      if (symbols.contains(word)) {
        origin = {"the variable", name_of_word(symbols.at(word), word)};
      } else if (seeds >= kFewestSeeds) {
        origin.name = heap_.describe_stripped_variable(word);
      }
      if (origin.name.empty() || heap_.is_runtimes_own(origin.name)) continue;
      seeds_by_name[origin.name] += seeds;
      origins.emplace(node, std::move(origin));
    }
    for (auto& [node, origin] : origins) origin.seeds = seeds_by_name[origin.name];
    assign(forest, origins);
  }

  void name_by_rare_classes() {
    constexpr std::size_t kMostInstances = 2;
    std::map<std::uint64_t, std::vector<NodeId>> by_class;
    for (NodeId node = 0; node < graph_.nodes.size(); ++node) {
      if (graph_.nodes[node].block.has_class) by_class[graph_.nodes[node].block.type].push_back(node);
    }
    std::vector<NodeId> tops;
    for (const auto& [type, nodes] : by_class) {
      if (nodes.size() <= kMostInstances) tops.insert(tops.end(), nodes.begin(), nodes.end());
    }
    const PathForest forest(graph_, tops, unnamed_);
    std::map<NodeId, Origin> origins;
    for (const auto top : tops) origins[top] = {"the member at", "", forest.steps[top].seeds, true};
    assign(forest, origins);
  }

  std::map<std::string, Retainer> finish() {
    std::erase_if(retainers_, [](const auto& entry) { return entry.second.probes.size() < kFewestSeeds; });
    return std::move(retainers_);
  }

 private:
  /// The offset tells a struct's members apart. It would split one container, or an array, into many.
  static std::string name_of_word(const Variables::Symbol& symbol, Address word) {
    constexpr Bytes kLargestContainer = 96, kLargestStruct = 512;
    const auto bytes = symbol.range.end - symbol.range.start;
    const auto name = without_template_arguments(symbol.name);
    return bytes > kLargestContainer && bytes <= kLargestStruct ? fmt::format("{}+{}", name, word - symbol.range.start)
                                                                : name;
  }

  void assign(const PathForest& forest, const std::map<NodeId, Origin>& origins) {
    std::erase_if(unnamed_, [&](const Seed& seed) {
      const auto origin = origins.find(forest.steps[seed.node].top);
      return origin != origins.end() && assign(forest, origin->second, seed);
    });
  }

  bool assign(const PathForest& forest, const Origin& origin, const Seed& seed) {
    constexpr std::size_t kBranchesOfTrunk = 4;  // a block with less of the seeds than one in so many is past the fan
    std::vector<NodeId> path;
    for (auto node = seed.node; node != kNoNode; node = forest.steps[node].parent) path.push_back(node);
    std::ranges::reverse(path);
    const auto fan = std::ranges::find_if(path, [&](NodeId node) {
      return graph_.nodes[node].is_linked || forest.steps[node].seeds * kBranchesOfTrunk < origin.seeds;
    });
    if (fan - path.begin() > kLongestTrunk + (origin.is_object ? 1 : 0)) return false;

    auto text = origin.name;
    for (auto node = path.begin(); node != fan && node + 1 != path.end(); ++node) {
      const auto& block = graph_.nodes[*node].block;
      if (!block.has_class) continue;
      text += fmt::format("{}{}+{}", text.empty() ? "" : " -> ",
                          without_template_arguments(heap_.type_name(block.type)), forest.steps[node[1]].offset);
    }
    if (text.empty()) return false;
    auto& retainer = retainers_[text];
    retainer.root = origin.root;
    if (retainer.type.empty())
      retainer.type = fan != path.end() && graph_.nodes[*fan].is_linked ? "linked list or tree" : "container";
    retainer.probes.push_back(seed.probe);
    retainer.blocks += static_cast<double>(stride_) / static_cast<double>(graph_.nodes[seed.node].block.bytes());
    return true;
  }

  const BlockGraph& graph_;
  BlockHeap& heap_;
  Bytes stride_;
  std::vector<Seed> unnamed_;
  std::map<std::string, Retainer> retainers_;
};

}  // namespace

std::map<std::string, Retainer> name_retainers(const BlockGraph& graph, BlockHeap& heap, const Variables& variables,
                                               Bytes stride) {
  RetainerNaming naming(graph, heap, stride);
  naming.name_by_variables(variables);
  naming.name_by_rare_classes();
  return naming.finish();
}

}  // namespace memscout::runtimes::backward
