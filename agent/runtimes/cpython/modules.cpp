#include "agent/runtimes/cpython/modules.h"

#include <algorithm>
#include <utility>

namespace memscout::runtimes::cpython {
namespace {

/// `sys.__dict__` is in the interpreter's state, at a place that moves between patch releases.
std::optional<Table> find_sys_modules(Objects& objects, Address interpreter) {
  constexpr Bytes kSearched = 16 * kKiB;
  for (Bytes offset = 0; offset < kSearched; offset += kWord) {
    const auto dict = Table::of_dict(objects, objects.memory().pointer(interpreter + offset));
    if (dict && objects.text_at(dict->find(objects, "__name__")) == "sys") {
      return Table::of_dict(objects, dict->find(objects, "modules"));
    }
  }
  return std::nullopt;
}

Module::Origin origin_of(const Module& module) {
  if (module.is_main()) return Module::Origin::program;
  if (module.file.find("-packages/") != std::string::npos) return Module::Origin::package;
  const bool is_standard = !module.has_file || module.file.find("/python3.") != std::string::npos;
  return is_standard ? Module::Origin::standard_library : Module::Origin::program;
}

}  // namespace

std::vector<Module> find_modules(Objects& objects, Address interpreter) {
  constexpr std::uint64_t kMostModules = 8192;
  constexpr std::uint64_t kBeforeFile = 12;  // the import system sets it before the module runs
  const auto listed = find_sys_modules(objects, interpreter);
  if (!listed) return {};
  std::vector<Module> modules;
  for (const auto& entry : listed->sample(objects.memory(), kMostModules)) {
    const auto object = objects.at(entry.value, Kind::module);
    const auto dict = object ? Table::of_attributes(objects, *object) : std::nullopt;
    auto name = dict ? objects.text_at(dict->find(objects, "__name__")) : "";
    if (name.empty()) continue;
    const auto file = dict->find(objects, "__file__", kBeforeFile);
    auto& module = modules.emplace_back(Module{.name = std::move(name),
                                               .file = objects.text_at(file),
                                               .has_file = objects.at(file, Kind::text).has_value(),
                                               .variables = *dict});
    module.origin = origin_of(module);
  }
  // A module is listed after those that it imports, so the one that defines a variable names it. But for the first.
  std::ranges::stable_sort(modules, {},
                           [](const Module& module) { return std::pair(module.origin, module.is_main()); });
  return modules;
}

std::vector<std::vector<RunningFrame>> find_running_frames(Objects& objects, Address interpreter) {
  constexpr std::size_t kMostThreads = 256;
  constexpr int kMostFrames = 128;
  auto& memory = objects.memory();
  const auto& layout = objects.layout();
  std::vector<std::vector<RunningFrame>> threads;
  auto thread = memory.pointer(interpreter + layout.state.threads_head);
  for (; thread != 0 && threads.size() < kMostThreads; thread = memory.pointer(thread + kWord)) {
    auto& frames = threads.emplace_back();
    auto frame = memory.pointer(thread + layout.state.current_frame);
    if (layout.state.cframe_current_frame) frame = memory.pointer(frame + *layout.state.cframe_current_frame);
    for (int depth = 0; frame != 0 && depth < kMostFrames; ++depth) {
      const auto code = untagged(memory.pointer(frame + layout.frame.f_executable));
      if (objects.at(code, Kind::code)) frames.push_back({frame, code});
      frame = memory.pointer(frame + layout.frame.previous);
    }
    std::ranges::reverse(frames);
  }
  return threads;
}

}  // namespace memscout::runtimes::cpython
