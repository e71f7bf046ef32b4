#pragma once

#include <memory>
#include <utility>

#include "memscout/units.h"

namespace memscout::profile {

/// A share of a limited amount, which returns when the share is destroyed. Whatever is loaded from a workload's
/// files is paid for from one, so no workload can make the agent grow without bound. For one thread.
class Allowance {
 public:
  explicit Allowance(Bytes limit) : left_(std::make_shared<Bytes>(limit)) {}
  /// A copy draws on the same amount, and has taken nothing yet.
  Allowance(const Allowance& other) : left_(other.left_) {}
  Allowance& operator=(const Allowance&) = delete;
  ~Allowance() { *left_ += taken_; }

  [[nodiscard]] bool take(Bytes bytes) {
    if (bytes > *left_) return false;
    *left_ -= bytes;
    taken_ += bytes;
    return true;
  }

 private:
  std::shared_ptr<Bytes> left_;
  Bytes taken_ = 0;
};

}  // namespace memscout::profile
