#include "agent/profile/profiler.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "agent/base/text.h"
#include "agent/profile/answers.h"
#include "agent/profile/sessions.h"
#include "agent/profile/spot_checks.h"
#include "agent/profile/turns.h"

namespace memscout::profile {
namespace {

constexpr Seconds kSpotCheckInterval{300};  // many a healthy service stays near its limit for ever

/// The loop wakes at every event, and to choose so often would take more time than the reports do.
constexpr int kChoicesPerReport = 5;
/// Without savings, reports wait so much longer that the censuses get most of the budget.
constexpr int kRestWhenShort = 16;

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
        spot_checks_(kSpotCheckInterval / environment_.speedup),
        answers_(environment_.speedup),
        thread_([this](const std::stop_token& stop) { run(stop); }) {}

  void update(std::vector<Suspect> suspects) {
    constexpr std::chrono::minutes kKeptFor{30};
    const std::lock_guard lock(mutex_);
    suspects_ = std::move(suspects);
    answers_.follow(suspects_);
    const auto is_no_suspect = [this](const auto& entry) {
      return std::ranges::count(suspects_, entry.first, &Suspect::name) == 0;
    };
    std::erase_if(waiting_since_, is_no_suspect);
    std::erase_if(busy_code_, is_no_suspect);
    std::erase_if(profiles_, [&](const auto& entry) {
      return Clock::now() > entry.second.written + kKeptFor && is_no_suspect(entry);
    });
    if (!suspects_.empty()) wanted_.notify_one();
  }

  ProfilesByTarget latest() const {
    const std::lock_guard lock(mutex_);
    ProfilesByTarget latest;
    for (const auto& [target, kept] : profiles_) latest.emplace(target, kept.shown);
    return latest;
  }

  std::map<std::string, Seconds> waits() const {
    const std::lock_guard lock(mutex_);
    std::map<std::string, Seconds> waits;
    for (const auto& [target, since] : waiting_since_) waits[target] = Clock::now() - since;
    return waits;
  }

  BusyCodeByTarget busy_code() const {
    const std::lock_guard lock(mutex_);
    return busy_code_;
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
    return std::ranges::any_of(suspects_, [this](const Suspect& suspect) { return wants_place(suspect); }) ||
           next_spot_check() != nullptr;
  }

  bool wants_place(const Suspect& suspect) const {
    return !suspect.only_near_a_bound() && !answers_.is_resting(suspect.name, Clock::now());
  }

  const Suspect* next_spot_check() { return spot_checks_.choose(suspects_, Clock::now()); }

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
    std::vector<Suspect> suspects;
    for (Clock::time_point next_choice; !stop.stop_requested();) {
      const auto cpu_time_at_start = thread_cpu_time();
      if (Clock::now() >= next_choice) {
        next_choice = after(Clock::now(), interval / kChoicesPerReport);
        suspects = choose(turns);
        if (suspects.empty()) return;
        sessions.assign(suspects);
        std::erase_if(next_reports, [&](const auto& entry) {
          return std::ranges::count(suspects, entry.first, &Suspect::name) == 0;
        });
      }
      for (const auto& suspect : suspects) {
        if (suspect.only_near_a_bound()) {
          if (sessions.busy(suspect.name)) continue;
          end_spot_check(suspect.name, sessions.report(suspect.name));
          next_choice = {};
          continue;
        }
        if (Clock::now() < next_reports[suspect.name] || stop.stop_requested()) continue;
        const auto cpu_time = thread_cpu_time();
        if (auto profile = sessions.report(suspect.name)) publish_report(suspect, std::move(*profile));
        const Seconds cost = (thread_cpu_time() - cpu_time) * (sessions.cpu_budget().has_plenty() ? 1 : kRestWhenShort);
        next_reports[suspect.name] = after(Clock::now(), rest_after_report(cost, interval));
      }
      sessions.work(kEventWait);
      for (const auto& suspect : suspects) publish_news(suspect.name, sessions.take_news(suspect.name));
      if (auto ended = sessions.keep_to_budget(Clock::now())) publish(ended->first, std::move(ended->second));
      sessions.cpu_budget().spend(thread_cpu_time() - cpu_time_at_start);
    }
  }

  /// Places go to those that need an answer, in turns. Those that have one, are cleared or do not grow get the rest.
  std::vector<Suspect> choose(Turns& turns) {
    const std::lock_guard lock(mutex_);
    const auto now = Clock::now();
    round_began_ = now;
    const auto needs_answer = [this](const Suspect& suspect) {
      return wants_place(suspect) && suspect.grows() && !suspect.is_cleared && !answers_.is_answered(suspect.name);
    };
    std::vector<std::string> names;
    for (const auto& suspect : suspects_) {
      if (needs_answer(suspect)) names.push_back(suspect.name);
    }
    auto places = turns.choose(names, now);
    std::vector<Suspect> chosen;
    for (const auto& suspect : suspects_) {
      const auto& name = suspect.name;
      if (wants_place(suspect) && !needs_answer(suspect) && places.size() < settings_.max_targets) places.insert(name);
      if (needs_answer(suspect) && !places.contains(name)) {
        waiting_since_.try_emplace(name, now);
        continue;
      }
      waiting_since_.erase(name);
      if (!places.contains(name)) continue;
      auto& next = chosen.emplace_back(suspect);
      next.rank = static_cast<unsigned>(chosen.size());
      next.is_answered = answers_.is_answered(name);
    }
    for (const auto& name : std::exchange(places_, places)) {
      if (!places.contains(name)) end_profile(name, now);
    }
    if (const auto* spot_check = next_spot_check())
      chosen.emplace_back(*spot_check).rank = static_cast<unsigned>(suspects_.size());
    return chosen;
  }

  /// With the lock held.
  void end_profile(const std::string& target, Clock::time_point now) {
    if (answers_.is_answered(target) && !answers_.is_resting(target, now)) answers_.rest(target, now);
    const auto kept = profiles_.find(target);
    if (kept == profiles_.end()) return;
    auto ended = std::make_shared<Profile>(*kept->second.profile);
    ended->has_ended = true;
    kept->second.profile = std::move(ended);
    kept->second.show();
  }

  void publish_report(const Suspect& suspect, Profile profile) {
    {
      const std::lock_guard lock(mutex_);
      busy_code_[suspect.name] = profile.busy_code;
      if (!suspect.grows()) return;
      answers_.note(suspect, profile, Clock::now());
    }
    publish(suspect.name, std::move(profile));
  }

  void end_spot_check(const std::string& target, std::optional<Profile> profile) {
    if (profile && !profile->heaps.empty()) publish(target, std::move(*profile));
    const std::lock_guard lock(mutex_);
    spot_checks_.done(target, Clock::now());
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
      if (profile.evidence.empty() ||
          (profile.duration < enough && (has_answer(*kept.profile) || !has_answer(profile))))
        return;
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
  SpotChecks spot_checks_;
  Answers answers_;
  std::set<std::string> places_;
  std::map<std::string, Clock::time_point> waiting_since_;
  std::map<std::string, Kept> profiles_;
  BusyCodeByTarget busy_code_;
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

std::map<std::string, Seconds> Profiler::waits() const {
  return worker_ ? worker_->waits() : std::map<std::string, Seconds>();
}

BusyCodeByTarget Profiler::busy_code() const { return worker_ ? worker_->busy_code() : BusyCodeByTarget(); }

std::optional<ProbeStatus> Profiler::status() const {
  return worker_ ? std::optional(worker_->status()) : std::nullopt;
}

}  // namespace memscout::profile
