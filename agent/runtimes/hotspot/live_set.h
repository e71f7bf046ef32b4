#pragma once

// What is alive in a heap, and by which paths. Small structures are searched whole. Of a large array, list or group of
// like objects only a sample is followed, and each object in it stands for those left out, so the cost depends on how
// many kinds of thing a program holds and not on how much.

#include <cstdint>
#include <deque>
#include <optional>

#include "agent/runtimes/hotspot/class_names.h"
#include "agent/runtimes/hotspot/header_sample.h"
#include "agent/runtimes/hotspot/roots.h"

namespace memscout::runtimes::hotspot {

using PathIndex = std::uint32_t;
inline constexpr PathIndex kNoPath = ~PathIndex{0};

/// All objects of one class that are reached by the same steps from a root.
struct Path {
  PathIndex parent = kNoPath;  ///< Always an earlier one.
  Step step = Step::field;
  bool is_linked = false;   ///< Its objects point to others of their class, which are counted here too.
  std::uint16_t place = 0;  ///< For the stacks of parked virtual threads: their index in LiveSet::places.
  Reference field;
  const Klass* klass = nullptr;
  float count = 0;
  float old_count = 0;  ///< Those in the old generation.
  float bytes = 0;
  float variance = 0;      ///< Of `bytes`.
  float waste = 0;         ///< Bytes of heap that they block beyond their size.
  float direct_bytes = 0;  ///< Owned outside the heap.
  float class_bytes = 0;   ///< Of class loaders: what their classes take in metaspace and malloc.
  float entries = 0;       ///< Of collections by their own count, or the elements of arrays that are not null.

  void scale(float factor) {
    for (auto* amount : {&count, &old_count, &bytes, &variance, &waste, &direct_bytes, &entries}) *amount *= factor;
  }
};

struct LiveSet {
  std::deque<Path> paths;
  std::vector<std::string> places{""};  ///< Where virtual threads are parked, from the second on.
  bool is_whole = true;                 ///< Otherwise the budget ended the search, and more is alive.
  bool is_rough = false;  ///< A list was too long to follow, and its length is a guess that may take in garbage.
  double lost = 0;        ///< References that led to no object, as when a collection has moved it.
  bool is_cut =
      false;  ///< A concurrent collector took away an object that was one of a kind, and may have held anything.
};

LiveSet find_live_set(Heap& heap, const HeaderSample& headers, ClassNames& names);

}  // namespace memscout::runtimes::hotspot
