#include "agent/runtimes/core/backward/backward_search.h"

#include <algorithm>

#include "agent/base/text.h"
#include "agent/runtimes/core/backward/links.h"
#include "agent/runtimes/core/backward/pointer_scan.h"
#include "agent/runtimes/core/backward/retainers.h"

namespace memscout::runtimes::backward {
namespace {

/// A scan takes about half a second of CPU time for each GiB.
constexpr Bytes kMostResidentBytes = 2 * kGiB;
/// Enough for a string in an object in a node of a map, with steps to spare.
constexpr unsigned kMostScans = 7;
constexpr std::size_t kMostSeeds = 8192;
/// The search ends when no more than one seed in this many is still open. The open ones may be the leak.
constexpr std::size_t kSeedsPerOpenOne = 50;
/// An object that all others point back to would fill the graph.
constexpr unsigned kMostReferrers = 6;

std::vector<AddressRange> private_ranges(const Memory& memory) {
  std::vector<AddressRange> ranges;
  for (const auto& region : memory.regions()) {
    if (region.readable && region.writable && !region.shared) ranges.push_back({region.start, region.end});
  }
  return ranges;
}

/// The probe in one stride. It is hashed, since blocks of one size would beat against a fixed offset.
Address probe_in(std::uint64_t index, Bytes stride) {
  constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  const auto mixed = index * kGoldenRatio;
  return index * stride + ((mixed ^ (mixed >> 29)) * kGoldenRatio >> 16) % stride;
}

class BackwardSearch {
 public:
  BackwardSearch(Memory& memory, BlockHeap& heap) : memory_(memory), heap_(heap), variables_(memory) {}

  Result<Retention> run(const SeedSample& sample) {
    for (const auto& range : private_ranges(memory_)) resident_bytes_ += memory_.resident_bytes(range);
    if (resident_bytes_ > kMostResidentBytes) return fail("it has over {} to search", format_bytes(kMostResidentBytes));
    sow(sample);
    read_forward();
    for (unsigned scans = 0; scans < kMostScans && !memory_.spent(); ++scans) {
      const auto frontier = find_frontier();
      if (frontier.empty()) break;
      scan(frontier);
    }
    Retention retention{.lost = lost_probes(), .retainers = name_retainers(graph_, heap_, variables_, sample.stride)};
    for (const auto& seed : graph_.seeds) retention.all.push_back(seed.probe);
    if (memory_.spent()) return fail("the search takes too long");
    return retention;
  }

 private:
  void sow(const SeedSample& sample) {
    std::map<std::uint64_t, bool> is_wanted;
    for (const auto& range : heap_.ranges()) {
      for (auto index = range.start / sample.stride; index * sample.stride < range.end && !memory_.spent(); ++index) {
        const auto probe = probe_in(index, sample.stride);
        const auto block = range.contains(probe) ? heap_.block_at(probe) : std::nullopt;
        if (!block || block->state != Block::State::live || graph_.seeds.size() == kMostSeeds) continue;
        const auto [type, is_new] = is_wanted.try_emplace(block->type);
        if (is_new) type->second = sample.types.contains(heap_.type_name(block->type));
        if (const auto node = type->second ? graph_.add(*block) : std::nullopt) graph_.seeds.push_back({probe, *node});
      }
    }
  }

  /// A program's own wrapper of malloc often keeps the size in a block's first word, and hands out the rest.
  std::optional<Block> block_of_pointer(Address pointer) {
    if (auto block = heap_.block_starting_at(pointer)) return block;
    const auto block = heap_.block_starting_at(pointer - sizeof(Address));
    return block && block->range.contains(pointer) ? block : std::nullopt;
  }

  /// Visits the words in `range` that point to a block, while the graph has room for the forward part.
  void each_pointer_in(AddressRange range, const std::function<void(Address word, NodeId to)>& visit) {
    constexpr std::size_t kMostNodes = BlockGraph::kMostNodes / 2;
    auto word = range.start;
    for (const auto value : memory_.read_array<Address>(word, (range.end - word) / sizeof(Address))) {
      const auto block = graph_.nodes.size() < kMostNodes ? block_of_pointer(value) : std::nullopt;
      if (const auto node = block && block->state != Block::State::free ? graph_.add(*block) : std::nullopt)
        visit(word, *node);
      word += sizeof(Address);
    }
  }

  void read_forward() {
    constexpr Bytes kMostOfEachBlock = 512;  // the rest of a larger one is an array, which the scans deal with
    std::vector<bool> is_met(BlockGraph::kMostNodes);
    std::vector<NodeId> next;
    const auto meet = [&](NodeId node) {
      if (!is_met[node]) next.push_back(node);
      is_met[node] = true;
    };
    for (const auto& slice : resident_slices(memory_, variables_.ranges())) {
      if (heap_.block_at(slice.start)) continue;
      each_pointer_in(slice, [&](Address word, NodeId node) {
        graph_.roots.push_back({word, node});
        meet(node);
      });
    }
    for (unsigned step = 1; step < kLongestTrunk; ++step) {
      for (const auto from : std::exchange(next, {})) {
        const auto block = graph_.nodes[from].block;
        if (!block.has_pointers) continue;
        each_pointer_in({block.range.start, block.range.start + std::min(block.bytes(), kMostOfEachBlock)},
                        [&](Address word, NodeId node) {
                          graph_.connect(from, word - block.range.start, node);
                          meet(node);
                        });
      }
    }
  }

