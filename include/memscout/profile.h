#pragma once

// Which code holds a target's growth. Every name in a Profile is already `printable`.

#include <fmt/core.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "memscout/sample.h"

namespace memscout {

struct ProfileSettings {
  bool enabled = true;           ///< Gather evidence on suspects, as far as the agent's privileges allow.
  std::size_t max_targets = 8;   ///< Profiled at once; the rest wait their turn.
  Seconds turn{30 * 60};         ///< How long a target keeps its place while others wait.
  bool uprobes = false;          ///< Also probe malloc and free.
  Seconds uprobe_duration{60};   ///< The longest that malloc probes stay attached in one turn.
  double uprobe_slowdown = 0.1;  ///< They are detached once they cost a process more than this share of one CPU.
};

/// A target to profile.
struct Suspect {
  std::string name;
  std::vector<CgroupId> cgroup_ids;         ///< Its own and its children's.
  std::vector<std::string> cgroup_folders;  ///< Absolute paths of the same cgroups, for cgroup.procs.
  bool memory = true;                       ///< What is suspected.
  bool threads = false;
};

enum class Evidence {
  go_heap,      ///< The Go runtime's own heap profile: bytes, by the stack that allocated them.
  allocations,  ///< malloc probes: bytes not yet freed, by the stack that allocated them.
  faults,       ///< Bytes of pages that are still held, by the stack that first touched them.
  threads,      ///< Threads still alive, by the stack that created them.
  goroutines,   ///< Goroutines, by their function and the one that started them.
};
constexpr auto names_of(Evidence /*any*/) {
  return std::to_array<std::string_view>({"go_heap", "allocations", "faults", "threads", "goroutines"});
}

constexpr bool counts_bytes(Evidence kind) { return kind != Evidence::threads && kind != Evidence::goroutines; }

struct Frame {
  std::string function;  ///< Demangled; empty when unknown.
  std::string file;      ///< Source file and line, where the program has them.
  int line = 0;
  std::string module;        ///< Path of the executable or library inside the container.
  std::string build_id;      ///< In hexadecimal.
  std::uint64_t offset = 0;  ///< In that file; the bare address when no file is known.

  /// The function, or else what finds it later: "libfoo.so+0x1a2b (build id 3f9c…)".
  [[nodiscard]] std::string label() const {
    if (!function.empty()) return function;
    if (module.empty()) return fmt::format("{:#x}", offset);
    const auto place = fmt::format("{}+{:#x}", module.substr(module.rfind('/') + 1), offset);
    return build_id.empty() ? place : fmt::format("{} (build id {})", place, build_id);
  }
};

struct HeldStack {
  std::string process;        ///< The command's name.
  std::vector<Frame> frames;  ///< Innermost first; never empty.
  std::size_t blamed = 0;     ///< The frame to name: the innermost outside allocators and standard libraries.
  std::uint64_t held = 0;     ///< Growth that is still held: bytes, threads or goroutines.
};

/// One kind of evidence.
struct StackSet {
  Evidence kind = Evidence::faults;
  Seconds duration{};             ///< The real time that it covers.
  std::vector<HeldStack> stacks;  ///< Largest first; never empty.
  std::uint64_t held = 0;         ///< The sum over all stacks, including any too small to be kept.
  std::uint64_t lost_samples = 0;
};

enum class MappingKind { heap, anonymous, thread_stacks, shared_memory, file_copy };
constexpr auto names_of(MappingKind /*any*/) {
  return std::to_array<std::string_view>({"heap", "anonymous", "thread_stacks", "shared_memory", "file_copy"});
}

struct MappingGrowth {
  MappingKind kind = MappingKind::anonymous;
  std::string path;  ///< Of the tmpfs file, memfd or privately mapped file; else empty.
  Bytes growth = 0;
};

struct ProcessGrowth {
  int pid = 0;
  std::string command;
  std::int64_t growth_bytes = 0;  ///< Of its anonymous, shared and swapped memory, by the kernel's count.
  std::int64_t growth_threads = 0;
  std::vector<MappingGrowth> mappings;  ///< Largest first; estimated from the sampled faults.
};

/// Live threads of one process whose names differ only in their numbers.
struct ThreadGroup {
  std::string process;
  std::string name;  ///< "worker-N".
  std::string
      created_by;  ///< The blamed frame of the stack that created them; empty for those born before the profile.
  std::uint64_t threads = 0;
  std::optional<Seconds> idle;  ///< The median of the real time since each was last seen to run.
};

struct Profile {
  std::string target;
  WallTime started;
  Seconds duration{};                      ///< Real time.
  std::vector<StackSet> evidence;          ///< The most telling first; each kind at most once.
  std::vector<ProcessGrowth> processes;    ///< Those that grew, most first.
  std::vector<ThreadGroup> thread_groups;  ///< Largest first; only when threads are suspected.
  std::uint64_t lost_samples = 0;          ///< Of all kinds, including those that left no stack.
  std::vector<std::string> notes;          ///< Whole sentences: what was missing, and what would add it.
};

}  // namespace memscout
