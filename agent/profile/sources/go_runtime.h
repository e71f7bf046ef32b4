#pragma once

// Reads a running Go program's own records, without stopping it. They change while they are read, and the program
// may have put anything there: every pointer is only ever followed through `Memory`, and every walk is bounded.

#include <cstdint>
#include <map>
#include <optional>
#include <stop_token>

#include "agent/profile/address_space/process.h"

namespace memscout::profile {

using AmountByTrace = std::map<Trace, std::uint64_t>;

class GoRuntime {
 public:
  /// `code` is any of the program's Go code, which the process has at `address`.
  static Result<GoRuntime> find(Process& process, const Process::Code& code, std::uint64_t address);

  struct Heap {
    AmountByTrace bytes;
    std::uint64_t published = 0;  ///< Changes when a garbage collection brings the profile up to date.
  };
  /// The live bytes of each stack. An error, which reads on from "because", if there is no heap profile.
  [[nodiscard]] Result<Heap> read_heap(const std::stop_token& stop) const;

  /// Live goroutines by their function and the place that started them; nothing if they cannot be found.
  [[nodiscard]] std::optional<AmountByTrace> read_goroutines(const std::stop_token& stop) const;

 private:
  GoRuntime() = default;
  [[nodiscard]] Result<Heap> walk_buckets() const;
  [[nodiscard]] Result<AmountByTrace> walk_goroutines() const;
  [[nodiscard]] std::uint64_t word_at(std::uint64_t address) const { return memory_->pointer(address); }
  [[nodiscard]] bool is_heap_bucket(std::uint64_t address) const;
  void find_goroutines(const std::vector<std::uint64_t>& variables, std::uint64_t main_function);

  std::shared_ptr<Memory> memory_;
  std::optional<std::uint64_t> rate_at_;
  std::vector<std::uint64_t> bucket_lists_;  ///< One of these variables heads the heap's list, once that has an entry.
  std::optional<std::uint64_t> goroutines_at_;
  std::size_t status_word_ = 0;  ///< Of runtime.g, like the next.
  std::size_t function_word_ = 0;
};

}  // namespace memscout::profile
