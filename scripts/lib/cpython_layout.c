// Prints the row of agent/runtimes/cpython/layout.cpp for the CPython whose headers it is compiled against.
// From 3.13 a row has two parts: the offsets that _Py_DebugOffsets lacks, and where that table has the others.

#define Py_BUILD_CORE
#include <Python.h>
#include <frameobject.h>
#include <pycore_interp.h>
#include <pycore_runtime.h>
#include <stddef.h>

#if PY_MINOR_VERSION >= 11
#include <pycore_frame.h>
#endif
#if PY_MINOR_VERSION >= 14
#include <pycore_interpframe_structs.h>
#endif

// `name` is ours, and is upstream's latest for the `field` of this version.
#define PRINT_AS(name, type, field) printf("  .%s = %zu\n", #name, offsetof(type, field))
#define PRINT(type, field) PRINT_AS(field, type, field)
#define PRINT_ROW(name, row) PRINT_AS(name, _Py_DebugOffsets, row)

static void print_objects(void) {
  printf(".minor = %d\n", PY_MINOR_VERSION);
#if PY_MINOR_VERSION < 13
  printf(".ascii_object_size = %zu\n", sizeof(PyASCIIObject));
  PRINT_AS(tuple_ob_item, PyTupleObject, ob_item);
#endif
#if PY_MINOR_VERSION < 15
  printf(".compact_object_size = %zu\n", sizeof(PyCompactUnicodeObject));
#endif
  puts(".type");
  PRINT(PyHeapTypeObject, ht_qualname);
#if PY_MINOR_VERSION < 15
  PRINT(PyHeapTypeObject, ht_cached_keys);
#endif
  puts(".function");
  PRINT(PyFunctionObject, func_code);
  PRINT(PyFunctionObject, func_defaults);
}

static void print_code(void) {
  puts(".code");
  PRINT(PyCodeObject, co_consts);
  PRINT(PyCodeObject, co_names);
#if PY_MINOR_VERSION < 13
  PRINT(PyCodeObject, co_name);
  PRINT(PyCodeObject, co_argcount);
  PRINT(PyCodeObject, co_firstlineno);
#else
  PRINT(PyCodeObject, co_executors);
#endif
#if PY_MINOR_VERSION < 11
  PRINT_AS(co_localsplusnames, PyCodeObject, co_varnames);
  PRINT(PyCodeObject, co_freevars);
#elif PY_MINOR_VERSION < 13
  PRINT(PyCodeObject, co_localsplusnames);
  PRINT(PyCodeObject, co_linetable);
  PRINT(PyCodeObject, co_code_adaptive);
#endif
}

static void print_frames(void) {
#if PY_MINOR_VERSION < 11
  puts(".frame");
  PRINT_AS(previous, PyFrameObject, f_back);
  PRINT_AS(f_executable, PyFrameObject, f_code);
  PRINT_AS(localsplus, PyFrameObject, f_localsplus);
  PRINT_AS(gi_iframe, PyGenObject, gi_frame);
  puts(".state");
  PRINT_AS(interpreters_head, _PyRuntimeState, interpreters.head);
  PRINT_AS(threads_head, PyInterpreterState, tstate_head);
  PRINT_AS(current_frame, PyThreadState, frame);
#elif PY_MINOR_VERSION < 13
  puts(".frame");
  PRINT(_PyInterpreterFrame, previous);
  PRINT_AS(f_executable, _PyInterpreterFrame, f_code);
  PRINT(_PyInterpreterFrame, localsplus);
  PRINT(PyGenObject, gi_iframe);
  PRINT_AS(instr_ptr, _PyInterpreterFrame, prev_instr);
  puts(".state");
  PRINT_AS(interpreters_head, _PyRuntimeState, interpreters.head);
  PRINT_AS(threads_head, PyInterpreterState, threads.head);
  PRINT_AS(current_frame, PyThreadState, cframe);
  PRINT_AS(cframe_current_frame, _PyCFrame, current_frame);
#if PY_MINOR_VERSION < 12
  PRINT_AS(gil_last_holder, _PyRuntimeState, ceval.gil.last_holder);
#else
  PRINT_AS(gil_last_holder, PyInterpreterState, _gil.last_holder);
#endif
#elif PY_MINOR_VERSION < 14
  puts(".frame");
  PRINT(PyGenObject, gi_iframe);
#endif
}

static void print_debug_offsets(void) {
#if PY_MINOR_VERSION >= 13
  puts("\n.in_debug_offsets");
  PRINT_ROW(ascii_object_size, unicode_object.asciiobject_size);
  PRINT_ROW(tuple_ob_item, tuple_object.ob_item);
#if PY_MINOR_VERSION >= 15
  PRINT_ROW(compact_object_size, unicode_object.compactunicodeobject_size);
  puts(".type");
  PRINT_ROW(ht_cached_keys, heap_type_object.ht_cached_keys);
#endif
  puts(".code");
  PRINT_ROW(co_name, code_object.name);
  PRINT_ROW(co_argcount, code_object.argcount);
  PRINT_ROW(co_firstlineno, code_object.firstlineno);
  PRINT_ROW(co_localsplusnames, code_object.localsplusnames);
  PRINT_ROW(co_linetable, code_object.linetable);
  PRINT_ROW(co_code_adaptive, code_object.co_code_adaptive);
  puts(".frame");
  PRINT_ROW(previous, interpreter_frame.previous);
  PRINT_ROW(f_executable, interpreter_frame.executable);
  PRINT_ROW(localsplus, interpreter_frame.localsplus);
#if PY_MINOR_VERSION >= 14
  PRINT_ROW(gi_iframe, gen_object.gi_iframe);
#endif
  PRINT_ROW(instr_ptr, interpreter_frame.instr_ptr);
  puts(".state");
  PRINT_ROW(interpreters_head, runtime_state.interpreters_head);
  PRINT_ROW(threads_head, interpreter_state.threads_head);
  PRINT_ROW(current_frame, thread_state.current_frame);
  PRINT_ROW(gil_last_holder, interpreter_state.gil_runtime_state_holder);
#if PY_MINOR_VERSION >= 15
  PRINT_ROW(gc, interpreter_state.gc);
  PRINT_ROW(generation_stats, gc.generation_stats);
#endif
#endif
}

int main(void) {
  print_objects();
  print_code();
  print_frames();
  print_debug_offsets();
}
