#include "agent/profile/profiler.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "agent/base/text.h"
#include "agent/profile/glances.h"
#include "agent/profile/sessions.h"
#include "agent/profile/turns.h"

namespace memscout::profile {
namespace {

constexpr std::chrono::milliseconds kEventWait{100};
constexpr Seconds kGlanceInterval{300};  // many a healthy service stays near its limit for ever

/// Reports on a large target are spaced out until they take no more than a fiftieth of one CPU.
Clock::time_point next_report_time(Seconds interval, Clock::duration cpu_time_before) {
  constexpr int kRestFactor = 50;
  return after(Clock::now(), std::max<Seconds>(interval, (thread_cpu_time() - cpu_time_before) * kRestFactor));
}

Bytes bytes_of_stacks(const Profile& profile) {
  Bytes bytes = 0;
  for (const auto& set : profile.evidence) bytes += bytes_of(set);
  return bytes;
}

}  // namespace

class Profiler::Worker {
 public:
  Worker(ProfileSettings settings, Environment environment)
      : settings_(settings),
        environment_(std::move(environment)),
        glances_(kGlanceInterval / environment_.speedup),
        thread_([this](const std::stop_token& stop) { run(stop); }) {}

  void update(std::vector<Suspect> suspects) {
    constexpr std::chrono::minutes kKeptFor{30};
    const std::lock_guard lock(mutex_);
    suspects_ = std::move(suspects);
    std::erase_if(profiles_, [&](const auto& entry) {
      return Clock::now() > entry.second.written + kKeptFor &&
             std::ranges::count(suspects_, entry.first, &Suspect::name) == 0;
    });
    if (!suspects_.empty()) wanted_.notify_one();
  }

  ProfilesByTarget latest() const {
    const std::lock_guard lock(mutex_);
    ProfilesByTarget latest;
    for (const auto& [target, kept] : profiles_) latest.emplace(target, kept.shown);
    return latest;
  }

  ProbeStatus status() const {
    constexpr Seconds kLongestRound{120};  // loading its programs can take half of that on a starved node
    const std::lock_guard lock(mutex_);
    const bool is_stuck = round_began_ && Clock::now() - *round_began_ > kLongestRound;
    return {.name = "profiler",
            .problem = is_stuck ? "its thread is stuck, so no profile is brought up to date" : failure_};
  }

 private:
  struct Kept {
    std::shared_ptr<const Profile> profile;
    Clock::time_point written;
    std::vector<StackSet> news;
    std::shared_ptr<const Profile> shown;  ///< The profile with the news.

    void show() {
      written = Clock::now();
      shown = profile;
      if (news.empty()) return;
      auto both = std::make_shared<Profile>(*profile);
      const auto first_doubted =
          std::ranges::find_if(both->evidence, [](const auto& set) { return !set.doubt.empty(); });
      both->evidence.insert(first_doubted, news.begin(), news.end());
      shown = std::move(both);
    }
  };

  /// With the lock held, like the next.
  bool has_work() {
    const auto suspected = [](const Suspect& suspect) { return !suspect.only_near_a_bound(); };
    return std::ranges::any_of(suspects_, suspected) || next_glance() != nullptr;
  }

  const Suspect* next_glance() { return glances_.choose(suspects_, Clock::now()); }

  void run(const std::stop_token& stop) {
    constexpr std::chrono::minutes kPauseAfterFailure{1};
    std::unique_lock lock(mutex_);
    while (wanted_.wait(lock, stop, [&] { return has_work(); }) && !stop.stop_requested()) {
      lock.unlock();
      try {
        profile_suspects(stop);
        lock.lock();
        round_began_.reset();
      } catch (const std::exception& error) {  // the rest of the agent matters more
        lock.lock();
        round_began_.reset();
        failure_ = fmt::format("profiling failed ({})", error.what());
        wanted_.wait_for(lock, stop, kPauseAfterFailure, [] { return false; });
        failure_.reset();
      }
    }
  }

  /// Returns when no suspect is left, and so unloads everything.
  void profile_suspects(const std::stop_token& stop) {
    const auto interval = std::max(Seconds(10) / environment_.speedup, Seconds(0.5));
    Sessions sessions(settings_, environment_, stop);
    Turns turns(settings_.max_targets, settings_.turn / environment_.speedup);
    std::map<std::string, Clock::time_point> next_reports;
    while (!stop.stop_requested()) {
      const auto suspects = choose(turns);
      if (suspects.empty()) return;
      sessions.assign(suspects);
      std::erase_if(next_reports,
                    [&](const auto& entry) { return std::ranges::count(suspects, entry.first, &Suspect::name) == 0; });
      for (const auto& suspect : suspects) {
        if (suspect.only_near_a_bound()) {
          if (!sessions.busy(suspect.name)) end_glance(suspect.name, sessions.report(suspect.name));
          continue;
        }
        if (Clock::now() < next_reports[suspect.name] || stop.stop_requested()) continue;
        const auto cpu_time = thread_cpu_time();
        if (auto profile = sessions.report(suspect.name)) publish(suspect.name, std::move(*profile));
        next_reports[suspect.name] = next_report_time(interval, cpu_time);
      }
      sessions.work(kEventWait);
      for (const auto& suspect : suspects) publish_news(suspect.name, sessions.take_news(suspect.name));
      if (auto ended = sessions.keep_to_budget(Clock::now())) publish(ended->first, std::move(ended->second));
    }
  }

