#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "agent/base/descriptor.h"
#include "memscout/result.h"

namespace memscout::cli {

/// A program that is run without a shell, and whose standard output is kept. It ends with this object, or with the
/// thread that made it, however that ends.
class ChildProcess {
 public:
  struct Options {
    std::optional<std::string> input;  ///< In place of our own standard input.
    bool keep_errors = false;          ///< Its standard error joins the output, and is not shown.
    int stop = -1;                     ///< Reading fails with EINTR once this descriptor is readable.
  };

  /// As in a shell, the exit code of a program that could not be started.
  static constexpr int kNotFound = 127;

  /// Throws std::system_error if this process is out of descriptors or may have no more children.
  ChildProcess(std::vector<std::string> arguments, const Options& options);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  /// Waits for more output, and returns false at its end. The error's code is ETIMEDOUT after `deadline`.
  Result<bool> read_more(std::optional<std::chrono::steady_clock::time_point> deadline = std::nullopt);

  /// Reads all the output, and returns the exit code.
  Result<int> finish();

  [[nodiscard]] const std::string& output() const { return output_; }

 private:
  pid_t pid_ = -1;
  Descriptor pipe_;
  int stop_;
  std::string output_;
};

}  // namespace memscout::cli
