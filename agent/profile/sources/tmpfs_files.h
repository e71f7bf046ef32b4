#pragma once

#include <map>
#include <string>

#include "agent/profile/address_space/process.h"

namespace memscout::profile {

/// The files in memory that a process keeps open. One that is filled with write() causes no faults.
class TmpfsFiles {
 public:
  /// By path: how much each has grown since it was first seen.
  std::map<std::string, Bytes> growth(Process& process);

 private:
  std::map<std::string, Bytes> first_bytes_;
};

}  // namespace memscout::profile
