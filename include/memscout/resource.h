#pragma once

// What a target can run out of. Each resource is one row in agent/model/resource.cpp, and verdicts, charts, metrics,
// JSON, words and the state file are keyed by it.

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "memscout/sample.h"

namespace memscout {

struct LeakSettings;
enum class MemoryType : std::uint8_t;

enum class Unit { bytes, count };

/// Each unit of a resource may take up this much of another, as a thread does of memory.
struct ResourceCost {
  std::string_view resource;
  double most_each = 0;
};

struct ResourceRow {
  std::string_view name;  ///< In labels, JSON and the state file.
  Unit unit = Unit::count;
  std::string_view one;    ///< "thread", after the number 1. Not needed for bytes.
  std::string_view many;   ///< "threads", after other numbers and after "is leaking".
  std::string_view title;  ///< Of its chart.

  /// How much the target holds; nothing if this pass did not read that.
  std::optional<std::uint64_t> (*read)(const TargetSample&) = nullptr;
  std::vector<Bound> bounds;  ///< The sample's rooms that its growth uses up.

  /// Less growth than this is never a leak.
  double (*least_growth)(const LeakSettings&) = nullptr;

  bool always_exported = false;  ///< Otherwise it has series only while it is suspect or leaking.

  /// Where to look for the cause of a leak. Where it is null or gives nothing, the advice is to take a profile.
  std::string_view (*advice)(const TargetSample&, std::optional<MemoryType> growing_type) = nullptr;
  std::string_view culprit;  ///< Completes "the code that ...", for a resource that profiles explain.

  /// Growth of another resource that stays within such a cost is put down to a leak of this one.
  std::vector<ResourceCost> costs;
};

/// Stands for a row, whose fields `->` reaches. Resources sort in the table's order, memory first.
class Resource {
 public:
  static const Resource memory, threads, processes, heap, descriptors, mappings, mounts, huge_pages;
  static const Resource kernel_memory, dying_cgroups;  ///< The node's alone. It has mounts too.

  /// Adds a row to the table. Not once other threads run.
  static Resource define(ResourceRow row);

  static std::span<const Resource> all();
  static std::optional<Resource> named(std::string_view name);

  /// Memory.
  constexpr Resource() = default;

  const ResourceRow* operator->() const;
  bool operator==(const Resource&) const = default;
  std::strong_ordering operator<=>(const Resource&) const = default;

 private:
  std::uint8_t row_ = 0;
};

inline std::string_view name_of(Resource resource) { return resource->name; }

template <typename T>
using ByResource = std::map<Resource, T>;

/// Of the sample's rooms that `resource` uses up, the one with the least left.
std::optional<Room> nearest_room(const TargetSample& sample, Resource resource);

}  // namespace memscout
