#pragma once

// The base library's collections, known by the names of their types and fields. A linked list that keeps no count, such
// as a cancellation token's callbacks, needs nothing here: graph::Walk runs through it.

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "agent/runtimes/dotnet/collector.h"
#include "agent/runtimes/dotnet/types.h"

namespace memscout::runtimes::dotnet {

struct Contents {
  std::uint64_t entries = 0;
  std::vector<Address> elements;        ///< What a sample of the entries refers to.
  double weight = 1;                    ///< How many entries each of the sample stands for.
  std::vector<Address> young_elements;  ///< A sample of its own, where the young entries were counted apart.
  double young_weight = 1;
  std::vector<Address> tables;  ///< Its own arrays and nodes, through which `elements` were found.
};

class Collections {
 public:
  Collections(Types& types, const Heap& heap) : types_(types), heap_(heap) {}

  /// With about `wanted` entries in the sample. Nothing if the object is no collection, or its fields are torn.
  std::optional<Contents> contents_of(const Instance& object, std::size_t wanted);
  /// The offsets of the fields by which a node refers to its neighbours or its collection. Whoever has one timer would
  /// otherwise seem to hold them all.
  const std::vector<Bytes>& links_of(const Instance& node);

 private:
  struct Kind;
  const Kind* kind_of(const Type& type);
  std::uint32_t count_in(const Instance& object, std::string_view field);
  /// Samples `count` elements from `first` on, which wrap round at the array's end.
  void add_slots(const Instance& array, std::uint64_t first, std::uint64_t count, std::size_t wanted, Contents& into);

  std::optional<Contents> in_one_array(const Instance& object, const Kind& kind, std::size_t wanted);
  std::optional<Contents> in_buckets(const Instance& object, std::size_t wanted);
  std::optional<Contents> in_segments(const Instance& object, std::size_t wanted);
  std::optional<Contents> in_tree(const Instance& object, std::size_t wanted);
  /// Each start is a node, and the field to go on by.
  Contents in_nodes(std::uint64_t entries, std::initializer_list<std::pair<Instance, std::string_view>> starts,
                    std::size_t wanted);

  Types& types_;
  const Heap& heap_;
  std::unordered_map<Address, std::vector<Bytes>> links_;
  std::unordered_map<Address, const Kind*> kinds_;
};

}  // namespace memscout::runtimes::dotnet
