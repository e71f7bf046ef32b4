#include "agent/daemon/agent_state.h"

#include <algorithm>

#include "agent/history/codec.h"
#include "agent/output/json/model_json.h"

namespace memscout::daemon {
namespace {

/// Post-mortems, findings and endings are stored as the JSON that the API gives for each, so the two cannot drift
/// apart.
using Documents = std::vector<std::string>;

template <typename T>
Documents documents_of(const std::vector<T>& values) {
  Documents documents;
  documents.reserve(values.size());
  for (const auto& value : values) documents.push_back(output::write_json(value));
  return documents;
}

/// Leaves out those that it cannot read, such as a later version's kind of finding. They are not worth the history that
/// would be set aside with them.
template <typename T>
std::vector<T> readable_among(const Documents& documents) {
  std::vector<T> values;
  for (const auto& text : documents) {
    if (auto value = output::read_json<T>(text)) values.push_back(std::move(*value));
  }
  return values;
}

/// A chart, column by column.
struct StoredChart {
  std::vector<double> times, floors, peaks;

  static StoredChart of(const Chart& chart) {
    StoredChart stored;
    for (const auto& point : chart) {
      stored.times.push_back(point.time.time_since_epoch().count());
      stored.floors.push_back(point.floor);
      stored.peaks.push_back(point.peak);
    }
    return stored;
  }

  Chart operator()() const {
    Chart chart(std::min({times.size(), floors.size(), peaks.size()}));
    for (std::size_t at = 0; at < chart.size(); ++at) chart[at] = {WallTime(Seconds(times[at])), floors[at], peaks[at]};
    return chart;
  }

  static void fields(auto& codec, auto& self) {
    codec(1, self.times);
    codec(2, self.floors);
    codec(3, self.peaks);
  }
};

struct StandingStates {
  std::map<std::string, ByResource<State>> targets;
  ByResource<State> node;
  WallTime time{};
  std::map<std::string, Documents> findings;
  std::map<std::string, ByResource<StoredChart>> charts;  ///< Of memory and of what was suspect, in dead targets.
  std::map<std::string, std::string> placements;          ///< Only those with a finding.
  std::map<std::string, std::string> causes;
  std::map<std::string, std::string> profiles;  ///< Those that the causes are from.

  static void fields(auto& codec, auto& self) {
    codec(1, self.targets);
    codec(2, self.node);
    codec(3, self.time);
    codec(4, self.findings);
    codec(5, self.charts);
    codec(6, self.placements);
    codec(7, self.causes);
    codec(8, self.profiles);
  }
};

StandingStates states_in(const Report& report) {
  StandingStates states{.time = report.time};
  for (const auto& target : report.targets) {
    const auto& name = target.sample.identity.name;
    for (const auto& [resource, verdict] : target.verdicts) states.targets[name][resource] = verdict.state;
    if (!target.findings.empty()) states.findings[name] = documents_of(target.findings);
    if (!target.numa.reasons().empty()) states.placements[name] = output::write_json(target.numa);
    if (target.cause) {
      states.causes[name] = output::write_json(*target.cause);
      states.profiles[name] = output::write_json(*target.profile);
    }
    if (!target.gone || !target.post_mortem) continue;
    for (const auto& [resource, chart] : target.charts) {
      if (resource == Resource::memory || is_suspected(target.post_mortem->verdicts, resource))
        states.charts[name][resource] = StoredChart::of(chart());
    }
  }
  for (const auto& [resource, verdict] : report.node_itself.verdicts) states.node[resource] = verdict.state;
  return states;
}

/// Its targets count as gone, since nothing is known of their present instances.
Report report_with(const StandingStates& states) {
  Report report{.time = states.time};
  std::map<std::string, TargetReport> targets;
  for (const auto& [name, by_resource] : states.targets) {
    for (const auto& [resource, state] : by_resource) targets[name].verdicts[resource].state = state;
    if (states.findings.contains(name)) targets[name].findings = readable_among<Finding>(states.findings.at(name));
  }
  for (const auto& [name, text] : states.placements)
    targets[name].numa = output::read_json<TargetNuma>(text).value_or(TargetNuma());
  for (const auto& [name, text] : states.profiles) {
    auto profile = output::read_json<Profile>(text);
    auto cause = output::read_json<Cause>(states.causes.contains(name) ? states.causes.at(name) : "");
    if (!profile || !cause) continue;
    targets[name].profile = std::make_shared<const Profile>(std::move(*profile));
    targets[name].cause = std::move(*cause);
  }
  for (const auto& [name, by_resource] : states.charts) {
    for (const auto& [resource, chart] : by_resource) targets[name].charts[resource] = chart;
  }
  for (auto& [name, target] : targets) {
    target.sample.identity.name = name;
    target.gone = true;
    report.targets.push_back(std::move(target));
  }
  for (const auto& [resource, state] : states.node) report.node_itself.verdicts[resource].state = state;
  return report;
}

struct StoredCounter {
  KillCounter counter;
  std::string target;  ///< Its names as JSON, which lacks the next.
  std::string pod_uid;

