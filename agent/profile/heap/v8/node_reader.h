#pragma once

#include <memory>

#include "agent/profile/heap/reader.h"

namespace memscout::profile::v8 {

/// As `HeapReaderRow::open`.
Result<std::unique_ptr<HeapReader>> open_reader(Memory& memory);

}  // namespace memscout::profile::v8
