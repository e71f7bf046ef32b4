// Prints the row of agent/runtimes/cpython/layout.cpp for the CPython whose headers it is compiled against.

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

int main(void) {
  printf(".minor = %d, .ascii_object_size = %zu, .compact_object_size = %zu\n.type\n", PY_MINOR_VERSION,
         sizeof(PyASCIIObject), sizeof(PyCompactUnicodeObject));
  PRINT(PyHeapTypeObject, ht_qualname);
  PRINT(PyHeapTypeObject, ht_cached_keys);
  puts(".function");
  PRINT(PyFunctionObject, func_code);
  PRINT(PyFunctionObject, func_defaults);
  puts(".code");
  PRINT(PyCodeObject, co_consts);
  PRINT(PyCodeObject, co_names);
  PRINT(PyCodeObject, co_name);
  PRINT(PyCodeObject, co_argcount);
#if PY_MINOR_VERSION < 11
  PRINT_AS(co_localsplusnames, PyCodeObject, co_varnames);
  PRINT(PyCodeObject, co_freevars);
#else
  PRINT(PyCodeObject, co_localsplusnames);
#endif
  PRINT(PyCodeObject, co_firstlineno);

  puts(".frame");
#if PY_MINOR_VERSION < 11
  PRINT_AS(previous, PyFrameObject, f_back);
  PRINT_AS(f_executable, PyFrameObject, f_code);
  PRINT_AS(localsplus, PyFrameObject, f_localsplus);
  PRINT_AS(gi_iframe, PyGenObject, gi_frame);
#else
  PRINT(_PyInterpreterFrame, previous);
#if PY_MINOR_VERSION < 13
  PRINT_AS(f_executable, _PyInterpreterFrame, f_code);
#else
  PRINT(_PyInterpreterFrame, f_executable);
#endif
  PRINT(_PyInterpreterFrame, localsplus);
  PRINT(PyGenObject, gi_iframe);
#endif

  puts(".state");
#if PY_MINOR_VERSION < 11
  PRINT_AS(interpreters_head, _PyRuntimeState, interpreters.head);
  PRINT_AS(threads_head, PyInterpreterState, tstate_head);
  PRINT_AS(current_frame, PyThreadState, frame);
#elif PY_MINOR_VERSION < 13
  PRINT_AS(interpreters_head, _PyRuntimeState, interpreters.head);
  PRINT_AS(threads_head, PyInterpreterState, threads.head);
  PRINT_AS(current_frame, PyThreadState, cframe);
  PRINT_AS(cframe_current_frame, _PyCFrame, current_frame);
#else
  PRINT(PyThreadState, current_frame);
#endif
}
