#include "agent/profile/heap/cpython/scopes.h"

#include <algorithm>
#include <string>
#include <utility>

#include "agent/profile/heap/cpython/dicts.h"

namespace memscout::profile::cpython {
namespace {

constexpr std::uint64_t kMostModules = 8192;
constexpr std::uint64_t kMostModuleVariables = 2048;
constexpr std::size_t kMostVariables = 120'000;
constexpr int kMostThreads = 256;
constexpr int kMostFrames = 128;

// See Scope::delay.
constexpr std::uint8_t kLocalsDelay = 2;
constexpr std::uint8_t kPackageDelay = 2;
constexpr std::uint8_t kStandardLibraryDelay = 3;

/// From 3.14 the low bits of a frame's references say how they are counted.
constexpr Address untagged(Address reference) { return reference & ~Address{3}; }

/// `sys.__dict__` is in the interpreter's state, at a place that moves between patch releases.
std::optional<Table> find_modules(Objects& objects, Address interpreter) {
  constexpr Bytes kSearched = 16 * kKiB;
  for (Bytes offset = 0; offset < kSearched; offset += kWord) {
    const auto dict = Table::of_dict(objects, objects.memory().pointer(interpreter + offset));
    if (dict && objects.text_at(dict->find(objects, "__name__")) == "sys") {
      return Table::of_dict(objects, dict->find(objects, "modules"));
    }
  }
  return std::nullopt;
}

std::uint8_t delay_of(const std::string& file) {
  if (file.find("-packages/") != std::string::npos) return kPackageDelay;
  return file.empty() || file.find("/python3.") != std::string::npos ? kStandardLibraryDelay : 0;
}

std::vector<graph::Scope> module_scopes(Objects& objects, const Table& modules) {
  std::vector<std::pair<graph::Scope, Table>> found;
  for (const auto& entry : modules.sample(objects.memory(), kMostModules)) {
    const auto module = objects.at(entry.value, Kind::module);
    const auto dict = module ? Table::of_attributes(objects, *module) : std::nullopt;
    auto name = dict ? objects.text_at(dict->find(objects, "__name__")) : "";
    if (name.empty()) continue;
    constexpr std::uint64_t kBeforeFile = 12;  // the import system sets it before the module runs
    std::uint8_t delay = 0;
    if (name != "__main__") delay = delay_of(objects.text_at(dict->find(objects, "__file__", kBeforeFile)));
    found.emplace_back(graph::Scope{.kind = "the module variable", .before = std::move(name), .delay = delay}, *dict);
  }
  // A module is listed after those that it imports, so the one that defines a variable names it. But for the first.
  std::ranges::stable_sort(
      found, {}, [](const auto& module) { return std::pair(module.first.delay, module.first.before == "__main__"); });
  std::vector<graph::Scope> scopes;
  std::size_t variables = 0;
  for (auto& [scope, dict] : found) {
    for (const auto& [name, value] : dict.sample(objects.memory(), kMostModuleVariables)) {
      scope.variables.push_back({value, graph::Link::variable, name});
    }
    variables += scope.variables.size();
    scopes.push_back(std::move(scope));
    if (variables > kMostVariables) break;
  }
  return scopes;
}

void add_running_functions(Objects& objects, Address interpreter, CodeNames& names, std::vector<graph::Scope>& scopes) {
  auto& memory = objects.memory();
  const auto& layout = objects.layout();
  std::size_t variables = 0;
  auto thread = memory.pointer(interpreter + layout.state.threads);
  for (int count = 0; thread != 0 && count < kMostThreads; ++count, thread = memory.pointer(thread + kWord)) {
    auto frame = memory.pointer(thread + layout.state.frame);
    if (layout.state.frame_in_c_frame) frame = memory.pointer(frame + *layout.state.frame_in_c_frame);
    const auto first = std::ssize(scopes);
    for (int depth = 0; frame != 0 && depth < kMostFrames && variables < kMostVariables; ++depth) {
      const auto code = untagged(memory.pointer(frame + layout.frame.code));
      if (objects.at(code, Kind::code)) {
        names.add_code(code);
        const auto function = identifier_or_nothing(objects.text_at(memory.pointer(code + layout.code.name)));
        scopes.push_back({.kind = "the local variable",
                          .after = function.empty() ? "" : " in " + function + "()",
                          .delay = kLocalsDelay,
                          .variables = locals_of(objects, frame)});
        variables += scopes.back().variables.size();
      }
      frame = memory.pointer(frame + layout.frame.previous);
    }
    // The outermost function lasts, while those that it passes a collection to come and go.
    std::reverse(scopes.begin() + first, scopes.end());
  }
}

}  // namespace

std::vector<graph::Reference> locals_of(Objects& objects, Address frame) {
  auto& memory = objects.memory();
  const auto& layout = objects.layout();
  const auto code = untagged(memory.pointer(frame + layout.frame.code));
  if (!objects.at(code, Kind::code)) return {};
  std::vector<graph::Reference> locals;
  for (const auto name : objects.items_at(memory.pointer(code + layout.code.locals))) {
    const auto value = memory.pointer(frame + layout.frame.locals + locals.size() * kWord);
    locals.push_back({untagged(value), graph::Link::variable, name});
  }
  return locals;
}

std::vector<graph::Scope> find_scopes(Objects& objects, Address runtime, CodeNames& names) {
  const auto interpreter = objects.memory().pointer(runtime + objects.layout().state.interpreters);
  const auto modules = find_modules(objects, interpreter);
  if (!modules) return {};
  auto scopes = module_scopes(objects, *modules);
  add_running_functions(objects, interpreter, names, scopes);
  return scopes;
}

}  // namespace memscout::profile::cpython
