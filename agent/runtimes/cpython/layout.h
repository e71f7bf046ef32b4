#pragma once

// Where each version of CPython keeps what the reader needs. These offsets do not change within a minor version.

#include <optional>

#include "agent/process/memory.h"

namespace memscout::runtimes::cpython {

struct Layout {
  int minor = 0;  ///< Of Python 3.
  Bytes ascii_header = 0;
  Bytes compact_header = 0;
  struct {
    Bytes qualname, shared_keys;
  } type{};
  struct {
    Bytes code, defaults;  ///< The keyword defaults and the closure follow the defaults.
  } function{};
  struct Code {
    Bytes constants, names, name, argument_count, locals;
    Bytes free_variables;  ///< 0 where they are the last of the locals.

    [[nodiscard]] Bytes file() const { return name - sizeof(Address); }
  } code{};
  struct {
    Bytes previous, code, locals;
    Bytes in_generator;  ///< Where a generator has its frame; before 3.11, a pointer to it.
  } frame{};
  struct {
    Bytes interpreters, threads, frame;
    std::optional<Bytes> frame_in_c_frame;  ///< In 3.11 and 3.12 a thread leads to its frame by one more pointer.
  } state{};
};

struct Interpreter {
  Layout layout;
  Address type_type = 0;  ///< PyType_Type.
  Address runtime = 0;    ///< _PyRuntime.
};

/// Nothing if the process has none. An error for a version or a build whose layout is not known.
Result<std::optional<Interpreter>> find_interpreter(Memory& memory);

}  // namespace memscout::runtimes::cpython
