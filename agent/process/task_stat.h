#pragma once

// What anyone may read of a process or a thread, in /proc/PID/stat or /proc/PID/task/TID/stat.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "memscout/cpu_activity.h"

namespace memscout {

struct TaskStat {
  std::string name;  ///< It is not `printable` yet.
  bool is_runnable = false;
  ProcessTimes times;  ///< Without its id.
};

std::optional<TaskStat> parse_task_stat(std::string_view text);

/// "worker-N" for "worker-12". It is `printable`.
std::string thread_family(std::string_view name);

}  // namespace memscout
