#pragma once

// CRuby 3.1 to 4.0, read from outside while it runs.
//
// Types. The collector lists its pages (interpreter.h), and each page is a row of equal slots that begin with flags and
// a class (objects.h). Most of a program's bytes are in malloc, so a slot counts with what it alone owns there; bytes
// that strings or arrays share count once, for their root. Only old objects are counted (page_census.h). Those that
// have died count until a major collection has left them unmarked (graph/garbage_filter.h).
//
// Holders. Paths start at constants, at the variables of classes, at globals and in the threads' oldest frames
// (scopes.h), and references.h follows them for graph::Walk.
//
// There is no gauge: the heap has no limit, and the interpreter keeps no total of the bytes that are alive.
//
// It assumes a 64-bit build with the default collector, and takes the layout from `ruby_api_version` (layout.h). It
// does not see the memory that an extension allocates, nor what is held only by C code, by a suspended fiber, by
// another Ractor or by an instance variable of a String, an Array, a Hash or a wrapped object. Upstream: gc.c and
// gc/default/ for pages, include/ruby/internal/core/ and internal/ for objects, shape.h and variable.c for variables,
// and vm_core.h for frames.

#include <memory>

#include "agent/runtimes/core/reader.h"

namespace memscout::runtimes::ruby {

/// As `Runtime::open_reader`.
Result<std::unique_ptr<HeapReader>> open_reader(Memory& memory);

}  // namespace memscout::runtimes::ruby
