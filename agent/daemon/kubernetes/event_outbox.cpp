#include "agent/daemon/kubernetes/event_outbox.h"

#include <memory>

#include "agent/daemon/kubernetes/pod_story.h"

namespace memscout::daemon {

EventOutbox::EventOutbox(EventApi api, EventSink log, OutboxLimits limits)
    : api_(std::move(api)),
      log_(std::move(log)),
      limits_(limits),
      thread_([this](const std::stop_token& stop) { send_all(stop); }) {}

bool EventOutbox::post(const PodNotice& notice) {
  const std::scoped_lock lock(mutex_);
  if (waiting_.size() >= (notice.standing ? limits_.most_waiting_for_standing : limits_.most_waiting)) {
    overflowed_ = overflowed_ || !notice.standing;
    return false;
  }
  waiting_.push_back({notice});
  posted_.notify_one();
  return true;
}

void EventOutbox::send_all(const std::stop_token& stop) {
  Allowance allowance(limits_.rate);
  Allowance::Clock::time_point paused_until;
  std::unique_lock lock(mutex_);
  while (posted_.wait(lock, stop, [this] { return !waiting_.empty(); })) {
    posted_.wait_until(lock, stop, std::max(allowance.next(), paused_until), [] { return false; });
    if (stop.stop_requested()) return;
    allowance.take(Allowance::Clock::now());
    auto next = waiting_.front();
    const bool overflowed = overflowed_;

    lock.unlock();
    const auto sent = api_.create(next.notice, stop);
    if (stop.stop_requested()) return;
    if (!sent) {
      set_problem("Kubernetes Events are not being written: " + sent.error().message);
    } else if (overflowed) {
      set_problem("Kubernetes Events come faster than they may be written, so some are lost");
    } else {
      set_problem(std::nullopt);
    }
    lock.lock();

    waiting_.pop_front();
    if (!sent && sent.error().code == EAGAIN) {
      paused_until = Allowance::Clock::now() + limits_.pause_after_failure;
      // At the back, in case the fault is this notice's own.
      if (++next.tries < limits_.most_tries) waiting_.push_back(std::move(next));
    }
    if (waiting_.empty()) overflowed_ = false;
  }
}

void EventOutbox::set_problem(const std::optional<std::string>& problem) {
  if (problem.has_value() == problem_.has_value()) return;
  log_(ProblemChanged{"events", problem.value_or(problem_.value_or("")), problem.has_value()});
  problem_ = problem;
}

Result<EventSink> kubernetes_sink(const KubernetesSettings& settings, std::string node, EventSink log) {
  auto api = EventApi::open(settings, std::move(node));
  if (!api) return fail("kubernetes.events: {}", api.error().message);
  const auto outbox = std::make_shared<EventOutbox>(std::move(*api), std::move(log));
  const auto story = std::make_shared<PodStory>([outbox](const PodNotice& notice) { return outbox->post(notice); });
  return [story, mutex = std::make_shared<std::mutex>()](const Event& event) {
    const std::scoped_lock lock(*mutex);
    story->follow(event, Allowance::Clock::now());
  };
}

}  // namespace memscout::daemon