  [[nodiscard]] std::vector<NodeId> root_nodes() const {
    std::vector<NodeId> nodes(graph_.roots.size());
    std::ranges::transform(graph_.roots, nodes.begin(), &Root::node);
    return nodes;
  }

  /// The blocks that lead to a seed which no variable is known to reach, and whose referrers are unknown. By address.
  [[nodiscard]] std::vector<NodeId> find_frontier() const {
    const auto is_rooted = graph_.reached_from(root_nodes());
    std::vector<NodeId> open_seeds;
    for (const auto& seed : graph_.seeds) {
      if (!is_rooted[seed.node]) open_seeds.push_back(seed.node);
    }
    if (open_seeds.size() * kSeedsPerOpenOne <= graph_.seeds.size()) return {};
    const auto leads_to_one = graph_.leading_to(std::move(open_seeds));
    std::vector<NodeId> frontier;
    for (NodeId node = 0; node < graph_.nodes.size(); ++node) {
      if (leads_to_one[node] && !graph_.nodes[node].is_scanned) frontier.push_back(node);
    }
    std::ranges::sort(frontier, {}, [this](NodeId node) { return graph_.nodes[node].block.range.start; });
    return frontier;
  }

  void scan(const std::vector<NodeId>& frontier) {
    std::vector<AddressRange> targets;
    for (const auto node : frontier) {
      const auto block = graph_.nodes[node].block.range;
      // Blocks overlap if the heap has changed between two looks. A pointer to the last word does not count, since
      // malloc's links to the next chunk point there.
      const auto start = std::max(block.start, targets.empty() ? 0 : targets.back().end);
      targets.push_back({start, std::max(block.end - sizeof(Address), start + 1)});
      graph_.nodes[node].is_scanned = true;
    }
    std::vector<unsigned> referrers(targets.size());
    std::map<ListField, std::size_t> links;
    std::map<NodeId, std::size_t> fans;
    memory_.forget_cached_pages();
    const auto slices = resident_slices(memory_, private_ranges(memory_));
    scan_for_pointers(memory_, slices, targets, [&](Address word, Address value, std::size_t index) {
      const auto to = frontier[index];
      const bool is_variable = variables_.contain(word);
      const auto block = is_variable || referrers[index] < kMostReferrers ? heap_.block_at(word) : std::nullopt;
      if (block && (block->state == Block::State::free || !block->has_pointers)) return;
      const auto from = block ? graph_.add(*block) : std::nullopt;
      if (!block && is_variable && graph_.roots.size() < BlockGraph::kMostNodes) graph_.roots.push_back({word, to});
      if (!from) {
        graph_.nodes[to].has_other_root = true;
        return;
      }
      ++referrers[index];
      ++fans[*from];
      graph_.connect(*from, word - block->range.start, to);
      const auto& target = graph_.nodes[to].block;
      if (block->type == target.type) ++links[{block->type, word - block->range.start, value - target.range.start}];
    });

    // The nodes of a hash table are linked too, but their table is a far shorter way.
    constexpr std::size_t kLeastPart = 4, kFewestLinks = 16;
    const auto is_much = [&](const auto& counted) { return counted.second * kLeastPart >= frontier.size(); };
    if (std::ranges::any_of(fans, is_much)) return;
    for (const auto& link : links) {
      if (link.second >= kFewestLinks && is_much(link) && followed_.insert(link.first).second)
        follow_link(memory_, heap_, link.first, 2 * resident_bytes_, graph_);
    }
  }

  [[nodiscard]] Probes lost_probes() const {
    if (!heap_.can_lose_blocks() || memory_.has_met_swap()) return {};
    auto may_be_held = root_nodes();
    for (NodeId node = 0; node < graph_.nodes.size(); ++node) {
      if (graph_.nodes[node].has_other_root || !graph_.nodes[node].is_scanned) may_be_held.push_back(node);
    }
    const auto is_held = graph_.reached_from(std::move(may_be_held));
    Probes lost;
    for (const auto& seed : graph_.seeds) {
      if (!is_held[seed.node]) lost.push_back(seed.probe);
    }
    return lost;
  }

  Memory& memory_;
  BlockHeap& heap_;
  Variables variables_;
  Bytes resident_bytes_ = 0;
  BlockGraph graph_;
  std::set<ListField> followed_;
};

}  // namespace

Result<Retention> search_backward(Memory& memory, BlockHeap& heap, const SeedSample& sample) {
  return BackwardSearch(memory, heap).run(sample);
}

}  // namespace memscout::runtimes::backward
