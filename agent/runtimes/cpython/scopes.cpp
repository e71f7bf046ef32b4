#include "agent/runtimes/cpython/scopes.h"

#include <algorithm>
#include <array>
#include <functional>

namespace memscout::runtimes::cpython {
namespace {

constexpr std::uint64_t kMostModuleVariables = 2048;
constexpr std::size_t kMostVariables = 120'000;  // of modules, and as many of functions

// See Scope::delay.
constexpr std::uint8_t kLocalsDelay = 2;
constexpr std::array<std::uint8_t, 3> kDelayByOrigin{0, 2, 2};

void add_modules(Objects& objects, std::span<const Module> modules, const Names& names,
                 std::vector<graph::Scope>& scopes) {
  std::size_t variables = 0;
  for (const auto& module : modules) {
    auto& scope =
        scopes.emplace_back(graph::Scope{.kind = "the module variable",
                                         .before = names.of_module(module.name),
                                         .delay = kDelayByOrigin.at(static_cast<std::size_t>(module.origin))});
    for (const auto& [name, value] : module.variables.sample(objects.memory(), kMostModuleVariables)) {
      scope.variables.push_back({value, graph::Link::variable, name});
    }
    variables += scope.variables.size();
    if (variables > kMostVariables) return;
  }
}

/// The outermost function comes first. It lasts, while those that it passes a collection to come and go.
void add_running_functions(Objects& objects, Address interpreter, const Names& names,
                           std::vector<graph::Scope>& scopes) {
  std::size_t variables = 0;
  for (const auto& frames : find_running_frames(objects, interpreter)) {
    for (const auto& [frame, code] : frames) {
      const auto function =
          names.of_member(objects.text_at(objects.memory().pointer(code + objects.layout().code.co_name)));
      scopes.push_back({.kind = "the local variable",
                        .after = function.empty() ? "" : " in " + function + "()",
                        .delay = kLocalsDelay,
                        .variables = locals_of(objects, frame)});
      variables += scopes.back().variables.size();
      if (variables > kMostVariables) return;
    }
  }
}

}  // namespace

Address frame_of_generator(Objects& objects, Address generator) {
  const auto frame = generator + objects.layout().frame.gi_iframe;
  return objects.layout().minor < 11 ? objects.memory().pointer(frame) : frame;
}

std::vector<graph::Reference> locals_of(Objects& objects, Address frame) {
  auto& memory = objects.memory();
  const auto& layout = objects.layout();
  const auto code = untagged(memory.pointer(frame + layout.frame.f_executable));
  if (!objects.at(code, Kind::code)) return {};
  std::vector<graph::Reference> locals;
  for (const auto name : objects.items_at(memory.pointer(code + layout.code.co_localsplusnames))) {
    const auto value = memory.pointer(frame + layout.frame.localsplus + locals.size() * kWord);
    locals.push_back({untagged(value), graph::Link::variable, name});
  }
  return locals;
}

std::vector<graph::Scope> find_scopes(Objects& objects, Address interpreter, std::span<const Module> modules,
                                      const Names& names) {
  std::vector<graph::Scope> scopes;
  // What a package reaches no sooner than the standard library does, as it does the table of loggers, is not its own.
  const auto is_package = [](const Module& module) { return module.origin == Module::Origin::package; };
  std::vector ordered(modules.begin(), modules.end());
  std::ranges::stable_partition(ordered, std::not_fn(is_package));
  add_modules(objects, ordered, names, scopes);
  add_running_functions(objects, interpreter, names, scopes);
  return scopes;
}

}  // namespace memscout::runtimes::cpython
