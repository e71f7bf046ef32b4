#pragma once

// Counts the objects of the old generation. The young one is nearly all garbage, and is not read.

#include <span>
#include <unordered_map>
#include <vector>

#include "agent/runtimes/core/census.h"
#include "agent/runtimes/v8/names.h"
#include "agent/runtimes/v8/pages.h"

namespace memscout::runtimes::v8 {

/// The contexts of the functions that were met, by their code.
struct Closures {
  /// A function with this many is made for each request, and no variable of its own lasts.
  static constexpr std::size_t kMany = 5;

  void add(Address shared, Address context);

  std::unordered_map<Address, std::vector<Address>> contexts;
};

struct PageCensus {
  std::vector<TypeAmount> types;
  bool is_whole = true;  ///< Every object was read.
};

PageCensus count_objects(Objects& objects, Names& names, std::span<const Page> pages, Closures& closures);

void find_closures(Objects& objects, std::span<const Page> pages, Closures& closures);

/// What an ArrayBuffer or an external string has outside the heap, given the object's words.
Bytes outside_bytes(const Layout& layout, const Shape& shape, std::span<const std::uint64_t> words);

}  // namespace memscout::runtimes::v8
