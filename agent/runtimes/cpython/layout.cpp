#include "agent/runtimes/cpython/layout.h"

#include <algorithm>
#include <array>
#include <cstdint>

namespace memscout::runtimes::cpython {
namespace {

// clang-format off
constexpr std::array<Layout, 6> kLayouts{{
    // str       type        function  code                       frame              state
    {9,  48, 72, {856, 864}, {16, 32}, {56, 64, 112, 16, 72, 80}, {24, 32, 360, 16}, {32, 8, 24, {}}},
    {10, 48, 72, {864, 872}, {48, 56}, {56, 64, 112, 16, 72, 80}, {24, 32, 352, 16}, {32, 8, 24, {}}},
    {11, 48, 72, {864, 872}, {48, 56}, {24, 32, 120, 56, 96, 0},  {48, 32, 72, 80},  {40, 16, 56, 8}},
    {12, 40, 56, {872, 880}, {48, 56}, {24, 32, 120, 52, 96, 0},  {8, 0, 72, 72},    {40, 72, 56, 0}},
    {13, 40, 56, {872, 880}, {48, 56}, {24, 32, 120, 52, 96, 0},  {8, 0, 72, 72},    {0, 0, 72, {}}},
    {14, 40, 56, {872, 880}, {48, 56}, {24, 32, 120, 52, 96, 0},  {8, 0, 80, 72},    {0, 0, 72, {}}},
}};
// clang-format on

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
    found.layout.state.interpreters = memory.pointer(found.runtime + kInterpretersRow);
    found.layout.state.threads = memory.pointer(found.runtime + kThreadsRow);
  }
  return found;
}

}  // namespace memscout::runtimes::cpython
