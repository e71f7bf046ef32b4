#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "memscout/units.h"

namespace memscout::profile {

/// A share of a limited amount, which returns when the share is destroyed. Whatever a workload can make large is paid
/// for from one, so no workload can make the agent grow without bound. For one thread.
class Allowance {
 public:
  explicit Allowance(Bytes limit) : pool_(std::make_shared<Pool>(Pool{limit, limit})) {}
  /// A copy draws on the same amount, and has taken nothing yet.
  Allowance(const Allowance& other) : pool_(other.pool_) {}
  Allowance& operator=(const Allowance&) = delete;
  ~Allowance() { give_back(); }

  [[nodiscard]] bool take(Bytes bytes) { return take_leaving(bytes, 0); }
  /// For what can be done without. It leaves half of the amount, so that one huge target does not blind the others.
  [[nodiscard]] bool take_if_plenty(Bytes bytes) { return take_leaving(bytes, pool_->limit / 2); }
  void give_back() { pool_->left += std::exchange(taken_, 0); }

  /// To all shares together.
  [[nodiscard]] std::uint64_t refusals() const { return pool_->refusals; }

 private:
  struct Pool {
    Bytes limit = 0;
    Bytes left = 0;
    std::uint64_t refusals = 0;
  };

  bool take_leaving(Bytes bytes, Bytes least_left) {
    if (bytes > minus_or_zero(pool_->left, least_left)) {
      ++pool_->refusals;
      return false;
    }
    pool_->left -= bytes;
    taken_ += bytes;
    return true;
  }

  std::shared_ptr<Pool> pool_;
  Bytes taken_ = 0;
};

/// What an entry of a std::map or its like takes beyond its key and value, with malloc's own header.
inline constexpr Bytes kBytesOfANode = 48;

}  // namespace memscout::profile
