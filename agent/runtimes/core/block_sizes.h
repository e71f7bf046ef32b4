#pragma once

// Where a block's type is not known, its size stands in for it.

#include <string>
#include <string_view>

#include "memscout/units.h"

namespace memscout::runtimes {

/// All larger blocks are one class, so that a buffer that doubles stays in it.
inline constexpr Bytes kLargestSizeClass = kMiB;

/// The least size in the class of a block. Small sizes are classes of their own.
Bytes size_class(Bytes bytes);

/// "48-byte blocks", "blocks of 4096 to 4607 bytes". `things` is the plural noun.
std::string size_class_name(Bytes bytes, std::string_view things);

}  // namespace memscout::runtimes
