#pragma once

// What the leak detector concludes.

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "memscout/boxed.h"
#include "memscout/names.h"
#include "memscout/resource.h"
#include "memscout/sample.h"
#include "memscout/units.h"

namespace memscout {

/// In order of severity. Only `leaking` alerts.
enum class State : std::uint8_t { learning, stable, suspect, leaking };

/// Why a target is in its state.
enum class Shape : std::uint8_t {
  unknown,       ///< Too little has been seen.
  flat,          ///< Level, or falling.
  steady,        ///< Grows evenly.
  staircase,     ///< Grows in steps.
  sawtooth,      ///< Has teeth; the state says whether the troughs rise.
  crash_loop,    ///< Grows until it is killed, again and again.
  warm_up,       ///< Grows after a start, ever more slowly.
  plateau,       ///< Grew, then stopped.
  cache,         ///< What grows is reclaimable.
  cyclic,        ///< Rises and falls back.
  fixed,         ///< Leaked before its last restart, and now grows far more slowly or not at all.
  heap_filling,  ///< What grows is a runtime's heap, which has a maximum, and not what is alive in it.
  filling,       ///< It grows toward a known ceiling.
};

/// The types of memory that count as held.
enum class MemoryType : std::uint8_t { anon, shmem, kernel, swap };

constexpr auto names_of(State /*any*/) {
  return std::to_array<std::string_view>({"learning", "stable", "suspect", "leaking"});
}
constexpr auto names_of(Shape /*any*/) {
  return std::to_array<std::string_view>({"unknown", "flat", "steady", "staircase", "sawtooth", "crash_loop", "warm_up",
                                          "plateau", "cache", "cyclic", "fixed", "heap_filling", "filling"});
}
constexpr auto names_of(MemoryType /*any*/) {
  return std::to_array<std::string_view>({"anon", "shmem", "kernel", "swap"});
}

/// How fast the floor rises, in the resource's unit.
struct Growth {
  double per_second = 0;
  double low_per_second = 0;  ///< With the next, the range that the rate is likely to lie in.
  double high_per_second = 0;
  Seconds observed{};   ///< How long the growth has been seen for.
  bool paused = false;  ///< It has stopped for now, so there is no forecast.
};

/// The rhythm of a staircase.
struct Steps {
  Seconds period{};
  double size = 0;
};

/// When the peaks meet the nearest bound, counted from the last sample.
struct Exhaustion {
  Bound bound = Bound::node;
  Seconds left{};
};

/// The part of a runtime's memory that a verdict on `heap` is about.
struct HeapLevel {
  std::string runtime;  ///< "Java".
  Bound pool = Bound::heap;
  Bytes level = 0;
  std::optional<Bytes> limit;
  bool may_be_garbage = false;  ///< Nothing has shown yet that the growth is alive.
  std::string limit_flag;       ///< What sets `limit`: "-Xmx".
};

/// Growth that ends by itself, at a size that is known.
struct Filling {
  Part part = Part::shared_mappings;
  std::string setting;  ///< Of a server's cap.
  double per_second = 0;
  Bytes ceiling = 0;  ///< About all that the target will hold by then.
};

/// The processes of one name that hold most of the growth, in a target that has others too.
struct GrowingProcess {
  std::string command;
  int pid = 0;  ///< Of the one that has grown most.
  std::uint32_t count = 1;
};

/// Why growth that the detector takes for a leak is only `suspect`.
enum class Doubt : std::uint8_t {
  garbage,           ///< Censuses find objects that no collection has reached, and nothing alive that grows.
  may_be_heap,       ///< It may be a runtime's heap, which does not say exactly which of its pages it has touched.
  workers_starting,  ///< Its pool of workers is still starting, so none is old enough to have been recycled.
};

constexpr auto names_of(Doubt /*any*/) {
  return std::to_array<std::string_view>({"garbage", "may_be_heap", "workers_starting"});
}

/// Its durations and rates are on the same clock as `TimePoint`.
template <typename TimePoint>
struct BasicVerdict {
  State state = State::learning;
  Shape shape = Shape::unknown;
  TimePoint since{};  ///< When `state` was entered.
  std::optional<HeapLevel> heap;
  std::optional<Growth> growth;                   ///< Only while `suspect` or `leaking`; a crash loop may lack it.
  std::optional<Steps> steps;                     ///< For a regular `staircase`.
  std::optional<Exhaustion> exhaustion;           ///< Needs `growth` and a bound.
  std::optional<MemoryType> growing_type;         ///< The type that has grown most; needs samples by type.
  std::optional<double> earlier_leak_per_second;  ///< Of the leak before the last restart: `fixed`, or back again.
  std::optional<double> plateau_rise;             ///< For `plateau`: what is kept above the earlier level.
  std::uint32_t restarts = 0;                     ///< Container restarts and pod replacements seen.
  std::uint32_t recent_kills = 0;                 ///< For `crash_loop`: the kills that make the loop.
  std::uint32_t burst_kills = 0;                  ///< OOM kills in a row that came from a level floor.
  std::optional<double> drift_per_second;         ///< For `stable`: a rise that is too slow so far.
  std::optional<Resource> explained_by;           ///< The resource whose leak accounts for this one's growth.
  std::optional<double> expected_size;  ///< Of its settings, while it holds less and so is not judged by growth.
  std::optional<Part> growing_part;     ///< Finer than `growing_type`, where the target's memory could be divided.
  std::optional<Doubt> doubt;
  Boxed<Filling> filling;         ///< For `filling`.
  Boxed<GrowingProcess> process;  ///< Only while `suspect` or `leaking`, like the next.
  Boxed<TmpfsUse> tmpfs;          ///< The one that grows with it.
};

/// As the detector makes it, on its own clock. A Moment turns it into a Verdict.
using DetectorVerdict = BasicVerdict<Time>;

/// As people read it: in Unix time and real seconds, whatever the speedup.
using Verdict = BasicVerdict<WallTime>;

/// One for memory, and one for each other resource that has been read. None if the target is not judged.
using DetectorVerdicts = ByResource<DetectorVerdict>;
using TargetVerdicts = ByResource<Verdict>;

/// A target's memory limit was raised, lowered, set or lifted, in place or by a redeploy.
template <typename TimePoint>
struct BasicLimitChange {
  TimePoint time{};
  std::optional<Bytes> from;
  std::optional<Bytes> to;
  bool was_growing = false;  ///< Its memory was suspect or leaking then.

