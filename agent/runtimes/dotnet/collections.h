#pragma once

// The base library's collections, known by the names of their types and fields. A linked list needs nothing here, since
// graph::Walk runs through any. That covers LinkedList, the queues of timers and a token's callbacks.

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "agent/runtimes/dotnet/types.h"

namespace memscout::runtimes::dotnet {

struct Contents {
  std::uint64_t entries = 0;
  std::vector<Address> elements;  ///< What a sample of the entries refers to.
  double weight = 1;              ///< How many entries each of the sample stands for.
  std::vector<Address> tables;    ///< Its own arrays and nodes, through which `elements` were found.
};

class Collections {
 public:
  explicit Collections(Types& types) : types_(types) {}

  /// With about `wanted` entries in the sample. Nothing if the object is no collection, or its fields are torn.
  std::optional<Contents> contents_of(const Instance& object, std::size_t wanted);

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

  Types& types_;
  std::unordered_map<Address, const Kind*> kinds_;
};

}  // namespace memscout::runtimes::dotnet
