#pragma once

// One row for each runtime or allocator: how it is known, what can be read of its heap, and what to tell its user.
// Nothing else in the agent knows any of them by name.

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "agent/runtimes/core/gauge.h"
#include "agent/runtimes/core/malloc/malloc.h"
#include "agent/runtimes/core/reader.h"

namespace memscout::runtimes {

enum class HeapKind {
  managed,  ///< A runtime's own heap of objects.
  native,   ///< malloc's.
};

struct Runtime {
  std::string_view name;  ///< As in "its Java heap".
  HeapKind kind = HeapKind::managed;

  // A runtime that allocates on its programs' behalf is known by its files. Its frames are never to blame.
  std::vector<std::string_view> programs;   ///< Names of its executables, without their version.
  std::vector<std::string_view> libraries;  ///< How the names of its core libraries begin.
  std::vector<std::string_view> functions;  ///< How its functions' names begin, in a program of another name.
  std::string_view next_step;               ///< Its own way to see into its heap. Backquotes mark code.
  std::string_view pool_setting;            ///< A sentence on what sizes its own threads, likewise.
  std::string_view retention_setting;       ///< One on what makes its collector keep the pages that it has freed.
  std::string_view trim_setting;            ///< For a malloc: what makes it give those back.

  // For a gauge it is known by what anyone may read: the name of a thread, or the signals that it catches.
  bool (*is_own_thread)(std::string_view name) = nullptr;
  bool (*is_own_signal_mask)(std::uint64_t caught) = nullptr;
  std::unique_ptr<HeapGauge> (*make_gauge)() = nullptr;
  std::map<Bound, std::string_view> limit_flags;  ///< What sets the limit of each pool.

  /// Null if the process has no such heap, which must be cheap to find out. An error, which reads on from "because",
  /// if it has one that cannot be read; it is tried again later. A process may have several heaps.
  Result<std::unique_ptr<HeapReader>> (*open_reader)(Memory& memory) = nullptr;
  std::unique_ptr<Malloc> (*find_malloc)(Memory& memory) = nullptr;  ///< For a malloc. Null if the process has none.
  bool has_sampled_allocator = false;                                ///< Breakpoints can follow its allocations.
};

std::span<const Runtime> all_runtimes();
/// Adds a row. It must come before any heap is watched.
void define_runtime(Runtime row);
/// Null if there is no such row.
const Runtime* runtime_named(std::string_view name);

/// The one that serves most of a process; null if that cannot be read.
std::unique_ptr<Malloc> malloc_of(Memory& memory);

/// The one that has any of these files; null for a native program.
const Runtime* runtime_with_files(std::span<const std::string> paths);

}  // namespace memscout::runtimes
