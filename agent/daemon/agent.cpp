#include "agent/daemon/agent.h"

#include <malloc.h>
#include <poll.h>

#include <algorithm>
#include <array>

#include "agent/daemon/event_log.h"

namespace memscout::daemon {
namespace {

using std::chrono::steady_clock;

/// Returns whether `stop` became readable, rather than `wake` or the time running out.
bool stopped_before(probes::SteadyTime until, int stop, int wake) {
  const auto wait =
      std::chrono::ceil<std::chrono::nanoseconds>(std::max<Seconds>(until - steady_clock::now(), Seconds::zero()));
  const timespec timeout{.tv_sec = wait.count() / std::nano::den, .tv_nsec = wait.count() % std::nano::den};
  std::array<pollfd, 2> watched{{{.fd = stop, .events = POLLIN}, {.fd = wake, .events = POLLIN}}};
  return ::ppoll(watched.data(), watched.size(), &timeout, nullptr) > 0 && watched[0].revents != 0;
}

std::set<std::string> heaps_in_doubt(const Report& report) {
  std::set<std::string> names;
  for (const auto& target : report.targets) {
    const auto* verdict = verdict_on(target.verdicts, Resource::heap);
    if (verdict != nullptr && verdict->state == State::suspect) names.insert(target.sample.identity.name);
  }
  return names;
}

}  // namespace

Agent::Agent(Config config, Result<history::StateFile> state_file, std::vector<EventSink> sinks)
    : config_(std::move(config)),
      sinks_(std::move(sinks)),
      state_file_(std::move(state_file)),
      reporter_(config_, [this](const Event& event) { hear(event); }),
      clock_(config_.speedup, restore()),
      routes_(config_.routes, steady_clock::now()) {}

std::optional<Moment> Agent::restore() {
  if (!state_file_) {
    state_problem_ = "history is not kept across restarts: " + state_file_.error().message + "; see --state.dir";
    return std::nullopt;
  }
  auto [sections, warning] = state_file_->load();
  std::optional<Moment> saved;
  if (!sections.empty()) {
    const auto restored = reporter_.restore(sections);
    if (restored) saved = *restored;
    if (!restored) warning = state_file_->set_aside(restored.error().message);
  }
  if (warning) tell(StateSetAside{*warning});
  return saved;
}

void Agent::run(host::Catalogue catalogue, int stop) {
  Collector collector(config_, std::move(catalogue));
  const auto scheduler = std::make_shared<heaps::Scheduler>(config_.profiling.census_cpu);
  profile::Profiler profiler(config_.profiling, {.procfs = config_.roots.procfs,
                                                 .cgroup_v1 = collector.catalogue().hierarchy().v1,
                                                 .speedup = config_.speedup,
                                                 .log = [this](const std::string& line) { tell(ProfilerNote{line}); },
                                                 .scheduler = scheduler});
  heaps::HeapWatch heaps(config_.roots.procfs, config_.profiling, scheduler);
  const auto interval = kPassInterval / config_.speedup;
  probes::SteadyTime next_pass = steady_clock::now();
  const auto next_wake = [&] {
    const auto routine = std::min(next_pass, collector.next_hook_switch().value_or(next_pass));
    return has_unsaved_deaths_ ? std::min(routine, next_death_save_) : routine;
  };
  while (!stopped_before(next_wake(), stop, collector.oom_descriptor())) {
    take_kills(collector);
    save_new_deaths(collector);
    collector.switch_hooks_if_due();
    if (steady_clock::now() < next_pass) continue;
    pass(collector, heaps, profiler);
    // After a pass that overran, rest a little rather than take a whole CPU to catch up.
    next_pass = std::max<probes::SteadyTime>(next_pass + interval, steady_clock::now() + interval / 4);
  }
  save(collector);
}

void Agent::take_kills(Collector& collector) {
  const auto now = clock_.now();
  for (auto& kill : collector.take_oom_kills(now.wall)) {
    reporter_.record_kill(now.time, std::move(kill));
    has_unsaved_deaths_ = true;  // also for a further victim of one kill, which makes no event
  }
}

/// The agent may be the next to be killed, so a death does not wait for the regular save.
void Agent::save_new_deaths(Collector& collector) {
  constexpr Seconds kLeastBetweenSaves{0.5};  // a node that is out of memory can kill a hundred times a second
  if (!has_unsaved_deaths_ || steady_clock::now() < next_death_save_) return;
  save(collector);
  next_death_save_ = steady_clock::now() + kLeastBetweenSaves;
  next_save_.reset();  // the next pass completes the post-mortem, with how the main process ended and its chart
}

void Agent::pass(Collector& collector, heaps::HeapWatch& heaps, profile::Profiler& profiler) {
  const auto now = clock_.now();
  if (const auto settings = config_watch_.poll()) {
    reporter_.change_settings(*settings);
    tell(SettingsReloaded{settings->workloads.size()});
  }
  auto sample = collector.pass(now, reporter_.suspects());
  const auto problem = sample ? std::string() : sample.error().message;
  if (std::exchange(pass_problem_, problem) != problem && !sample) tell(PassFailed{problem});
  if (!sample) return;
  take_kills(collector);  // a target that ended during the pass may have been killed
  reporter_.leave_out_excess(*sample);
  sample->profiles = profiler.latest();
  sample->profile_waits = profiler.waits();
  sample->busy_code = profiler.busy_code();
  heaps.exchange(sample->targets, [&](const TargetIdentity& target) {
    const auto profile = sample->profiles.find(target.name);
    return heaps::HeapWatch::Whereabouts{cgroup_folders(target, collector.catalogue()),
                                         profile != sample->profiles.end() ? profile->second : nullptr,
                                         heaps_in_doubt_.contains(target.name)};
  });

  sample->probes.push_back(heaps.status());
  if (const auto status = profiler.status()) sample->probes.push_back(*status);
  auto report = std::make_shared<Report>(reporter_.judge(now, std::move(*sample)));
  collector.add_piles(now, *report);
  profiler.update(suspects_in(now.time, *report, collector.catalogue(), suspicions_));
  heaps_in_doubt_ = heaps_in_doubt(*report);
  report->state_problem = state_problem_;
  report->config_problem = config_watch_.problem();
  report->log_lines_dropped = log_lines_dropped();
  routes_.publish(report, steady_clock::now());
  tell(PassFinished{report});
  reporter_.remember(std::move(report));
  if (now.time >= next_save_) {
    save(collector);
    next_save_ = now.time + config_.save_interval;
    // Saving, profiling and loading a BPF program each borrow more than the agent holds, and glibc would keep it.
    ::malloc_trim(0);
  }
}

void Agent::tell(const Event& event) const {
  for (const auto& sink : sinks_) sink(event);
}

void Agent::hear(const Event& event) {
  if (std::holds_alternative<Died>(event)) has_unsaved_deaths_ = true;
  tell(event);
}

void Agent::save(Collector& collector) {
  if (collector.oom_descriptor() >= 0) {
    // A kill is counted by the kernel just before it is traced, so in this order no kill in the counters is left out.
    auto counters = collector.read_kill_counters(clock_.now().wall);
    take_kills(collector);
    if (counters) reporter_.mark_kills_known(std::move(*counters));
  }
  has_unsaved_deaths_ = false;
  if (!state_file_) state_file_ = history::StateFile::open_late(config_.state_dir);
  if (!state_file_) return;
  const auto saved = state_file_->save(reporter_.serialise(clock_.now()));
  state_problem_ = saved ? std::nullopt : std::optional("history is not being saved: " + saved.error().message);
}

}  // namespace memscout::daemon
