#include "agent/runtimes/v8/names.h"

#include <algorithm>
#include <array>

namespace memscout::runtimes::v8 {
namespace {

enum OwnKind : TypeKey { kInternals, kString, kNumber, kArray, kMap, kSet, kObject, kContext, kReaction };
constexpr std::array kOwnNames{"(V8's own objects)",    "string",          "number", "Array", "Map", "Set", "Object",
                               "(closures' variables)", "promise reaction"};

constexpr std::size_t kNamedProperties = 4;
constexpr std::size_t kPropertiesTried = 12;
constexpr std::uint64_t kMostMethods = 512;

// A ScopeInfo has flags, two counts, perhaps more numbers, the variables' names, a number for each, and the function's
// name. From this many variables on, their names are in a table.
constexpr std::uint64_t kNamesInTable = 75;
constexpr std::uint64_t kMostVariables = 1 << 16;

/// A private field's name begins with one.
std::string_view without_hash(std::string_view name) { return name.substr(name.starts_with('#') ? 1 : 0); }

Bytes past_numbers(Objects& objects, Address scope, Bytes index) {
  constexpr Bytes kMostNumbers = 4;
  const auto end = index + kMostNumbers;
  while (index < end && is_small_integer(objects.word(scope, index))) ++index;
  return index;
}

}  // namespace

Classified classify(const InstanceTypes& types, const Shape& shape) {
  const auto type = shape.type;
  if (types.is_js_object(type)) return {shape.address};
  if (InstanceTypes::is_string(type)) return {kString};
  if (type == InstanceTypes::kNumber) return {kNumber};
  if (type == types.promise_reaction) return {kReaction};
  if (types.is_context(type)) return {kContext};
  if (type == types.fixed_array || type == types.double_array) return {kArray, true};
  if (type == types.ordered_map()) return {kMap, true};
  if (type == types.ordered_set()) return {kSet, true};
  if (type == types.name_dictionary() || type == types.number_dictionary() || type == types.property_array)
    return {kObject, true};
  return {kInternals};
}

std::vector<Property> variables_of(Objects& objects, Address context) {
  const auto scope = objects.word(context, 2);
  const auto count = small_integer(objects.word(scope, kScopeVariables));
  if (!objects.is(scope, objects.types().scope_info) || count > kMostVariables) return {};
  // Before the variables are the scope, the outer context and perhaps an extension; after them, perhaps the function.
  const bool has_function =
      ((objects.word(scope, kScopeFlags) >> (objects.layout().major < 13 ? 32 : 0)) >> 12 & 3) == 2;
  const auto before = objects.length(context) - count - (has_function ? 1 : 0);
  if (before != 2 && before != 3) return {};

  std::vector<Property> variables;
  const auto add = [&](Address name, std::uint64_t index) {
    if (index >= count || !objects.is_string(name)) return;
    const auto value = objects.word(context, 2 + before + index);
    // From V8 14 a variable that may be assigned to is kept in a cell, so that compiled code can depend on it.
    const auto cell = objects.types().context_cell;
    variables.push_back({name, cell != 0 && objects.is(value, cell) ? objects.word(value, 1) : value});
  };
  const auto names = past_numbers(objects, scope, kScopeVariables + 1);
  const auto add_table = [&](Address table, const auto& add_entry) {
    const auto found = objects.hash_table(table, 2);
    for (std::uint64_t slot = 0; found && slot < std::min(found->capacity, 4 * kMostVariables); ++slot) {
      add_entry(objects.word(table, found->first + 2 * slot), objects.word(table, found->first + 2 * slot + 1));
    }
  };
  if (count < kNamesInTable) {
    for (std::uint64_t index = 0; index < count; ++index) add(objects.word(scope, names + index), index);
  } else {
    add_table(objects.word(scope, names), [&](Address name, std::uint64_t index) { add(name, small_integer(index)); });
  }
  // What an ES module exports is in cells of the module, its context's extension.
  if (before == 3 && objects.is(context, objects.types().module_context())) {
    add_table(objects.word(objects.word(context, 4), 1), [&](Address name, Address cell) {
      if (objects.is(cell, objects.types().cell)) variables.push_back({name, objects.word(cell, 1)});
    });
  }
  return variables;
}

std::string Names::of_property(Address name) {
  auto text = objects_.text_of(objects_.is(name, InstanceTypes::kSymbol) ? objects_.word(name, 2) : name);
  return code_.has(without_hash(text)) ? text : "";
}

Bytes index_of_function_name(Objects& objects, Address scope) {
  const auto count = small_integer(objects.word(scope, kScopeVariables));
  auto index = kScopeVariables + 1;
  if (count > 0) index = past_numbers(objects, scope, index) + (count < kNamesInTable ? count : 1) + count;
  return past_numbers(objects, scope, index);
}

Address script_of(Objects& objects, Address shared) {
  constexpr Bytes kScriptAfterName = 2;  // src/objects/shared-function-info.tq
  return objects.word(shared, objects.layout().object.name_or_scope_info + kScriptAfterName);
}

std::string Names::of_function(Address shared) {
  if (!objects_.is(shared, objects_.types().shared_function)) return {};
  auto name = objects_.word(shared, objects_.layout().object.name_or_scope_info);
  if (objects_.is(name, objects_.types().scope_info))
    name = objects_.word(name, index_of_function_name(objects_, name));
  return of_variable(name);
}

/// The constructor that a shape names is that of the base class, so this asks the prototype.
Address Names::constructor_of(const Shape& shape) {
  const auto* prototype = objects_.shape_of(shape.prototype);
  if (prototype == nullptr || !objects_.types().is_js_object(prototype->type)) return 0;
  for (const auto& [name, value] : objects_.properties_of(shape.prototype, *prototype, kMostMethods)) {
    if (objects_.text_of(name) == "constructor") return value;
  }
  return 0;
}

std::string Names::of_class(const Shape& shape) {
  const auto [found, added] = classes_.try_emplace(shape.prototype);
  if (!added) return found->second;
  found->second = of_function(objects_.word(constructor_of(shape), objects_.layout().object.shared_function_info));
  if (found->second == "Object") found->second.clear();
  return found->second;
}

std::string Names::of_shape(const Shape& shape) {
  if (shape.type == objects_.types().bound_function) return "function (bound)";
  if (auto name = of_class(shape); !name.empty()) return name == "FastBuffer" ? "Buffer" : name;
  std::string properties;
  std::size_t named = 0;
  for (const auto property : objects_.property_names(shape, kPropertiesTried)) {
    const auto name = of_property(property);
    if (!name.empty() && code_.had_at_first(without_hash(name)) && named++ < kNamedProperties)
      properties += (properties.empty() ? "" : ", ") + name;
  }
  return properties.empty() ? "Object" : "Object {" + properties + "}";
}

const std::string& Names::of_type(TypeKey key) {
  const auto [found, added] = types_.try_emplace(key);
  auto& name = found->second;
  if (!added) return name;
  if (key < kOwnNames.size()) {
    name = kOwnNames[key];
  } else if (const auto* shape = objects_.known_shape(key)) {
    name = of_shape(*shape);
  } else if (objects_.is(key, objects_.types().shared_function)) {
    const auto function = of_function(key);
    name = function.empty() ? "function" : "function " + function;
  }
  return name;
}

}  // namespace memscout::runtimes::v8
