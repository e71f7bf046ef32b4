#include "agent/profile/runtime_frames.h"

#include <algorithm>

namespace memscout::profile {

const runtimes::Runtime* runtime_of(const Process& process) {
  auto files = process.code_files();
  if (files.empty()) files.push_back(process.command());
  return runtimes::runtime_with_files(files);
}

bool is_runtime_frame(const Frame& frame) {
  const bool generated = frame.module.empty() || frame.module.starts_with("/memfd:");
  if (generated) return frame.function.empty();
  const auto has_function = [&frame](const runtimes::Runtime& runtime) {
    return std::ranges::any_of(runtime.functions,
                               [&](std::string_view start) { return frame.function.starts_with(start); });
  };
  return frame.module.find("/lib-dynload/") != std::string::npos ||
         std::ranges::any_of(runtimes::all_runtimes(), has_function) ||
         runtimes::runtime_with_files({&frame.module, 1}) != nullptr;
}

}  // namespace memscout::profile
