#pragma once

// What differs between versions of CRuby, under upstream's names. Offsets are in bytes, and 0 means that a version has
// no such field. What all versions share is beside the code that reads it.

#include <cstdint>
#include <span>

#include "memscout/units.h"

namespace memscout::runtimes::ruby {

inline constexpr Bytes kWord = 8;

/// FL_USER0 to FL_USER19, from include/ruby/internal/fl_type.h.
constexpr std::uint64_t fl_user(unsigned number) { return std::uint64_t{1} << (12 + number); }

struct Layout {
  int major = 0;
  int minor = 0;

  /// gc.c, and from 3.4 gc/default/default.c.
  struct {
    Bytes heap_page_align = 64 * kKiB;
    Bytes heap_page_flags = 12;
    Bytes heap_page_start = 0;
    Bytes heap_page_mark_bits = 0;
    bool sorted_is_darray = false;  ///< Otherwise `heap_pages.sorted` is a plain array, and its length follows it.
    Bytes minor_gc_count = 0;       ///< In rb_objspace, counted from `heap_pages.sorted`.
  } gc;

  /// include/ruby/internal/fl_type.h, and the headers in include/ruby/internal/core/.
  struct {
    std::uint64_t promoted = 0;  ///< All of these bits are set in an old object.
    std::uint64_t singleton = 0;
    std::uint64_t elts_shared = 0;  ///< Of a string or an array.
    std::uint64_t rarray_embed_len_max = 127;
    std::uint64_t rstruct_embed_len_max = 127;
    std::uint64_t robject_heap = 0;  ///< It has replaced ROBJECT_EMBED, with the opposite meaning.
  } flags;

  bool embeds_string_length = false;  ///< A short string has its length in its flags.
  bool embeds_hash_table = true;      ///< Otherwise RHash points to its ar_table or st_table.
  Bytes rtypeddata_type = 16;

  /// internal/class.h. With `ptr`, those after `super` are in the rb_classext_t that it points to.
  struct {
    Bytes ptr = 0;
    Bytes super = 16;
    Bytes fields = 32;  ///< `iv_tbl`, `iv_ptr` or `fields_obj`.
    Bytes const_tbl = 40;
    Bytes classpath = 0;  ///< Without it, the name is in the hidden instance variable `__classpath__`.
    bool has_fields_obj = false;
  } rclass;

  /// rb_shape_t, from shape.h.
  struct {
    Bytes size = 0;
    Bytes parent_id = 28;
    Bytes next_field_index = 16;  ///< Once `next_iv_index`. Its low 16 bits are read, as are those of `capacity`.
    Bytes capacity = 20;
    Bytes type = 24;
    std::uint8_t obj_too_complex = 0;     ///< The `type` of an object that keeps its variables in an st_table,
    std::uint32_t id_fl_too_complex = 0;  ///< or the bit of its shape's id that says so.
  } shape;

  /// vm_core.h.
  struct {
    Bytes thread_ec = 48;
    Bytes ec_local_storage = 56;
    Bytes body_local_table = 144;
    Bytes body_local_table_size = 232;
    bool first_lineno_is_fixnum = false;
  } vm;
};

/// Oldest first.
std::span<const Layout> known_layouts();

}  // namespace memscout::runtimes::ruby
