#include "agent/daemon/log_queue.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

namespace memscout::daemon {
namespace {

/// Returns how many lines could not be written, as to a full disk or a closed pipe.
std::uint64_t write_lines(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const auto count = ::write(descriptor, text.data(), text.size());
    if (count >= 0) {
      text.remove_prefix(count);
    } else if (errno == EAGAIN) {
      pollfd writable{.fd = descriptor, .events = POLLOUT};
      ::poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      break;
    }
  }
  return std::ranges::count(text, '\n');
}

}  // namespace

LogQueue::LogQueue(int descriptor, GapLine gap_line)
    : descriptor_(descriptor),
      gap_line_(std::move(gap_line)),
      thread_([this](const std::stop_token& stop) { work(stop); }) {}

void LogQueue::add(std::string_view line) {
  const std::scoped_lock lock(mutex_);
  if (gap_ == 0 && waiting_.size() + line.size() <= kMostWaitingBytes) {
    waiting_ += line;
  } else {
    ++gap_;
    ++dropped_;
  }
  changed_.notify_all();
}

void LogQueue::flush(std::chrono::milliseconds longest) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, longest, [this] { return waiting_.empty() && !writing_; });
}

std::uint64_t LogQueue::dropped() const {
  const std::scoped_lock lock(mutex_);
  return dropped_;
}

void LogQueue::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [this] { return !waiting_.empty() || gap_ > 0; })) {
    const auto lines = std::exchange(waiting_, {});
    const auto gap = std::exchange(gap_, 0);
    writing_ = true;
    lock.unlock();
    const auto lost = write_lines(descriptor_, lines);
    if (gap > 0) write_lines(descriptor_, gap_line_(gap));
    lock.lock();
    dropped_ += lost;
    writing_ = false;
    changed_.notify_all();
  }
}

}  // namespace memscout::daemon
