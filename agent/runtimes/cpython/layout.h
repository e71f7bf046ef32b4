#pragma once

// Where each version of CPython keeps what the reader needs. These offsets do not change within a minor version.

#include <optional>

#include "agent/process/memory.h"

namespace memscout::runtimes::cpython {

/// In bytes, under the names that CPython's headers have now. `scripts/layouts` prints the row of a version.
struct Layout {
  int minor = 0;                  ///< Of Python 3.
  Bytes ascii_object_size = 0;    ///< PyASCIIObject: Include/cpython/unicodeobject.h.
  Bytes tuple_ob_item = 0;        ///< PyTupleObject: Include/cpython/tupleobject.h.
  Bytes compact_object_size = 0;  ///< PyCompactUnicodeObject.
  /// PyHeapTypeObject: Include/cpython/object.h.
  struct {
    Bytes ht_qualname, ht_cached_keys;
  } type{};
  /// PyFunctionObject: Include/cpython/funcobject.h. func_kwdefaults and func_closure follow func_defaults.
  struct {
    Bytes func_code, func_defaults;
  } function{};
  /// PyCodeObject: Include/cpython/code.h.
  struct Code {
    Bytes co_consts, co_names, co_name, co_argcount, co_firstlineno;
    Bytes co_executors;                    ///< From 3.13: what the JIT has compiled of it.
    Bytes co_localsplusnames;              ///< co_varnames before 3.11.
    Bytes co_freevars;                     ///< 0 from 3.11, where they are the last of those.
    Bytes co_linetable, co_code_adaptive;  ///< From 3.11.

    [[nodiscard]] Bytes co_filename() const { return co_name - sizeof(Address); }
  } code{};
  /// _PyInterpreterFrame, or before 3.11 PyFrameObject: Include/internal/pycore_frame.h, cpython/frameobject.h.
  struct {
    Bytes previous, f_executable, localsplus;
    Bytes gi_iframe;  ///< Where a generator has its frame; before 3.11 gi_frame, a pointer to it.
    Bytes instr_ptr;  ///< prev_instr in 3.11 and 3.12; 0 before them.
  } frame{};
  /// _PyRuntimeState, PyInterpreterState and PyThreadState.
  struct {
    Bytes interpreters_head, threads_head, current_frame;
    std::optional<Bytes> cframe_current_frame;  ///< In 3.11 and 3.12 a thread leads to its frame by way of a _PyCFrame.
    Bytes gil_last_holder;       ///< In the interpreter's state, but in 3.11 in the runtime's; 0 before that.
    Bytes gc, generation_stats;  ///< From 3.15: the collector's state, and in that its pointer to its counts.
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
