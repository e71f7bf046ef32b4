#include "agent/runtimes/v8/landmarks.h"

#include <algorithm>
#include <filesystem>

#include "agent/runtimes/v8/source_map.h"
#include "agent/runtimes/v8/source_words.h"

namespace memscout::runtimes::v8 {
namespace {

graph::Author author_of(ScriptName::Origin origin) {
  return origin == ScriptName::Origin::program ? graph::Author::program : graph::Author::package;
}

/// Where its parameters begin, in characters. A function that has run has that in its ScopeInfo (scope-info.tq,
/// position_info), and any other in its UncompiledData (shared-function-info.tq).
std::optional<std::uint64_t> start_position(Objects& objects, Address shared, std::uint64_t source_length) {
  constexpr Bytes kPositionsOfUncompiled = 2;
  const auto is_span = [source_length](std::uint64_t start, std::uint64_t end) {
    return start < end && end <= source_length;
  };
  const auto scope = objects.word(shared, objects.layout().object.name_or_scope_info);
  if (!objects.is(scope, objects.types().scope_info)) {
    const auto both = objects.word(objects.word(shared, kFunctionData), kPositionsOfUncompiled);
    const auto start = static_cast<std::uint32_t>(both);
    return is_span(start, both >> 32) ? std::optional(start) : std::nullopt;
  }
  // Newer versions have it before the variables. Older ones have it after the name, its slot, and perhaps another name.
  const auto name = index_of_function_name(objects, scope);
  for (const auto index : {kScopeVariables + 1, name + 2, name + 3}) {
    const auto start = objects.word(scope, index);
    const auto end = objects.word(scope, index + 1);
    if (index != name && is_small_integer(start) && is_span(small_integer(start), small_integer(end)))
      return small_integer(start);
  }
  return std::nullopt;
}

std::string source_map_beside(Memory& memory, const std::string& script) {
  constexpr Bytes kLargestMap = 12 * kMiB;  // it is held twice while it is parsed
  const auto file = memory.open_file(script + ".map");
  if (!file || static_cast<Bytes>(file->status().st_size) > kLargestMap) return {};
  std::string text(file->status().st_size, '\0');
  text.resize(file->read_bytes(0, text.data(), text.size()));
  return text;
}

}  // namespace

graph::Landmark Landmarks::of(Objects& objects, Names& names, Address object) {
  constexpr Bytes kFunctionOfGenerator = 3;  // js-generator.tq; an async function that waits is one
  const auto* shape = objects.shape_of(object);
  if (shape == nullptr || !objects.types().is_js_object(shape->type)) return {};
  auto function = shape->is_function ? object : names.constructor_of(*shape);
  const bool is_generator = shape->type == objects.types().async_function || shape->type == objects.types().generator;
  if (is_generator) function = objects.word(object, kFunctionOfGenerator);
  return of_function(objects, names, objects.word(function, objects.layout().object.shared_function_info),
                     !shape->is_function && !is_generator);
}

graph::Landmark Landmarks::of_function(Objects& objects, Names& names, Address shared, bool is_constructor) {
  constexpr std::size_t kMostKnown = 256;
  if (!objects.is(shared, objects.types().shared_function)) return {};
  const auto script = script_of(objects, shared);
  auto file = ScriptName::of(objects, script);
  const auto source = objects.letters_of(objects.word(script, kScriptSource));
  if (!source || file.origin == ScriptName::Origin::node || !names.code().has(file.text)) return {};
  const auto start = start_position(objects, shared, source->count);
  if (!start) return {};
  if (known_.size() == kMostKnown) known_.clear();
  auto& landmark = known_[{file.text, *start}];
  if (!landmark.text.empty()) return landmark;

  const auto before = text_of_source(objects.memory(), {source->start, *start, source->wide});
  if (before.size() != *start) return {};
  auto name = names.of_function(shared);
  TextPlace place{std::ranges::count(before, '\n'), static_cast<std::int64_t>(*start - (before.rfind('\n') + 1))};
  if (before.ends_with(name)) place.column -= std::ssize(name);
  if (const auto original = look_up_in_source_map(source_map_beside(objects.memory(), file.path), place)) {
    file = ScriptName::of_path((std::filesystem::path(file.path).parent_path() / original->source).lexically_normal());
    place.line = original->line;
    if (!original->name.empty()) name = original->name;
  }
  if (is_constructor && name.empty()) return {};
  return landmark = {fmt::format("{}{}{} ({}:{})", is_constructor ? "" : "function",
                                 is_constructor || name.empty() ? "" : " ", name, file.text, place.line + 1),
                     author_of(file.origin)};
}

}  // namespace memscout::runtimes::v8
