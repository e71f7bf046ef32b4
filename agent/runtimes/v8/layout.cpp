#include "agent/runtimes/v8/layout.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

namespace memscout::runtimes::v8 {
namespace {

// clang-format off
constexpr std::array<Layout, 3> kLayouts{{
    //           page                        heap                    space           object
    {20, 11, 3, {{}, 0, 2, 3, 4, 5, 8, 1},  {10, 28, 57, 72, 318},  {6, 0, 18, 12}, {3, 2, 4, 1}},
    {22, 12, 4, {1, 2, 3, 4, 5, 6, 9, 0},   {3, 9, 39, 54, 258},    {7, 5, 13, 12}, {4, 2, 4, 1}},
    {24, 13, 6, {1, 6, 8, 9, 7, 3, 10, 0},  {3, 10, 44, 71, 266},   {8, 5, 15, 13}, {4, 3, 5, kWord}},
}};
// clang-format on

constexpr auto kTypeSymbols = std::to_array<std::pair<const char*, std::uint16_t InstanceTypes::*>>({
    {"type_JSArray__JS_ARRAY_TYPE", &InstanceTypes::array},
    {"type_JSArrayBuffer__JS_ARRAY_BUFFER_TYPE", &InstanceTypes::array_buffer},
    {"type_JSBoundFunction__JS_BOUND_FUNCTION_TYPE", &InstanceTypes::bound_function},
    {"type_ByteArray__BYTE_ARRAY_TYPE", &InstanceTypes::byte_array},
    {"type_Cell__CELL_TYPE", &InstanceTypes::cell},
    {"type_DescriptorArray__DESCRIPTOR_ARRAY_TYPE", &InstanceTypes::descriptor_array},
    {"type_FixedDoubleArray__FIXED_DOUBLE_ARRAY_TYPE", &InstanceTypes::double_array},
    {"type_FeedbackVector__FEEDBACK_VECTOR_TYPE", &InstanceTypes::feedback_vector},
    {"FirstContextType", &InstanceTypes::first_context},
    {"type_FixedArray__FIXED_ARRAY_TYPE", &InstanceTypes::fixed_array},
    {"type_JSFunction__JS_FUNCTION_TYPE", &InstanceTypes::function},
    {"type_JSGlobalObject__JS_GLOBAL_OBJECT_TYPE", &InstanceTypes::global_object},
    {"type_Map__MAP_TYPE", &InstanceTypes::hidden_class},
    {"type_JSMap__JS_MAP_TYPE", &InstanceTypes::js_map},
    {"type_JSSet__JS_SET_TYPE", &InstanceTypes::js_set},
    {"LastContextType", &InstanceTypes::last_context},
    {"type_PropertyArray__PROPERTY_ARRAY_TYPE", &InstanceTypes::property_array},
    {"type_PropertyCell__PROPERTY_CELL_TYPE", &InstanceTypes::property_cell},
    {"type_JSProxy__JS_PROXY_TYPE", &InstanceTypes::proxy},
    {"type_ScopeInfo__SCOPE_INFO_TYPE", &InstanceTypes::scope_info},
    {"type_Script__SCRIPT_TYPE", &InstanceTypes::script},
    {"type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE", &InstanceTypes::shared_function},
    {"type_WeakArrayList__WEAK_ARRAY_LIST_TYPE", &InstanceTypes::weak_array_list},
    {"type_WeakFixedArray__WEAK_FIXED_ARRAY_TYPE", &InstanceTypes::weak_fixed_array},
    {"type_JSWeakMap__JS_WEAK_MAP_TYPE", &InstanceTypes::weak_map},
    {"type_JSWeakSet__JS_WEAK_SET_TYPE", &InstanceTypes::weak_set},
});

constexpr const char* kMajorSymbol = "_ZN2v88internal7Version6major_E";
constexpr const char* kMinorSymbol = "_ZN2v88internal7Version6minor_E";

}  // namespace

Result<std::optional<Layout>> find_layout(Memory& memory) {
  const auto* library = memory.library("libnode.");
  const auto symbols =
      memory.symbols(library != nullptr ? library : memory.program(), {"v8dbg_", kMajorSymbol, kMinorSymbol});
  if (symbols.empty()) return std::nullopt;
  const auto value_of = [&](const std::string& name) {
    const auto symbol = symbols.find(name);
    return symbol == symbols.end() ? 0 : memory.read<std::int32_t>(symbol->second).value_or(0);
  };

  const auto major = value_of(kMajorSymbol);
  const auto minor = value_of(kMinorSymbol);
  const auto* known = std::ranges::find(kLayouts, major, &Layout::major);
  if (known == kLayouts.end() || known->minor != minor) {
    return fail("it runs {}, and only that of Node 20, 22 and 24 can be read",
                major == 0 ? "a V8 that does not give its version" : fmt::format("V8 {}.{}", major, minor));
  }
  auto layout = *known;
  for (const auto& [name, type] : kTypeSymbols) {
    layout.types.*type = static_cast<std::uint16_t>(value_of(std::string("v8dbg_") + name));
    if (layout.types.*type == 0) return fail("this build of Node {} has no table for debuggers", layout.node);
  }
  layout.types.promise_reaction =
      static_cast<std::uint16_t>(value_of("v8dbg_type_PromiseReaction__PROMISE_REACTION_TYPE"));
  layout.types.bytecode_array = static_cast<std::uint16_t>(value_of("v8dbg_type_BytecodeArray__BYTECODE_ARRAY_TYPE"));
  if (value_of("v8dbg_TaggedSize") != kWord) return fail("this build of Node {} compresses pointers", layout.node);
  return layout;
}

}  // namespace memscout::runtimes::v8