  [[nodiscard]] bool lowered() const { return to && (!from || *to < *from); }
  /// Then kills that follow without any growth are the new limit's doing.
  [[nodiscard]] bool squeezed_a_level_target() const { return lowered() && !was_growing; }
};
using LimitChange = BasicLimitChange<WallTime>;

/// The least and the most that was held in a stretch of time that begins at `time`.
struct ChartPoint {
  WallTime time{};
  double floor = 0;
  double peak = 0;
};

/// Oldest first. Older points stand for longer stretches, and a gap in the samples is a gap in the points.
using Chart = std::vector<ChartPoint>;

/// Makes a chart when someone asks for it. It shares what it draws on, which never changes, so any thread may call it.
using LazyChart = std::function<Chart()>;

struct WorkloadSettings;

/// The detector's thresholds; docs/detector.md explains each.
struct LeakSettings {
  Bytes min_growth_bytes = 8 * kMiB;    ///< Memory must have grown by this much to be a leak.
  std::uint64_t min_growth_tasks = 50;  ///< Likewise threads and processes.
  double min_growth_ratio = 0.08;       ///< And by this part of its level; short evidence needs a multiple of it.
  Seconds warm_up{26 * 60};             ///< Growth that began with a start is only `suspect` for this long.
  std::uint32_t crash_loop_kills = 3;   ///< This many OOM kills in a row are a leak.
  Bytes expected_size = 0;              ///< Growth below this is no leak.
  std::vector<std::string> ignore;      ///< Shell patterns; a target whose name or workload matches is not judged.
  std::vector<WorkloadSettings> workloads;

  /// Those of the first entry in `workloads` that matches either name, or else these.
  [[nodiscard]] const LeakSettings& for_target(const std::string& name, const std::string& workload) const;
  [[nodiscard]] bool ignores(const std::string& name, const std::string& workload) const;
};

struct WorkloadSettings {
  std::string match;      ///< A shell pattern.
  LeakSettings settings;  ///< Whole: what the user left out is filled in from the general ones.
};

}  // namespace memscout
