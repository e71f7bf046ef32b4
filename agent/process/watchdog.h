#pragma once

// A read of another process can block for ever: on a file system that does not answer, or behind a lock that the
// process holds. No signal ends such a wait, so the read is made on a helper thread, and its caller only waits while
// that thread gets on. A helper that is stuck is left behind with its work, and the caller gets a new one for other
// processes. Until the stuck read returns, all further work on that process fails at once, so a process costs its
// readers one wait and one thread however long it stays stuck.

#include <atomic>
#include <functional>
#include <memory>

#include "memscout/result.h"

namespace memscout {

/// Guards the reads of one process. Copies share their state.
class Watchdog {
 public:
  /// `work` may outlive this call, so it must own all that it uses. The error has ETIMEDOUT if the process is stuck,
  /// and no code if `work` threw. Inside other guarded work, it simply runs.
  [[nodiscard]] Result<void> run(std::function<void()> work) const;

  /// The same for work that returns a Result.
  template <typename Work>
  [[nodiscard]] std::invoke_result_t<Work> ask(Work work) const {
    using Answer = std::invoke_result_t<Work>;
    const auto answer = std::make_shared<Answer>();
    return run([answer, work = std::move(work)] { *answer = work(); }).and_then([&] { return std::move(*answer); });
  }

  /// While it is, the work that was left behind may go on at any moment, so nothing else may touch what that uses.
  [[nodiscard]] bool is_stuck() const { return *left_behind_ > 0; }

  /// Reads on from "because".
  static Error stuck_error() { return {"a read of it does not return, as on a stuck file system", ETIMEDOUT}; }

 private:
  std::shared_ptr<std::atomic<int>> left_behind_ = std::make_shared<std::atomic<int>>(0);
};

}  // namespace memscout
