#pragma once

// Where one process keeps the interpreter's own tables. Only the version and rb_cObject are exported, so the rest is
// found by its form, among the variables of the file that has those two.

#include <cstdint>
#include <optional>
#include <vector>

#include "agent/runtimes/ruby/objects.h"

namespace memscout::runtimes::ruby {

/// All are addresses of variables and not of objects, since compaction moves those.
struct Interpreter {
  Layout layout;
  Address c_object = 0;    ///< rb_cObject.
  Address symbol_ids = 0;  ///< ruby_global_symbols.ids.
  Address sorted = 0;      ///< rb_objspace's heap_pages.sorted.
  Address shape_list = 0;  ///< The list itself, which never moves. 0 before 3.2.
  // Without one of these, only some holders or names are lost.
  Address global_tbl = 0;       ///< rb_global_tbl.
  Address loaded_features = 0;  ///< In rb_vm_t, or from 4.0 in its root box.
  Address main_thread = 0;      ///< In rb_vm_t.
};

/// Nothing if the process is not Ruby. An error reads on from "because".
Result<std::optional<Interpreter>> find_interpreter(Memory& memory);

/// The address of each heap_page, in the order of their bodies.
std::vector<Address> list_pages(Objects& objects, Address sorted);

/// Of the collections that have begun.
struct GcCounts {
  std::uint64_t major = 0;
  std::uint64_t all = 0;
};
/// Nothing unless they agree with each other.
std::optional<GcCounts> count_collections(Objects& objects, Address sorted);

/// Whether an rb_thread_t is there: the object in its field `self` wraps it.
bool is_thread(Objects& objects, Address address);

}  // namespace memscout::runtimes::ruby
