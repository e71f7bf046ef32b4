#include "agent/runtimes/cpython/layout.h"

#include <algorithm>
#include <array>
#include <cstdint>

namespace memscout::runtimes::cpython {
namespace {

/// From 3.13, _PyRuntime begins with _Py_DebugOffsets, a table of offsets for debuggers (pycore_debug_offsets.h). It is
/// right for every build and patch release, but its rows have no names and move between minor versions.
struct Version {
  Layout fixed;
  Layout in_debug_offsets;  ///< For each field that the table has, the place of its row.
};

constexpr std::array<Version, 7> kVersions{{
    {.fixed = {.minor = 9,
               .ascii_object_size = 48,
               .tuple_ob_item = 24,
               .compact_object_size = 72,
               .type = {.ht_qualname = 856, .ht_cached_keys = 864},
               .function = {.func_code = 16, .func_defaults = 32},
               .code = {.co_consts = 56,
                        .co_names = 64,
                        .co_name = 112,
                        .co_argcount = 16,
                        .co_firstlineno = 40,
                        .co_localsplusnames = 72,
                        .co_freevars = 80},
               .frame = {.previous = 24, .f_executable = 32, .localsplus = 360, .gi_iframe = 16},
               .state = {.interpreters_head = 32, .threads_head = 8, .current_frame = 24}}},
    {.fixed = {.minor = 10,
               .ascii_object_size = 48,
               .tuple_ob_item = 24,
               .compact_object_size = 72,
               .type = {.ht_qualname = 864, .ht_cached_keys = 872},
               .function = {.func_code = 48, .func_defaults = 56},
               .code = {.co_consts = 56,
                        .co_names = 64,
                        .co_name = 112,
                        .co_argcount = 16,
                        .co_firstlineno = 40,
                        .co_localsplusnames = 72,
                        .co_freevars = 80},
               .frame = {.previous = 24, .f_executable = 32, .localsplus = 352, .gi_iframe = 16},
               .state = {.interpreters_head = 32, .threads_head = 8, .current_frame = 24}}},
    {.fixed = {.minor = 11,
               .ascii_object_size = 48,
               .tuple_ob_item = 24,
               .compact_object_size = 72,
               .type = {.ht_qualname = 864, .ht_cached_keys = 872},
               .function = {.func_code = 48, .func_defaults = 56},
               .code = {.co_consts = 24,
                        .co_names = 32,
                        .co_name = 120,
                        .co_argcount = 56,
                        .co_firstlineno = 72,
                        .co_localsplusnames = 96,
                        .co_linetable = 136,
                        .co_code_adaptive = 184},
               .frame = {.previous = 48, .f_executable = 32, .localsplus = 72, .gi_iframe = 80, .instr_ptr = 56},
               .state = {.interpreters_head = 40,
                         .threads_head = 16,
                         .current_frame = 56,
                         .cframe_current_frame = 8,
                         .gil_last_holder = 368}}},
    {.fixed = {.minor = 12,
               .ascii_object_size = 40,
               .tuple_ob_item = 24,
               .compact_object_size = 56,
               .type = {.ht_qualname = 872, .ht_cached_keys = 880},
               .function = {.func_code = 48, .func_defaults = 56},
               .code = {.co_consts = 24,
                        .co_names = 32,
                        .co_name = 120,
                        .co_argcount = 52,
                        .co_firstlineno = 68,
                        .co_localsplusnames = 96,
                        .co_linetable = 136,
                        .co_code_adaptive = 192},
               .frame = {.previous = 8, .f_executable = 0, .localsplus = 72, .gi_iframe = 72, .instr_ptr = 56},
               .state = {.interpreters_head = 40,
                         .threads_head = 72,
                         .current_frame = 56,
                         .cframe_current_frame = 0,
                         .gil_last_holder = 1048}}},
    {.fixed = {.minor = 13,
               .compact_object_size = 56,
               .type = {.ht_qualname = 872, .ht_cached_keys = 880},
               .function = {.func_code = 48, .func_defaults = 56},
               .code = {.co_consts = 24, .co_names = 32, .co_executors = 152},
               .frame = {.gi_iframe = 72}},
     .in_debug_offsets = {.ascii_object_size = 560,
                          .tuple_ob_item = 408,
                          .code = {.co_name = 288,
                                   .co_argcount = 320,
                                   .co_firstlineno = 312,
                                   .co_localsplusnames = 328,
                                   .co_linetable = 304,
                                   .co_code_adaptive = 344},
                          .frame = {.previous = 232, .f_executable = 240, .localsplus = 256, .instr_ptr = 248},
                          .state = {.interpreters_head = 40,
                                    .threads_head = 72,
                                    .current_frame = 184,
                                    .gil_last_holder = 144}}},
    {.fixed = {.minor = 14,
               .compact_object_size = 56,
               .type = {.ht_qualname = 872, .ht_cached_keys = 880},
               .function = {.func_code = 48, .func_defaults = 56},
               .code = {.co_consts = 24, .co_names = 32, .co_executors = 152}},
     .in_debug_offsets =
         {.ascii_object_size = 640,
          .tuple_ob_item = 456,
          .code = {.co_name = 328,
                   .co_argcount = 360,
                   .co_firstlineno = 352,
                   .co_localsplusnames = 368,
                   .co_linetable = 344,
                   .co_code_adaptive =
                       384},
          .frame = {.previous = 256, .f_executable = 264, .localsplus = 280, .gi_iframe = 680, .instr_ptr = 272},
          .state = {.interpreters_head = 40, .threads_head = 72, .current_frame = 208, .gil_last_holder = 152}}},
    {.fixed = {.minor = 15,
               .type = {.ht_qualname = 880},
               .function = {.func_code = 48, .func_defaults = 56},
               .code = {.co_consts = 24, .co_names = 32, .co_executors = 152}},
     .in_debug_offsets =
         {.ascii_object_size = 736,
          .tuple_ob_item = 552,
          .compact_object_size = 744,
          .type = {.ht_cached_keys = 536},
          .code = {.co_name = 392,
                   .co_argcount = 424,
                   .co_firstlineno = 416,
                   .co_localsplusnames = 432,
                   .co_linetable = 408,
                   .co_code_adaptive =
                       448},
          .frame = {.previous = 320, .f_executable = 328, .localsplus = 344, .gi_iframe = 808, .instr_ptr = 336},
          .state = {.interpreters_head = 40,
                    .threads_head = 72,
                    .current_frame = 208,
                    .gil_last_holder = 152,
                    .gc = 88,
                    .generation_stats = 784}}},
}};

constexpr int kFirstWithDebugOffsets = 13;

/// Those that some version's table has.
auto debug_fields(Layout& layout) {
  auto& code = layout.code;
  auto& frame = layout.frame;
  auto& state = layout.state;
  return std::array{&layout.ascii_object_size,
                    &layout.tuple_ob_item,
                    &layout.compact_object_size,
                    &layout.type.ht_cached_keys,
                    &code.co_name,
                    &code.co_argcount,
                    &code.co_firstlineno,
                    &code.co_localsplusnames,
                    &code.co_linetable,
                    &code.co_code_adaptive,
                    &frame.previous,
                    &frame.f_executable,
                    &frame.localsplus,
                    &frame.gi_iframe,
                    &frame.instr_ptr,
                    &state.interpreters_head,
                    &state.threads_head,
                    &state.current_frame,
                    &state.gil_last_holder,
                    &state.gc,
                    &state.generation_stats};
}

/// Nothing if the table is not there, or has what cannot be an offset.
std::optional<Layout> with_debug_offsets(Memory& memory, Address runtime, Version version) {
  constexpr std::array kCookie{'x', 'd', 'e', 'b', 'u', 'g', 'p', 'y'};
  constexpr Bytes kLargestOffset = kMiB;  // the largest struct, the interpreter's state, has a quarter of this
  if (memory.read<std::array<char, kCookie.size()>>(runtime) != kCookie) return std::nullopt;
  const auto fields = debug_fields(version.fixed);
  const auto rows = debug_fields(version.in_debug_offsets);
  for (std::size_t index = 0; index < rows.size(); ++index) {
    if (*rows.at(index) == 0) continue;
    const auto offset = memory.read<Bytes>(runtime + *rows.at(index));
    if (!offset || *offset > kLargestOffset) return std::nullopt;
    *fields.at(index) = *offset;
  }
  return version.fixed;
}

/// 0 for one before 3.9. Py_Version came with 3.11; the two before it are told by functions that they added.
int minor_version(Memory& memory, const Memory::Symbols& symbols) {
  if (const auto version = symbols.find("Py_Version"); version != symbols.end()) {
    return memory.read<std::uint8_t>(version->second + 2).value_or(0);
  }
  if (symbols.contains("Py_NewRef")) return 10;
  return symbols.contains("PyCMethod_New") ? 9 : 0;
}

}  // namespace

Result<std::optional<Interpreter>> find_interpreter(Memory& memory) {
  Memory::Symbols symbols;
  for (const auto* file : {memory.library("libpython3."), memory.library("libpython2."), memory.program()}) {
    symbols = memory.symbols(file, {"PyType_Type", "_PyRuntime", "Py_Version", "Py_NewRef", "PyCMethod_New"});
    if (symbols.contains("PyType_Type")) break;
  }
  if (!symbols.contains("PyType_Type")) return std::nullopt;

  const auto minor = minor_version(memory, symbols);
  const auto* version = std::ranges::find(kVersions, minor, [](const Version& each) { return each.fixed.minor; });
  if (version == kVersions.end()) {
    return fail("it is {}, and only CPython 3.{} to 3.{} can be read",
                minor == 0 ? "an older Python" : fmt::format("Python 3.{}", minor), kVersions.front().fixed.minor,
                kVersions.back().fixed.minor);
  }
  Interpreter found{.layout = version->fixed, .type_type = symbols["PyType_Type"], .runtime = symbols["_PyRuntime"]};
  // A program that names the variable has the copy that is used, and the library's is left untouched.
  if (const auto copies = memory.symbols(memory.program(), {"PyType_Type"}); copies.contains("PyType_Type")) {
    found.type_type = copies.at("PyType_Type");
  }
  if (memory.pointer(found.type_type + sizeof(Address)) != found.type_type) {
    return fail("this build of Python 3.{} has other object headers, as free-threaded builds do", minor);
  }
  if (minor >= kFirstWithDebugOffsets) {
    const auto layout = with_debug_offsets(memory, found.runtime, *version);
    if (!layout) return fail("this build of Python 3.{} has no table of offsets for debuggers that can be read", minor);
    found.layout = *layout;
  }
  return found;
}

}  // namespace memscout::runtimes::cpython
