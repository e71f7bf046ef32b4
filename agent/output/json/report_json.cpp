#include <optional>
#include <stdexcept>
#include <string>

#include "agent/output/json/model_json.h"

namespace memscout::output {

void describe(Fields& fields, OomVictim& victim) {
  fields("pid", victim.pid);
  fields("command", victim.command);
  fields("anon_bytes", victim.anon);
  fields("shmem_bytes", victim.shmem);
  fields("file_bytes", victim.file);
  fields.unless_empty("page_table_bytes", victim.page_tables);
}

void describe(Fields& fields, KillAccounts& accounts) {
  fields("anon_bytes", accounts.anon);
  fields("shared_bytes", accounts.shared);
  fields("kernel_bytes", accounts.kernel);
  fields("neighbours_bytes", accounts.neighbours);
  fields("unseen_bytes", accounts.unseen);
}

void describe(Fields& fields, Accounts& accounts) {
  for (const auto part : kAllParts) fields.unless_empty(name_of(part), accounts[part]);
}

void describe(Fields& fields, LimitChange& change) {
  fields("time", change.time);
  fields("from_bytes", change.from);
  fields("to_bytes", change.to);
  fields("was_growing", change.was_growing);
}

void describe(Fields& fields, Ending& ending) {
  fields("time", ending.time);
  fields("exit_code", ending.exit_code);
  fields("signal", ending.signal);
}

void describe(Fields& fields, BlindSpot& spot) {
  fields("what", spot.what);
  fields("why", spot.why);
  fields.unless_empty("remedy", spot.remedy);
}

void describe(Fields& fields, ProbeStatus& probe) {
  fields.derived("up", !probe.problem);
  fields("problem", probe.problem);
  fields("duty", probe.duty);
}

namespace {

/// Without its target's names and its profile.
void describe_death(Fields& fields, PostMortem& post_mortem) {
  auto& kill = post_mortem.kill;
  fields("time", kill.time);
  fields("unwatched_since", kill.unwatched_since);
  fields("kills", post_mortem.kills);
  fields("bound", kill.bound);
  if (!kill.bound) fields.derived("bound", "unknown");
  fields("victim", kill.victim);
  fields("limit_bytes", kill.limit);
  fields.unless_empty("numa_nodes", kill.numa_nodes);
  fields.unless_empty("caused_by", kill.caused_by);
  fields("memory", post_mortem.memory);
  fields.unless_empty("verdicts", post_mortem.verdicts);
  if (!fields.reading() || fields.has("oom_killed")) fields("oom_killed", post_mortem.oom_killed);
  fields("ending", post_mortem.ending);
  fields.unless_empty("ran_out", post_mortem.ran_out);
  fields("last_oom_kill_time", post_mortem.last_oom_kill);
  fields.unless_empty("oom_kill_times", post_mortem.oom_kill_times);
  fields.unless_empty("piles", post_mortem.piles);
  fields.unless_empty("findings", post_mortem.findings);
  fields("accounts", post_mortem.accounts);
  fields("tmpfs", post_mortem.tmpfs);

  // The verdict on memory also stands alone, and older documents have no other.
  const auto* known = verdict_on(post_mortem.verdicts, Resource::memory);
  auto on_memory = known != nullptr ? std::optional(*known) : std::nullopt;
  fields("verdict", on_memory);
  if (fields.reading() && on_memory) post_mortem.verdicts[Resource::memory] = *on_memory;
}

void describe_verdicts(Fields& fields, TargetVerdicts& verdicts) {
  fields.unless_empty("verdicts", verdicts);
  if (fields.reading() && fields.has("resource")) {
    // Without its worst verdict, a target would pass for healthier than it is.
    std::string worst;
    fields("resource", worst);
    const auto resource = Resource::named(worst);
    if (!resource || !verdicts.contains(*resource) || !verdicts.contains(Resource::memory)) {
      throw std::runtime_error("this version cannot show a verdict on " + worst);
    }
  }
  if (verdicts.empty()) return;
  const auto [resource, verdict] = worst_verdict(verdicts);
  fields.derived("resource", resource);
  fields.derived("state", verdict->state);
  fields.derived("shape", verdict->shape);
}

}  // namespace

void describe(Fields& fields, PostMortem& post_mortem) {
  describe(fields, post_mortem.kill.target);
  describe_death(fields, post_mortem);
  fields("profile", post_mortem.profile);
}

void describe(Fields& fields, TargetReport& target) {
  describe(fields, target.sample);
  fields("gone", target.gone);
  describe_verdicts(fields, target.verdicts);
  fields("cause", target.cause);
  fields("profile_wait_seconds", target.profile_wait);
  fields.unless_empty("part_bytes", target.parts);
  fields("limit_change", target.limit_change);
  fields.unless_empty("piles", target.piles);
  fields("findings", target.findings);
  fields.unless_empty("blind_spots", target.blind_spots);
  fields.unless_empty("endings", target.endings);
  if (!target.gone) fields("numa", target.numa);
  if (fields.reading() && fields.has("post_mortem"))
    target.post_mortem = PostMortem{.kill = {.target = target.sample.identity}};
  if (target.post_mortem) {
    auto death = fields.member("post_mortem");
    describe_death(death, *target.post_mortem);
  }
}

void describe(Fields& fields, Report& report) {
  fields("node", report.node);
  fields("time", report.time);
  fields("speedup", report.speedup);
  if (!fields.reading() || fields.has("node_itself")) fields("node_itself", report.node_itself);
  fields("targets", report.targets);
  fields("targets_left_out", report.targets_left_out);
  fields.member("probes").keyed(report.probes, &ProbeStatus::name);
}

}  // namespace memscout::output