  std::vector<Suspect> choose(Turns& turns) {
    const std::lock_guard lock(mutex_);
    round_began_ = Clock::now();
    std::vector<std::string> names;
    for (const auto& suspect : suspects_) {
      if (!suspect.only_near_a_bound()) names.push_back(suspect.name);
    }
    const auto chosen = turns.choose(names, Clock::now());
    std::vector<Suspect> suspects;
    std::ranges::copy_if(suspects_, std::back_inserter(suspects),
                         [&](const Suspect& next) { return chosen.contains(next.name); });
    if (const auto* glance = next_glance()) suspects.push_back(*glance);
    return suspects;
  }

  void end_glance(const std::string& target, std::optional<Profile> profile) {
    if (profile && !profile->heaps.empty()) publish(target, std::move(*profile));
    const std::lock_guard lock(mutex_);
    glances_.done(target, Clock::now());
  }

  void publish_news(const std::string& target, std::vector<StackSet> news) {
    const std::lock_guard lock(mutex_);
    const auto kept = profiles_.find(target);  // a session reports as it starts
    if (news.empty() || kept == profiles_.end()) return;
    kept->second.news = std::move(news);
    kept->second.show();
  }

  void publish(const std::string& target, Profile profile) {
    const std::lock_guard lock(mutex_);
    auto& kept = profiles_[target];
    // What an earlier session found, perhaps just before an OOM kill, stands until this one has as good a basis.
    if (kept.profile && kept.profile->started != profile.started && !kept.profile->evidence.empty()) {
      const auto enough = std::min(kept.profile->duration, Seconds(300) / environment_.speedup);
      if (profile.evidence.empty() || profile.duration < enough) return;
    }
    // A census is better than a new session's first report, which has nothing yet.
    if (kept.profile && !kept.profile->heaps.empty() && profile.heaps.empty() && profile.evidence.empty() &&
        profile.duration < Seconds(60) / environment_.speedup) {
      return;
    }
    kept.profile = std::make_shared<const Profile>(std::move(profile));
    const auto suspect = std::ranges::find(suspects_, target, &Suspect::name);
    if (suspect != suspects_.end() && !suspect->bursts) kept.news.clear();
    kept.show();
    drop_oldest_profiles();
  }

  /// Those of the running sessions are the newest, and stay.
  void drop_oldest_profiles() {
    const auto too_many = [this] {
      Bytes bytes = 0;
      for (const auto& [target, kept] : profiles_) bytes += bytes_of_stacks(*kept.shown);
      return profiles_.size() > std::max<std::size_t>(32, 2 * settings_.max_targets) || bytes > kKeptProfilesBudget;
    };
    while (profiles_.size() > settings_.max_targets + 1 && too_many()) {
      profiles_.erase(std::ranges::min_element(profiles_, {}, [](const auto& entry) { return entry.second.written; }));
    }
  }

  const ProfileSettings settings_;
  const Environment environment_;
  mutable std::mutex mutex_;
  std::condition_variable_any wanted_;
  std::vector<Suspect> suspects_;
  std::optional<Clock::time_point> round_began_;  ///< Absent while it has no work.
  std::optional<std::string> failure_;
  Glances glances_;
  std::map<std::string, Kept> profiles_;
  std::jthread thread_;  ///< Last, so that it stops before what it uses is destroyed.
};

Profiler::Profiler(ProfileSettings settings, Environment environment) {
  if (settings.enabled && settings.max_targets > 0)
    worker_ = std::make_unique<Worker>(settings, std::move(environment));
}

Profiler::~Profiler() = default;

void Profiler::update(std::vector<Suspect> suspects) {
  if (worker_) worker_->update(std::move(suspects));
}

ProfilesByTarget Profiler::latest() const { return worker_ ? worker_->latest() : ProfilesByTarget(); }

std::optional<ProbeStatus> Profiler::status() const {
  return worker_ ? std::optional(worker_->status()) : std::nullopt;
}

Result<Profile> profile_once(const Suspect& suspect, Seconds duration, const ProfileSettings& settings,
                             const Environment& environment) {
  auto waiting = environment;
  waiting.wanted_within = duration;
  Sessions sessions(settings, waiting, {});
  sessions.assign({suspect});
  const auto end = after(Clock::now(), duration);
  std::optional<Profile> last;
  // Reports on the way keep what was found should the process die, and show which threads are idle.
  for (auto next_report = Clock::now();; sessions.work(kEventWait)) {
    const bool over = Clock::now() >= end;
    if (!over && Clock::now() < next_report) continue;
    const auto cpu_time = thread_cpu_time();
    auto profile = sessions.report(suspect.name);
    if (!profile) break;
    if (over) return *profile;
    last = std::move(profile);
    next_report = std::min(next_report_time(Seconds(1), cpu_time), after(Clock::now(), duration / 4));
  }
  if (!last) return fail("{} could not be profiled", printable(suspect.name));
  last->notes.push_back(fmt::format("The process that was growing ended after {}.", format_duration(last->duration)));
  return *last;
}

}  // namespace memscout::profile
