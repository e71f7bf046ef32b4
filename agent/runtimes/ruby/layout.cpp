#include "agent/runtimes/ruby/layout.h"

#include <array>

namespace memscout::runtimes::ruby {
namespace {

constexpr std::array<Layout, 5> kRubyLayouts{{
    {.major = 3,
     .minor = 1,
     .gc = {.heap_page_align = 16 * kKiB, .heap_page_start = 32, .heap_page_mark_bits = 120, .minor_gc_count = 128},
     .flags = {.promoted = 0x60,
               .singleton = fl_user(0),
               .elts_shared = fl_user(2),
               .rarray_embed_len_max = 3,
               .rstruct_embed_len_max = 3},
     .embeds_string_length = true,
     .embeds_hash_table = false,
     .rclass = {.ptr = 24, .fields = 8, .const_tbl = 24},
     .vm = {.thread_ec = 40, .body_local_table = 152, .body_local_table_size = 240, .first_lineno_is_fixnum = true}},
    {.major = 3,
     .minor = 2,
     .gc = {.heap_page_flags = 8, .heap_page_start = 32, .heap_page_mark_bits = 272, .minor_gc_count = 128},
     .flags = {.promoted = 0x60, .singleton = fl_user(0), .elts_shared = fl_user(2), .rstruct_embed_len_max = 3},
     .embeds_hash_table = false,
     .shape = {.size = 32, .obj_too_complex = 6}},
    {.major = 3,
     .minor = 3,
     .gc = {.heap_page_start = 32, .heap_page_mark_bits = 272, .minor_gc_count = 128},
     .flags = {.promoted = 0x20, .singleton = fl_user(0), .elts_shared = fl_user(2)},
     .rclass = {.classpath = 152},
     .shape = {.size = 40, .obj_too_complex = 4}},
    {.major = 3,
     .minor = 4,
     .gc = {.heap_page_start = 40, .heap_page_mark_bits = 280, .sorted_is_darray = true, .minor_gc_count = 120},
     .flags = {.promoted = 0x20, .singleton = fl_user(1), .elts_shared = fl_user(0)},
     .rclass = {.classpath = 152},
     .shape = {.size = 40, .obj_too_complex = 4}},
    {.major = 4,
     .minor = 0,
     .gc = {.heap_page_start = 40, .heap_page_mark_bits = 280, .sorted_is_darray = true, .minor_gc_count = 120},
     .flags = {.promoted = 0x20, .singleton = fl_user(1), .elts_shared = fl_user(0), .robject_heap = fl_user(4)},
     .rtypeddata_type = 24,
     .rclass = {.super = 32, .fields = 40, .const_tbl = 56, .classpath = 152, .has_fields_obj = true},
     .shape = {.size = 40,
               .parent_id = 24,
               .next_field_index = 28,
               .capacity = 30,
               .type = 32,
               .id_fl_too_complex = 1 << 27},
     .vm = {.ec_local_storage = 72, .body_local_table_size = 240}},
}};

}  // namespace

std::span<const Layout> known_layouts() { return kRubyLayouts; }

}  // namespace memscout::runtimes::ruby
