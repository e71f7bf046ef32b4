#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "agent/heaps/growth/holder_history.h"
#include "agent/heaps/growth/rise.h"
#include "agent/runtimes/core/census.h"
#include "agent/runtimes/core/insertion_reader.h"
#include "memscout/profile.h"

namespace memscout::heaps {

/// A collection holds the growth if its new entries keep alive this share of it. A heap that expands takes several
/// times its live objects, so no more can be asked.
inline constexpr double kLeastShareHeld = 0.2;

/// Printable, and of a bounded length.
std::string name_from_heap(std::string_view name);

/// The collection that holds a heap's growth, for those who would watch it.
struct WatchableHolder {
  std::string path;
  Address address = 0;
  std::shared_ptr<runtimes::InsertionReader> reader;  ///< Null if there is none, or it cannot be watched.
};

/// What one heap's censuses add up to. Every name in it is `printable`.
struct HeapFindings {
  HeapSummary summary;
  std::vector<TypeSize> growing;  ///< By how much each type's floor rose, most first.
  std::vector<std::string> notes;
  WatchableHolder holder;
};

/// The censuses of one heap, in bounded memory: its largest types and collections, at a few dozen even times.
class CensusHistory {
 public:
  /// `time` is on any clock that does not go back.
  void add(Seconds time, runtimes::Census census);
  /// Without the names of the process and the heap. `expected_per_second` is the growth that is to be explained.
  [[nodiscard]] HeapFindings judge(std::optional<double> expected_per_second = {}) const;

 private:
  struct Amount {
    float bytes = 0;
    float error_bytes = 0;
  };
  struct Totals {
    double time = 0;
    float cutoff_bytes = 0;  ///< Types smaller than this were not kept.
    std::optional<Bytes> used_bytes, kept_free_bytes;
  };
  struct TypeHistory {
    std::vector<Amount> amounts;  ///< One for each of `totals_`.
    double first_count = 0, first_bytes = 0, last_count = 0, last_bytes = 0;
  };
  void add_types(const std::vector<runtimes::TypeAmount>& types);
  void add_holders(double time, std::vector<runtimes::Holder> holders);
  [[nodiscard]] std::vector<TypeSize> growing_types() const;
  void add_holders_found(std::optional<double> expected_per_second, HeapFindings& found) const;
  void add_contents(const HolderHistory& holder, const HolderGain& gain, std::vector<TypeSize>& growing) const;
  [[nodiscard]] std::optional<Bytes> rise_of(std::optional<Bytes> Totals::*total) const;

  std::uint64_t taken_ = 0;
  std::optional<Bytes> most_unproven_;
  runtimes::Census last_;
  std::vector<Totals> totals_;
  std::map<std::string, TypeHistory> types_;
  std::map<std::string, HolderHistory> holders_;
};

}  // namespace memscout::heaps