  static void fields(auto& codec, auto& self) {
    codec(1, self.counter.id);
    codec(2, self.counter.victims);
    codec(3, self.counter.whole_group);
    codec(4, self.target);
    codec(5, self.pod_uid);
  }
};

/// Only what the earlier of two readings is needed for.
struct StoredCounters {
  WallTime time{};
  std::map<std::string, StoredCounter> by_path;

  static StoredCounters of(const KillCounters& counters) {
    StoredCounters stored{.time = counters.time};
    for (const auto& [path, counter] : counters.by_path) {
      const auto& target = counter.target;
      stored.by_path[path] = {counter, target ? output::write_json(*target) : "", target ? target->pod_uid : ""};
    }
    return stored;
  }

  [[nodiscard]] KillCounters restored() const {
    KillCounters counters{.time = time};
    for (const auto& [path, stored] : by_path) {
      auto& counter = counters.by_path[path] = stored.counter;
      auto target = output::read_json<TargetIdentity>(stored.target);
      if (!target) continue;
      target->id = counter.id;
      target->pod_uid = stored.pod_uid;
      counter.target = std::move(*target);
    }
    return counters;
  }

  static void fields(auto& codec, auto& self) {
    codec(1, self.time);
    codec(2, self.by_path);
  }
};

/// As stored.
struct AgentSection {
  Time time{};
  WallTime wall{};
  Documents post_mortems;
  std::optional<StandingStates> standing;
  std::map<std::string, Documents> endings;
  std::optional<StoredCounters> known_kills;

  static void fields(auto& codec, auto& self) {
    codec(1, self.time);
    codec(2, self.wall);
    codec(3, self.post_mortems);
    codec(4, self.standing);
    codec(5, self.endings);
    codec(6, self.known_kills);
  }
};

}  // namespace

std::string encode_agent_state(const AgentState& state) {
  AgentSection section{state.saved.time, state.saved.wall, documents_of(state.post_mortems)};
  if (state.standing) section.standing = states_in(*state.standing);
  for (const auto& [target, endings] : state.endings) section.endings[target] = documents_of(endings);
  if (state.known_kills) section.known_kills = StoredCounters::of(*state.known_kills);
  return history::encode(section);
}

Result<AgentState> decode_agent_state(std::string_view bytes) {
  AgentSection section;
  if (!history::decode(bytes, section)) return fail("its agent section is damaged");
  AgentState state{.saved = {section.time, section.wall}};
  for (const auto& text : section.post_mortems) {
    auto post_mortem = output::read_json<PostMortem>(text);
    if (!post_mortem) return fail("its agent section is malformed ({})", post_mortem.error().message);
    state.post_mortems.push_back(std::move(*post_mortem));
  }
  if (section.standing) state.standing = std::make_shared<Report>(report_with(*section.standing));
  for (const auto& [target, endings] : section.endings) state.endings[target] = readable_among<Ending>(endings);
  if (section.known_kills) state.known_kills = section.known_kills->restored();
  return state;
}

}  // namespace memscout::daemon
