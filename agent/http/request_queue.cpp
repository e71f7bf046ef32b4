#include "agent/http/request_queue.h"

#include <sys/eventfd.h>

#include <utility>

namespace memscout::http {

RequestQueue::RequestQueue(HttpHandler handler, int wake)
    : handler_(std::move(handler)), wake_(wake), thread_([this](const std::stop_token& stop) { work(stop); }) {}

void RequestQueue::add(evhttp_request* raw, HttpRequest request) {
  const std::scoped_lock lock(mutex_);
  waiting_.push_back({raw, std::move(request)});
  added_.notify_one();
}

std::size_t RequestQueue::waiting() const {
  const std::scoped_lock lock(mutex_);
  return waiting_.size();
}

std::vector<RequestQueue::Job> RequestQueue::take_answered() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(answered_, {});
}

void RequestQueue::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (added_.wait(lock, stop, [this] { return !waiting_.empty(); }) && !stop.stop_requested()) {
    const auto request = waiting_.front().request;
    lock.unlock();
    const auto response = handler_(request);
    lock.lock();
    for (const auto& job : waiting_) {
      if (job.request == request) answered_.push_back({.raw = job.raw, .response = response});
    }
    waiting_.remove_if([&](const Job& job) { return job.request == request; });
    ::eventfd_write(wake_, 1);
  }
}

}  // namespace memscout::http
