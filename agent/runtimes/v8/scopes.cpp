#include "agent/runtimes/v8/scopes.h"

#include <algorithm>
#include <tuple>

namespace memscout::runtimes::v8 {
namespace {

constexpr std::size_t kMostContexts = 12'000;
constexpr std::size_t kMostGlobalObjects = 16;
constexpr std::uint64_t kMostGlobals = 2048;
constexpr std::size_t kMostScopeVariables = 120'000;
constexpr int kMostNesting = 32;

/// See Scope::delay. A closure's variable is only the best name if no module's leads to the same collection.
std::uint8_t delay_of(ScriptName::Origin origin, bool is_outermost) {
  constexpr int kPerOrigin = 3, kClosure = 3;
  return static_cast<std::uint8_t>(kPerOrigin * static_cast<int>(origin) + (is_outermost ? 0 : kClosure));
}
constexpr std::uint8_t kGlobalsDelay = 1;

bool is_inner_context(Objects& objects, Address context) {
  const auto* shape = objects.shape_of(context);
  return shape != nullptr && objects.types().is_context(shape->type) && shape->type != objects.types().native_context();
}

std::vector<graph::Reference> references_to(const std::vector<Property>& properties, graph::Link link) {
  std::vector<graph::Reference> references;
  for (const auto& [name, value] : properties) {
    if (is_pointer(value)) references.push_back({value, link, name});
  }
  return references;
}

}  // namespace

void Scopes::add_chain(Objects& objects, Address shared, Address context) {
  if (contexts_.contains(context) || !is_inner_context(objects, context)) return;
  const auto script = ScriptName::of(objects, script_of(objects, shared));
  for (int depth = 0; depth < kMostNesting && contexts_.size() < kMostContexts; ++depth) {
    const auto outer = objects.word(context, kContextPrevious);
    const bool is_outermost = !is_inner_context(objects, outer);
    if (!contexts_.try_emplace(context, Context{objects.word(context, kContextScope), script, is_outermost}).second)
      return;
    if (is_outermost) return;
    context = outer;
  }
}

bool Scopes::check(Objects& objects) {
  bool has_all_modules = !contexts_.empty();
  std::erase_if(contexts_, [&](const auto& known) {
    const auto& [address, context] = known;
    const bool is_gone =
        !is_inner_context(objects, address) || objects.word(address, kContextScope) != context.scope_info;
    if (is_gone && context.is_outermost) has_all_modules = false;
    return is_gone;
  });
  return has_all_modules;
}

void Scopes::add(Objects& objects, const Closures& closures) {
  for (const auto& [shared, contexts] : closures.contexts) {
    for (const auto context : contexts) add_chain(objects, shared, context);
  }

  std::map<Address, std::size_t> instances;
  for (const auto& [address, context] : contexts_) ++instances[context.scope_info];
  std::erase_if(contexts_, [&](const auto& known) { return instances[known.second.scope_info] >= Closures::kMany; });
}

void Scopes::find_global_objects(Objects& objects, const std::set<Address>& heaps) {
  // V8's record of a heap has the first of a list of native contexts, whose last word leads to the next.
  constexpr std::size_t kSearchedWords = 512;
  const auto is_native = [&](Address word) { return objects.is(word, objects.types().native_context()); };
  globals_.clear();
  for (const auto heap : heaps) {
    const auto words = objects.memory().read_array<Address>(heap, kSearchedWords);
    const auto first = std::ranges::find_if(words, is_native);
    auto context = first == words.end() ? 0 : *first;
    for (std::size_t count = 0; count < kMostGlobalObjects && is_native(context); ++count) {
      const auto global = objects.word(context, kContextExtension);
      if (objects.is(global, objects.types().global_object) && globals_.size() < kMostGlobalObjects)
        globals_.insert(global);
      context = objects.word(context, 2 + objects.length(context) - 1);
    }
  }
}

std::vector<graph::Scope> Scopes::list(Objects& objects, const ProgramCode& code) const {
  std::vector<std::tuple<std::uint8_t, std::string, Address>> ordered;
  ordered.reserve(contexts_.size());
  for (const auto& [address, context] : contexts_) {
    ordered.emplace_back(delay_of(context.script.origin, context.is_outermost), context.script.text, address);
  }
  std::ranges::sort(ordered);  // not by address, so that the same path wins after objects have moved

  std::vector<graph::Scope> scopes;
  for (const auto global : globals_) {
    const auto* shape = objects.shape_of(global);
    if (shape == nullptr) continue;
    scopes.push_back(
        {.kind = "the property",
         .before = "globalThis",
         .delay = kGlobalsDelay,
         .variables = references_to(objects.properties_of(global, *shape, kMostGlobals), graph::Link::field)});
  }
  std::size_t variables = 0;
  for (const auto& [delay, script, address] : ordered) {
    scopes.push_back({.kind = "the variable",
                      .after = code.has(script) ? " in " + script : "",
                      .delay = delay,
                      .variables = references_to(variables_of(objects, address), graph::Link::variable)});
    variables += scopes.back().variables.size();
    if (variables > kMostScopeVariables) break;
  }
  return scopes;
}

bool Scopes::is_module(Address context) const {
  const auto found = contexts_.find(context);
  return found != contexts_.end() && found->second.is_outermost;
}

}  // namespace memscout::runtimes::v8
