#include "agent/runtimes/v8/layout.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

namespace memscout::runtimes::v8 {
namespace {

constexpr std::array<Layout, 4> kLayouts{{
    {.node = 20,
     .major = 11,
     .minor = 3,
     .page = {.size = 0, .heap = 2, .area_start = 3, .area_end = 4, .allocated_bytes = 5, .owner = 8, .flags = 1},
     .heap = {.isolate = 10,
              .max_old_generation_size = 28,
              .space = 57,
              .ms_count = 72,
              .old_generation_size_at_last_gc = 318},
     .space = {.lo_space = 6, .trusted_space = 0, .paged_size = 19, .large_objects_size = 12},
     .object = {.shared_function_info = 3, .name_or_scope_info = 2, .byte_length = 4, .free_space_unit = 1}},
    {.node = 22,
     .major = 12,
     .minor = 4,
     .page = {.metadata = 1,
              .size = 2,
              .heap = 3,
              .area_start = 4,
              .area_end = 5,
              .allocated_bytes = 6,
              .owner = 9,
              .flags = 0},
     .heap = {.isolate = 3,
              .max_old_generation_size = 9,
              .space = 39,
              .ms_count = 54,
              .old_generation_size_at_last_gc = 258},
     .space = {.lo_space = 7, .trusted_space = 5, .paged_size = 14, .large_objects_size = 12},
     .object = {.shared_function_info = 4, .name_or_scope_info = 2, .byte_length = 4, .free_space_unit = 1}},
    {.node = 24,
     .major = 13,
     .minor = 6,
     .page = {.metadata = 1,
              .size = 6,
              .heap = 8,
              .area_start = 9,
              .area_end = 7,
              .allocated_bytes = 3,
              .owner = 10,
              .flags = 0},
     .heap = {.isolate = 3,
              .max_old_generation_size = 10,
              .space = 44,
              .ms_count = 71,
              .old_generation_size_at_last_gc = 266},
     .space = {.lo_space = 8, .trusted_space = 5, .paged_size = 15, .large_objects_size = 13},
     .object = {.shared_function_info = 4, .name_or_scope_info = 3, .byte_length = 5, .free_space_unit = kWord}},
    {.node = 26,
     .major = 14,
     .minor = 6,
     .page = {.metadata = 1,
              .size = 6,
              .heap = 8,
              .area_start = 9,
              .area_end = 7,
              .allocated_bytes = 3,
              .owner = 10,
              .flags = 0},
     .heap = {.isolate = 1,
              .limits = 249,
              .max_old_generation_size = 6,
              .space = 35,
              .ms_count = 72,
              .old_generation_size_at_last_gc = 9},
     .space = {.lo_space = 8, .trusted_space = 5, .paged_size = 13, .large_objects_size = 11},
     .object = {.shared_function_info = 4, .name_or_scope_info = 3, .byte_length = 5, .free_space_unit = kWord}},
}};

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

constexpr auto kOptionalTypeSymbols = std::to_array<std::pair<const char*, std::uint16_t InstanceTypes::*>>({
    {"type_JSAsyncFunctionObject__JS_ASYNC_FUNCTION_OBJECT_TYPE", &InstanceTypes::async_function},
    {"type_BytecodeArray__BYTECODE_ARRAY_TYPE", &InstanceTypes::bytecode_array},
    {"type_ContextCell__CONTEXT_CELL_TYPE", &InstanceTypes::context_cell},
    {"type_JSGeneratorObject__JS_GENERATOR_OBJECT_TYPE", &InstanceTypes::generator},
    {"type_PromiseReaction__PROMISE_REACTION_TYPE", &InstanceTypes::promise_reaction},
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
    return fail("it runs {}, and only those of the even versions of Node from {} to {} can be read",
                major == 0 ? "a V8 that does not give its version" : fmt::format("V8 {}.{}", major, minor),
                kLayouts.front().node, kLayouts.back().node);
  }
  auto layout = *known;
  for (const auto& [name, type] : kTypeSymbols) {
    layout.types.*type = static_cast<std::uint16_t>(value_of(std::string("v8dbg_") + name));
    if (layout.types.*type == 0) return fail("this build of Node {} has no table for debuggers", layout.node);
  }
  for (const auto& [name, type] : kOptionalTypeSymbols)
    layout.types.*type = static_cast<std::uint16_t>(value_of(std::string("v8dbg_") + name));
  if (const auto header = value_of("v8dbg_class_DescriptorArray__header_size__uintptr_t"); header > 0)
    layout.first_descriptor = header / kWord;
  if (value_of("v8dbg_TaggedSize") != kWord) return fail("this build of Node {} compresses pointers", layout.node);
  return layout;
}

}  // namespace memscout::runtimes::v8
