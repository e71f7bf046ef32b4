#include "agent/process/watchdog.h"

#include <pthread.h>
#include <unistd.h>

#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "agent/base/files.h"

namespace memscout {
namespace {

/// A helper is stuck once it has been asleep for this many looks in a row: longer than any disk takes for a page, and
/// shorter than the agent waits for its own end. Counting looks means that a pause of the whole machine is no wait.
constexpr int kLooksUntilStuck = 10;
constexpr std::chrono::milliseconds kBetweenLooks{100};

thread_local bool is_helper_thread = false;

Result<void> run_behind_barrier(const std::function<void()>& work) {
  try {
    work();
    return {};
  } catch (const std::exception& error) {  // no process's content may end the agent
    return fail("its reader failed ({})", error.what());
  }
}

/// A thread that does one caller's work, one piece at a time.
class HelperThread {
 public:
  HelperThread() : thread_([shared = shared_] { serve(*shared); }) {
    ::pthread_getcpuclockid(thread_.native_handle(), &cpu_clock_);
  }
  HelperThread(const HelperThread&) = delete;
  HelperThread& operator=(const HelperThread&) = delete;

  ~HelperThread() {
    if (!thread_.joinable()) return;
    {
      const std::scoped_lock lock(shared_->mutex);
      shared_->dismissed = true;
    }
    shared_->changed.notify_all();
    thread_.join();
  }

  /// Nothing if it got stuck. It is then of no further use, and counts in `left_behind` until the work ends.
  std::optional<Result<void>> run(std::function<void()> work, const std::shared_ptr<std::atomic<int>>& left_behind) {
    std::unique_lock lock(shared_->mutex);
    shared_->work = std::move(work);
    shared_->changed.notify_all();
    for (int idle_looks = 0; idle_looks < kLooksUntilStuck; idle_looks = gets_on() ? 0 : idle_looks + 1) {
      if (shared_->changed.wait_for(lock, kBetweenLooks, [this] { return shared_->outcome.has_value(); }))
        return std::exchange(shared_->outcome, std::nullopt);
    }
    ++*left_behind;
    shared_->left_behind = left_behind;
    thread_.detach();
    return std::nullopt;
  }

 private:
  struct Shared {
    std::mutex mutex;
    std::condition_variable changed;
    std::function<void()> work;
    std::optional<Result<void>> outcome;
    std::shared_ptr<std::atomic<int>> left_behind;
    bool dismissed = false;
    std::atomic<pid_t> thread_id = 0;
  };

  static void serve(Shared& shared) {
    is_helper_thread = true;
    shared.thread_id = ::gettid();
    ::pthread_setname_np(::pthread_self(), "reader");
    std::unique_lock lock(shared.mutex);
    while (!shared.left_behind) {
      shared.changed.wait(lock, [&] { return shared.work || shared.dismissed; });
      if (shared.dismissed) return;
      auto work = std::exchange(shared.work, nullptr);
      lock.unlock();
      auto outcome = run_behind_barrier(work);
      work = nullptr;
      lock.lock();
      shared.outcome = std::move(outcome);
      shared.changed.notify_all();
    }
    --*shared.left_behind;
  }

  /// Whether it has run since the last look, or only waits for a CPU.
  bool gets_on() {
    timespec time{};
    ::clock_gettime(cpu_clock_, &time);
    const auto before = std::exchange(cpu_time_, time);
    if (before.tv_sec != time.tv_sec || before.tv_nsec != time.tv_nsec || shared_->thread_id == 0) return true;
    const auto state = read_file(fmt::format("/proc/self/task/{}/stat", shared_->thread_id.load())).value_or("");
    return state.find(") R ") != std::string::npos;
  }

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
  std::thread thread_;
  clockid_t cpu_clock_{};
  timespec cpu_time_{};
};

}  // namespace

Result<void> Watchdog::run(std::function<void()> work) const {
  if (is_helper_thread) return run_behind_barrier(work);
  if (is_stuck()) return tl::unexpected(stuck_error());
  thread_local std::optional<HelperThread> helper;
  try {
    if (!helper) helper.emplace();
  } catch (const std::system_error&) {
    return fail_errno("starting a thread", ENOMEM);
  }
  if (auto outcome = helper->run(std::move(work), left_behind_)) return std::move(*outcome);
  helper.reset();
  return tl::unexpected(stuck_error());
}

}  // namespace memscout
