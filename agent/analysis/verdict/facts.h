#pragma once

// All that is known of one target in one pass, on the detector's clock. Facts are plain data: none is a conclusion of
// this pass, and what an earlier pass concluded is among them like any reading.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "memscout/profile.h"
#include "memscout/sample.h"
#include "memscout/verdict.h"

namespace memscout::analysis {

/// What the last pass settled on one resource.
struct LastWord {
  State state = State::learning;
  Time since{};
  bool was_excused = false;  ///< Its growth was put down to parts that have a ceiling.
  Shape shape = Shape::unknown;

  static void fields(auto& codec, auto& self) {
    codec(1, self.state);
    codec(2, self.since);
    codec(3, self.was_excused);
    codec(4, self.shape);
  }
};

/// Which parts of a target's memory its growth has gone to. Rates are those of the later half of the growth, since at a
/// start everything grows.
struct GrowthByPart {
  bool is_too_brief = false;  ///< The parts have not been followed for long enough to tell. Nothing else is set.
  ByPart<double> per_second;
  double alive_per_second = 0;  ///< Of what is alive in all of a runtime's pools.
  Accounts to_ceiling;          ///< How much each may still gain. Not known for a runtime's.

  // The rest is what no ceiling excuses: the parts that have none, and any rise of a ceiling itself.
  double rest_per_second = 0;
  double rest_gained = 0;  ///< Over all of the growth.
  DetectorVerdict rest;    ///< The detector's verdict on that series alone.

  /// How much more of its heaps may be resident than the runtime can vouch for. That much of the rest may be heap.
  Bytes heap_uncertainty = 0;
  double uncertainty_per_second = 0;
};

/// The tmpfs that has grown along with a target's shared memory.
struct GrowingTmpfs {
  TmpfsUse use;
  double per_second = 0;  ///< 0 if it has stopped since.
};

/// A target whose memory grew in the last pass, and so takes room from those that share a bound with it.
struct Rival {
  std::string cgroup;
  State state = State::suspect;
  double per_second = 0;
  Seconds left_alone{};  ///< Its own time left, if nothing else grew.
};

/// What else was filling the node in the last pass.
struct Rivals {
  std::vector<Rival> targets;    ///< In the order in which they would run out alone.
  double kernel_per_second = 0;  ///< A leak of the node's own kernel memory.
};

/// What the agent knows of a target apart from its samples.
struct Evidence {
  const Profile* profile = nullptr;
  ByResource<Time> at_limit_since;  ///< The resources of which it has used up all that it may have.
};

struct Facts {
  Time now{};
  const TargetSample& sample;
  DetectorVerdicts curves;  ///< What the detector makes of each resource's series by itself.
  ByResource<LastWord> last_words;
  std::optional<GrowthByPart> parts;  ///< Only while memory rises, in a target with a part that has a ceiling.
  std::optional<GrowingTmpfs> tmpfs;
  std::optional<GrowingProcess> process;
  bool pool_is_starting = false;         ///< Its workers are what grows, and some of them have only just begun.
  double held_gained_with_mappings = 0;  ///< Over the time that its mappings have grown.
  Evidence evidence;
  const Rivals* rivals = nullptr;

  [[nodiscard]] LastWord last_word(Resource resource) const {
    const auto found = last_words.find(resource);
    return found == last_words.end() ? LastWord() : found->second;
  }
};

}  // namespace memscout::analysis
