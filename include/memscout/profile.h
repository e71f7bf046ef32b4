#pragma once

// What holds a target's growth. Every name in a Profile is already `printable`.

#include <fmt/core.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "memscout/resource.h"
#include "memscout/sample.h"

namespace memscout {

struct ProfileSettings {
  bool enabled = true;           ///< Gather evidence on suspects, as far as the agent's privileges allow.
  std::size_t max_targets = 16;  ///< Profiled at once; the rest wait their turn.
  Seconds turn{10 * 60};         ///< How long a target without an answer keeps its place while others wait.
  double census_cpu = 0.02;      ///< The share of one CPU that all profiling together may take.
  /// The share of its CPU time that a profile may cost a suspect. Any other process may lose twice as much.
  double slowdown = 0.01;
  Seconds longest_pause{0.001};  ///< How long a burst of breakpoint hits may hold up a thread.
  bool breakpoints = true;       ///< Sample native and Go allocations with hardware breakpoints.
  bool uprobes = false;          ///< Also probe malloc and free.
  Seconds uprobe_duration{60};   ///< The longest that malloc probes stay attached in one turn.
  double uprobe_slowdown = 0.1;  ///< They are detached once they cost a process more than this share of one CPU.
};

/// A target to profile.
struct Suspect {
  std::string name;
  std::vector<CgroupId> cgroup_ids;         ///< Its own and its children's.
  std::vector<std::string> cgroup_folders;  ///< Absolute paths of the same cgroups, for cgroup.procs.
  std::set<Resource> resources;             ///< What is suspected of leaking.
  bool bursts = false;           ///< It has been killed from a level floor, and its next burst is to be caught.
  bool storms = false;           ///< The code behind its `fault_storm` is to be named.
  bool churns = false;           ///< The same for its `thread_churn`.
  bool wants_placement = false;  ///< Its large mapped files are to be found among the NUMA nodes.

  /// How its memory or heap grows, in real time. Evidence is weighed against it.
  struct Growth {
    double per_second = 0;
    Seconds observed{};
    bool is_even = true;       ///< Otherwise much comes and goes beside it, as in peaks of traffic.
    bool is_anonymous = true;  ///< It is not in shared or kernel memory.
  };
  std::optional<Growth> growth;
  bool is_cleared = false;  ///< Its suspicion has ended a short while ago, and may return.
  // The profiler sets these.
  unsigned rank = 0;  ///< The lower, the more urgent.
  bool is_answered = false;

  [[nodiscard]] bool grows() const { return !resources.empty() || bursts; }
  /// Then it gets one census now and then.
  [[nodiscard]] bool only_near_a_bound() const { return !grows() && !storms && !churns; }
};

/// Describes one kind of evidence. It travels with the evidence, so that no output needs a list of the kinds.
struct EvidenceKind {
  std::string name;      ///< In JSON, pprof and the API: "go_heap".
  std::string counts;    ///< What it counts, in the singular: "thread". Empty for bytes.
  std::string title;     ///< Of its flame graph.
  std::string clause;    ///< Completes "94% of ... NAME": "the growth was allocated by".
  std::string basis;     ///< Completes "This comes from ...".
  bool has_code = true;  ///< Its frames are functions. Otherwise they are names of things, such as types.

