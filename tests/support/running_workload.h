#pragma once

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <sstream>
#include <stdexcept>
#include <string>
#include <tuple>

#include "agent/base/descriptor.h"

namespace memscout::testing {

/// A program of tests/workloads that runs until its standard input closes, which is when this goes.
class RunningWorkload {
 public:
  /// `environment` is NAME=VALUE.
  explicit RunningWorkload(const std::string& command, const std::string& environment = "") {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw std::runtime_error("no pipe");
    input_ = {Descriptor(ends[0]), Descriptor(ends[1])};
    const auto line = fmt::format("echo $$; exec env {} {}/workloads/{} < /proc/{}/fd/{}", environment,
                                  MEMSCOUT_BUILD_DIR, command, ::getpid(), ends[0]);
    output_ = ::popen(line.c_str(), "r");  // NOLINT(bugprone-command-processor): the test's own words
    read_lines(1) >> pid;
  }
  RunningWorkload(const RunningWorkload&) = delete;
  RunningWorkload& operator=(const RunningWorkload&) = delete;
  ~RunningWorkload() {
    input_ = {};
    ::pclose(output_);
  }

  /// Waits for them.
  [[nodiscard]] std::istringstream read_lines(int count) const {
    std::string text;
    std::array<char, 128> line{};
    for (; count > 0 && std::fgets(line.data(), line.size(), output_) != nullptr; --count) text += line.data();
    return std::istringstream(text);
  }

  /// Gives it an empty line, and waits for one in return.
  void step() const {
    if (::write(input_[1].get(), "\n", 1) != 1) throw std::runtime_error("the workload has gone");
    std::ignore = read_lines(1);
  }

  int pid = 0;

 private:
  std::array<Descriptor, 2> input_;
  FILE* output_ = nullptr;
};

}  // namespace memscout::testing
