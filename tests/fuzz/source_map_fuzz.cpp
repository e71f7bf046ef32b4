// A source map beside a workload's script.

#include <cstdlib>

#include "agent/runtimes/v8/source_map.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto place =
      memscout::runtimes::v8::look_up_in_source_map({reinterpret_cast<const char*>(data), size}, {1, 20});
  if (place && (place->source.empty() || place->line < 0)) std::abort();
  return 0;
}