  [[nodiscard]] bool counts_bytes() const { return counts.empty(); }
};

struct Frame {
  std::string function;  ///< Demangled; empty when unknown.
  std::string file;      ///< Source file and line, where the program has them.
  int line = 0;
  std::string module;        ///< Path of the executable or library inside the container.
  std::string build_id;      ///< In hexadecimal.
  std::uint64_t offset = 0;  ///< In that file; the bare address when no file is known.
  /// The name is from a JIT's perf map. It was made at run time and may hold a path, so it stays out of alerts.
  bool generated = false;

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
  std::uint64_t held = 0;     ///< Growth that is still held: in bytes, or in what its kind counts.
  std::optional<std::uint64_t> objects;  ///< How many objects those bytes are, where that is known.
  std::vector<Bytes> levels;             ///< Of a type: its bytes at about even times over its set's `duration`.
};

/// One kind of evidence.
struct StackSet {
  EvidenceKind kind;
  Seconds duration{};             ///< The real time that it covers.
  std::vector<HeldStack> stacks;  ///< Largest first; never empty.
  std::uint64_t held = 0;         ///< The sum over all stacks, including any too small to be kept.
  std::uint64_t lost_samples = 0;
  /// Why what it names is no place to start, reading on from "because". Empty if it is one.
  std::string doubt;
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

struct TypeSize {
  std::string name;
  std::uint64_t objects = 0;
  Bytes bytes = 0;
  std::vector<Bytes> levels;  ///< Of one that grows: its bytes in each census that is kept.
};

/// The `root` of a Collection that is no variable: its `path` is the place in the code at which the threads wait.
inline constexpr std::string_view kRootOfParkedThreads = "the virtual threads parked in";

/// A large collection in a heap, and a path to it.
struct Collection {
  std::string root;  ///< "the static field".
  std::string path;  ///< "Checkout.sessions".
  std::string type;  ///< "HashMap".
  std::uint64_t entries = 0;
  std::uint64_t gained = 0;   ///< Entries, in its heap's `duration`; 0 unless it is judged to grow.
  bool holds_growth = false;  ///< Those entries keep much of the growth alive.
  Bytes gained_bytes = 0;     ///< What they keep alive.
  std::string entry;          ///< The nearest type or function of the application's in each; empty if there is none.
  /// The line that adds the entries that stay, and then its callers. Empty unless it was seen to do so.
  std::vector<Frame> added_by;
};

/// One heap of one process: its last census, and how its floors have moved. A growth is absent until there are enough
/// censuses, and 0 if it is not beyond their noise.
struct HeapSummary {
  int pid = 0;
  std::string process;
  std::string name;          ///< Of the runtime or allocator: "Java", "glibc".
  bool managed = false;      ///< A runtime's own heap, and not malloc's.
  std::string trim_setting;  ///< For a malloc: what makes it give free memory back. Backquotes mark code.
  std::uint64_t censuses = 0;
  Seconds duration{};  ///< The real time from the first of them to the last.
  std::optional<Bytes> used_bytes;
  std::optional<Bytes> live_bytes;  ///< Only from a census that counts all that is reachable, and nothing else.
  std::optional<Bytes> kept_free_bytes;
  std::optional<Bytes> limit_bytes;
  std::optional<Bytes> used_growth;
  std::optional<Bytes> kept_free_growth;
  /// The most that has piled up beyond `used_growth` between two collections. It may all be garbage.
  std::optional<Bytes> garbage_growth;
  std::optional<Bytes> lost_growth;     ///< The part of `used_growth` that nothing points to, if that is most of it.
  std::vector<TypeSize> largest_types;  ///< With any garbage.
  std::vector<Collection> holders;      ///< Those that hold the growth, then others that grow, then the largest.
};

/// Where the resident pages of a large mapped file are, whoever is charged for them.
struct MappedFile {
  std::string path;
  int pid = 0;                 ///< Of a process that maps it.
  std::map<int, Bytes> nodes;  ///< Estimated from a sample of its pages.

  [[nodiscard]] Bytes resident() const {
    Bytes sum = 0;
    for (const auto& [node, bytes] : nodes) sum += bytes;
    return sum;
  }
};

struct Profile {
  std::string target;
  WallTime started;
  Seconds duration{};                      ///< Real time.
  std::vector<StackSet> evidence;          ///< The most trusted first; each kind at most once.
  std::vector<ProcessGrowth> processes;    ///< Those that grew, most first.
  std::vector<ThreadGroup> thread_groups;  ///< Largest first; only when threads are suspected.
  std::uint64_t lost_samples = 0;          ///< Of all kinds, including those that left no stack.
  std::vector<std::string> notes;          ///< Whole sentences: what was missing, and what would add it.
  std::vector<HeapSummary> heaps;
  BusyCode busy_code;
  std::vector<MappedFile> mapped_files;  ///< Only on request, and with several NUMA nodes.
  std::string next_step;                 ///< A sentence, when memory grew and no evidence is a place to start.
  bool has_ended = false;                ///< It is no longer brought up to date.
  bool seeks_line = false;               ///< The main holder is being watched for its `added_by`. This is not stored.
};

using ProfilesByTarget = std::unordered_map<std::string, std::shared_ptr<const Profile>>;
using BusyCodeByTarget = std::map<std::string, BusyCode>;

/// Null unless the profile has a place to start.
const StackSet* leading_evidence(const Profile& profile);
/// The most trusted evidence on a leak of that resource. Null if there is none, or it is in doubt.
const StackSet* evidence_on(Resource resource, const Profile& profile);
/// The frame that is blamed for the most, over all the stacks that blame it.
const Frame& leading_frame(const StackSet& set);
/// The collection that keeps the growth alive; null if none is known.
const Collection* main_holder(const Profile& profile);
/// Whether it names a holder or a function. A type alone says what to look for, but not where.
bool has_answer(const Profile& profile);

}  // namespace memscout
