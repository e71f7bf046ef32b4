#include "agent/runtimes/ruby/interpreter.h"

#include <algorithm>
#include <array>

#include "agent/runtimes/ruby/symbols.h"

namespace memscout::runtimes::ruby {
namespace {

/// The fields that are looked for are in the first half of this many words of rb_vm_t and of rb_objspace.
constexpr Bytes kStructureBytes = 400 * kWord;

/// The first variable in `range` that holds a pointer and passes; 0 if there is none.
Address find_variable(Memory& memory, AddressRange range, const auto& passes) {
  for (auto at = range.start; at < range.end && !memory.spent(); at += kWord) {
    const auto value = memory.pointer(at);
    if (is_pointer(value) && memory.region_at(value) != nullptr && passes(at, value)) return at;
  }
  return 0;
}

/// The .data and .bss around one variable. They are about 100 KiB together, and the mapping of the .bss may have been
/// merged with any other.
AddressRange variables_around(Memory& memory, Address variable) {
  constexpr Bytes kReach = 192 * kKiB;
  const auto* region = memory.region_at(variable);
  if (region == nullptr) return {};
  AddressRange range{region->start, region->end};
  if (const auto* before = memory.region_at(range.start - 1); before != nullptr && before->writable) {
    range.start = before->start;
  }
  if (const auto* after = memory.region_at(range.end); after != nullptr && after->writable) range.end = after->end;
  return {std::max(range.start, minus_or_zero(variable, kReach)), std::min(range.end, variable + kReach)};
}

Items sorted_pages(Objects& objects, Address sorted) {
  constexpr std::uint64_t kMostPages = 1 << 20;  // 64 GiB of slots
  auto& memory = objects.memory();
  const auto list = memory.pointer(sorted);
  const auto pages = objects.layout().gc.sorted_is_darray ? Items{list + 2 * kWord, memory.pointer(list)}
                                                          : Items{list, memory.pointer(sorted + kWord)};
  return pages.count <= kMostPages ? pages : Items();
}

Address find_sorted(Objects& objects, Address vm) {
  auto& memory = objects.memory();
  const auto is_sorted = [&](Address at, Address /*list*/) {
    const auto pages = count_collections(objects, at) ? sorted_pages(objects, at) : Items();
    const auto first = pages.count > 0 ? objects.page_of(memory.pointer(pages.first)) : std::nullopt;
    const auto last = first ? objects.page_of(memory.pointer(pages.first + (pages.count - 1) * kWord)) : std::nullopt;
    return first && last && first->start < last->start;
  };
  Address sorted = 0;
  find_variable(memory, {vm, vm + kStructureBytes}, [&](Address /*at*/, Address objspace) {
    sorted = find_variable(memory, {objspace, objspace + kStructureBytes}, is_sorted);
    return sorted != 0;
  });
  return sorted;
}

/// `shape_list` is followed by `root_shape`, which is the same. The two are in the VM in 3.2, behind rb_shape_tree_ptr
/// in 3.3 and 3.4, and in rb_shape_tree from 4.0.
Address find_shape_list(Objects& objects, Address vm, AddressRange variables) {
  constexpr std::uint32_t kInvalidShapeId = ~0U;
  auto& memory = objects.memory();
  const auto is_tree = [&](Address at, Address list) {
    return memory.pointer(at + kWord) == list && memory.pointer(list + kWord) == 0 &&
           memory.read<std::uint32_t>(list + objects.layout().shape.parent_id) == kInvalidShapeId;
  };
  auto tree = find_variable(memory, {vm, vm + kStructureBytes}, is_tree);
  if (tree == 0) tree = find_variable(memory, variables, is_tree);
  if (tree == 0) {
    tree = memory.pointer(find_variable(
        memory, variables, [&](Address /*at*/, Address pointed) { return is_tree(pointed, memory.pointer(pointed)); }));
  }
  return memory.pointer(tree);
}

/// Its values are rb_global_entry, whose second word is the ID that is their key.
Address find_global_table(Objects& objects, AddressRange variables, Symbols& symbols) {
  auto& memory = objects.memory();
  return find_variable(memory, variables, [&](Address /*at*/, Address table) {
    const auto items = read_id_table(memory, table);
    return !items.empty() && serial_of(memory.pointer(items[0].value + kWord)) == items[0].key &&
           symbols.text_of(static_cast<Serial>(items[0].key)).starts_with('$');
  });
}

Address find_loaded_features(Objects& objects, Address vm) {
  constexpr Bytes kBoxBytes = 32 * kWord;
  auto& memory = objects.memory();
  const auto is_features = [&](Address /*at*/, Address array) {
    const auto first = objects.items_at(array, 1);
    return !first.empty() && objects.text_at(first[0]) == "enumerator.so";  // which is built in
  };
  auto features = find_variable(memory, {vm, vm + kStructureBytes}, is_features);
  if (features != 0) return features;
  find_variable(memory, {vm, vm + kStructureBytes}, [&](Address /*at*/, Address box) {
    features = objects.at(box) ? 0 : find_variable(memory, {box, box + kBoxBytes}, is_features);
    return features != 0;
  });
  return features;
}

/// False if a table is missing that every census needs.
bool find_tables(Memory& memory, AddressRange variables, Interpreter& found) {
  Objects objects(memory, found.layout);
  const auto vm = memory.pointer(find_variable(memory, variables, [&](Address /*at*/, Address value) {
    const auto self = objects.at(memory.pointer(value));
    return self && objects.unwrap(*self).kind == "VM" && self->words[4] == value;
  }));
  if (vm == 0) return false;
  // The first serials are the ASCII codes of the operators.
  found.symbol_ids = find_variable(
      memory, variables, [&](Address at, Address /*ids*/) { return Symbols(objects, at).text_of('!') == "!"; });
  found.sorted = find_sorted(objects, vm);
  const bool has_shapes = found.layout.shape.size != 0;
  found.shape_list = has_shapes ? find_shape_list(objects, vm, variables) : 0;
  Symbols symbols(objects, found.symbol_ids);
  found.global_tbl = find_global_table(objects, variables, symbols);
  found.loaded_features = find_loaded_features(objects, vm);
  found.main_thread = find_variable(memory, {vm, vm + kStructureBytes},
                                    [&](Address /*at*/, Address thread) { return is_thread(objects, thread); });
  return found.symbol_ids != 0 && found.sorted != 0 && (!has_shapes || found.shape_list != 0) && !memory.spent();
}

}  // namespace

Result<std::optional<Interpreter>> find_interpreter(Memory& memory) {
  Memory::Symbols symbols;
  for (const auto* file : {memory.library("libruby"), memory.program()}) {
    symbols = memory.symbols(file, {"ruby_api_version", "rb_cObject"});
    if (symbols.size() >= 2) break;
  }
  if (!symbols.contains("ruby_api_version") || !symbols.contains("rb_cObject")) return std::nullopt;

  const auto version = memory.read<std::array<std::int32_t, 2>>(symbols["ruby_api_version"]);
  if (!version) return fail("its version of Ruby could not be read");
  const auto layouts = known_layouts();
  const auto layout = std::ranges::find(layouts, *version, [](const Layout& each) {
    return std::array{each.major, each.minor};
  });
  if (layout == layouts.end()) {
    return fail("it is Ruby {}.{}, and only CRuby {}.{} to {}.{} can be read", (*version)[0], (*version)[1],
                layouts.front().major, layouts.front().minor, layouts.back().major, layouts.back().minor);
  }
  Interpreter found{.layout = *layout, .c_object = symbols["rb_cObject"]};
  if (!find_tables(memory, variables_around(memory, found.c_object), found)) {
    return fail("its heap is not laid out as that of Ruby {}.{} should be", layout->major, layout->minor);
  }
  // A program that embeds Ruby and names the variable has the copy that is used.
  if (const auto copies = memory.symbols(memory.program(), {"rb_cObject"}); copies.contains("rb_cObject")) {
    found.c_object = copies.at("rb_cObject");
  }
  return found;
}

std::vector<Address> list_pages(Objects& objects, Address sorted) {
  const auto pages = sorted_pages(objects, sorted);
  return objects.memory().read_array<Address>(pages.first, pages.count);
}

std::optional<GcCounts> count_collections(Objects& objects, Address sorted) {
  struct Profile {
    std::uint64_t minor_gc_count, major_gc_count;
    std::array<std::uint64_t, 5> others;
    std::uint64_t count;
  };
  const auto profile = objects.memory().read<Profile>(sorted + objects.layout().gc.minor_gc_count);
  // A collection is counted a moment before its kind is.
  if (!profile || profile->count - profile->minor_gc_count - profile->major_gc_count > 1) return std::nullopt;
  return GcCounts{profile->major_gc_count, profile->count};
}

bool is_thread(Objects& objects, Address address) {
  constexpr Bytes kSelf = 16;
  const auto self = objects.at(objects.memory().pointer(address + kSelf), Type::data);
  return self && self->words[4] == address;
}

}  // namespace memscout::runtimes::ruby
