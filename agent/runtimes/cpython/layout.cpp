#include "agent/runtimes/cpython/layout.h"

#include <algorithm>
#include <array>
#include <cstdint>

namespace memscout::runtimes::cpython {
namespace {

constexpr std::array<Layout, 6> kLayouts{{
    {.minor = 9,
     .ascii_object_size = 48,
     .compact_object_size = 72,
     .type = {.ht_qualname = 856, .ht_cached_keys = 864},
     .function = {.func_code = 16, .func_defaults = 32},
     .code = {.co_consts = 56,
              .co_names = 64,
              .co_name = 112,
              .co_argcount = 16,
              .co_localsplusnames = 72,
              .co_freevars = 80,
              .co_firstlineno = 40},
     .frame = {.previous = 24, .f_executable = 32, .localsplus = 360, .gi_iframe = 16},
     .state = {.interpreters_head = 32, .threads_head = 8, .current_frame = 24}},
    {.minor = 10,
     .ascii_object_size = 48,
     .compact_object_size = 72,
     .type = {.ht_qualname = 864, .ht_cached_keys = 872},
     .function = {.func_code = 48, .func_defaults = 56},
     .code = {.co_consts = 56,
              .co_names = 64,
              .co_name = 112,
              .co_argcount = 16,
              .co_localsplusnames = 72,
              .co_freevars = 80,
              .co_firstlineno = 40},
     .frame = {.previous = 24, .f_executable = 32, .localsplus = 352, .gi_iframe = 16},
     .state = {.interpreters_head = 32, .threads_head = 8, .current_frame = 24}},
    {.minor = 11,
     .ascii_object_size = 48,
     .compact_object_size = 72,
     .type = {.ht_qualname = 864, .ht_cached_keys = 872},
     .function = {.func_code = 48, .func_defaults = 56},
     .code = {.co_consts = 24,
              .co_names = 32,
              .co_name = 120,
              .co_argcount = 56,
              .co_localsplusnames = 96,
              .co_freevars = 0,
              .co_firstlineno = 72},
     .frame = {.previous = 48, .f_executable = 32, .localsplus = 72, .gi_iframe = 80},
     .state = {.interpreters_head = 40, .threads_head = 16, .current_frame = 56, .cframe_current_frame = 8}},
    {.minor = 12,
     .ascii_object_size = 40,
     .compact_object_size = 56,
     .type = {.ht_qualname = 872, .ht_cached_keys = 880},
     .function = {.func_code = 48, .func_defaults = 56},
     .code = {.co_consts = 24,
              .co_names = 32,
              .co_name = 120,
              .co_argcount = 52,
              .co_localsplusnames = 96,
              .co_freevars = 0,
              .co_firstlineno = 68},
     .frame = {.previous = 8, .f_executable = 0, .localsplus = 72, .gi_iframe = 72},
     .state = {.interpreters_head = 40, .threads_head = 72, .current_frame = 56, .cframe_current_frame = 0}},
    {.minor = 13,
     .ascii_object_size = 40,
     .compact_object_size = 56,
     .type = {.ht_qualname = 872, .ht_cached_keys = 880},
     .function = {.func_code = 48, .func_defaults = 56},
     .code = {.co_consts = 24,
              .co_names = 32,
              .co_name = 120,
              .co_argcount = 52,
              .co_localsplusnames = 96,
              .co_freevars = 0,
              .co_firstlineno = 68},
     .frame = {.previous = 8, .f_executable = 0, .localsplus = 72, .gi_iframe = 72},
     .state = {.interpreters_head = 0, .threads_head = 0, .current_frame = 72}},
    {.minor = 14,
     .ascii_object_size = 40,
     .compact_object_size = 56,
     .type = {.ht_qualname = 872, .ht_cached_keys = 880},
     .function = {.func_code = 48, .func_defaults = 56},
     .code = {.co_consts = 24,
              .co_names = 32,
              .co_name = 120,
              .co_argcount = 52,
              .co_localsplusnames = 96,
              .co_freevars = 0,
              .co_firstlineno = 68},
     .frame = {.previous = 8, .f_executable = 0, .localsplus = 80, .gi_iframe = 72},
     .state = {.interpreters_head = 0, .threads_head = 0, .current_frame = 72}},
}};

/// From 3.13, _PyRuntime begins with a table of offsets for debuggers. These are its rows for the lists.
constexpr int kFirstWithDebugOffsets = 13;
constexpr Bytes kInterpretersRow = 40;
constexpr Bytes kThreadsRow = 72;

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
  const auto* layout = std::ranges::find(kLayouts, minor, &Layout::minor);
  if (layout == kLayouts.end()) {
    return fail("it is {}, and only CPython 3.{} to 3.{} can be read",
                minor == 0 ? "an older Python" : fmt::format("Python 3.{}", minor), kLayouts.front().minor,
                kLayouts.back().minor);
  }
  Interpreter found{.layout = *layout, .type_type = symbols["PyType_Type"], .runtime = symbols["_PyRuntime"]};
  // A program that names the variable has the copy that is used, and the library's is left untouched.
  if (const auto copies = memory.symbols(memory.program(), {"PyType_Type"}); copies.contains("PyType_Type")) {
    found.type_type = copies.at("PyType_Type");
  }
  if (memory.pointer(found.type_type + sizeof(Address)) != found.type_type) {
    return fail("this build of Python 3.{} has other object headers, as free-threaded builds do", minor);
  }
  if (minor >= kFirstWithDebugOffsets) {
    found.layout.state.interpreters_head = memory.pointer(found.runtime + kInterpretersRow);
    found.layout.state.threads_head = memory.pointer(found.runtime + kThreadsRow);
  }
  return found;
}

}  // namespace memscout::runtimes::cpython
