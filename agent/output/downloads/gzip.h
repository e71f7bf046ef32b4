#pragma once

#include <string>
#include <string_view>

namespace memscout::output {

/// At zlib's quickest level. Throws if zlib has no memory.
std::string gzip(std::string_view plain);

}  // namespace memscout::output
