#pragma once

#include <fcntl.h>

#include <string>

#include "agent/process/raw_file.h"
#include "tests/support/file_tree.h"

namespace memscout::profile {

/// An open file that has no name.
inline RawFile file_with(const std::string& content) {
  const testing::FileTree tree{{"file", content}};
  return RawFile(Descriptor(::open((tree / "file").c_str(), O_RDONLY | O_CLOEXEC)));
}

}  // namespace memscout::profile
