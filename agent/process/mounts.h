#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "agent/process/raw_file.h"

namespace memscout {

/// A line of /proc/PID/mountinfo.
struct Mount {
  std::string device;  ///< As /proc/PID/maps writes it: "00:1a".
  std::string folder;  ///< Under the process's root.
  std::string_view type;
};

void each_mount(const RawFile& mountinfo, const std::function<void(Mount)>& visit);

}  // namespace memscout
