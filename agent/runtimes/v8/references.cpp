#include "agent/runtimes/v8/references.h"

#include <algorithm>

namespace memscout::runtimes::v8 {
namespace {

using graph::Link;

// In words.
constexpr Bytes kProperties = 1, kElements = 2, kFirstInternal = 3;
constexpr Bytes kMostWordsOfBuiltin = 10;  // of a context in src/builtins/builtins-promise.h
constexpr Address kNextReaction = 1;       // any name tells the walk that a link may be that of a list
/// An instance or a class with more properties is used as a map.
constexpr std::uint64_t kMostProperties = 256;

void refer(graph::Object& from, std::uint64_t value, Link link = Link::hidden, Address name = 0) {
  if (is_pointer(value)) from.references.push_back({value, link, name});
}

}  // namespace

Bytes References::bytes_of(Address object) {
  const auto* shape = objects_.shape_of(object);
  return shape == nullptr ? 0 : size_of(objects_.layout(), *shape, objects_.word(object, 1));
}

std::optional<graph::Object> References::describe(Address address, std::size_t elements) {
  const auto* shape = objects_.shape_of(address);
  if (shape == nullptr) return std::nullopt;
  const auto& types = objects_.types();
  const auto words = objects_.memory().read_array<std::uint64_t>(address - 1, shape->words);
  graph::Object object{
      .type = classify(types, *shape).key,
      .bytes = static_cast<double>(bytes_of(address) + outside_bytes(objects_.layout(), *shape, words)),
      .is_young = is_young(objects_.memory(), objects_.layout(), address)};
  if (types.is_js_object(shape->type)) {
    add_internals(address, *shape, elements, object);
    if (!types.is_special(shape->type)) {
      add_properties(address, *shape, elements, object);
      add_elements(address, *shape, elements, object);
      refer(object, shape->prototype);
      refer(object, shape->address, Link::detail);  // an object whose prototype was set has a shape of its own
    }
  } else if (types.is_context(shape->type)) {
    if (shape->type == types.native_context() || scopes_.is_module(address)) return std::nullopt;
    const auto variables = variables_of(objects_, address);
    for (const auto& [name, value] : variables) refer(object, value, Link::captured, name);
    refer(object, objects_.word(address, kContextPrevious));
    // That of a built-in function has no named variables. Its slots have the promise that it resolves, or the function
    // that waits at an `await`.
    const auto end = 2 + objects_.length(address);
    for (auto slot = kContextExtension; variables.empty() && end <= kMostWordsOfBuiltin && slot < end; ++slot)
      refer(object, objects_.word(address, slot));
  } else if (InstanceTypes::is_string(shape->type) && shape->type % 2 == 1 && words.size() > 2) {
    // Joined, sliced or thin: it is made of other strings.
    for (const auto part : std::span(words).subspan(2)) refer(object, part);
  } else {
    add_own_references(address, *shape, words, object);
  }
  return object;
}

void References::add_own_references(Address address, const Shape& shape, std::span<const std::uint64_t> words,
                                    graph::Object& into) {
  constexpr std::uint64_t kMostRegisters = 64;
  const auto& types = objects_.types();
  if (shape.type == types.fixed_array) {  // the registers of a function that waits, or the arguments that are bound
    for (std::uint64_t index = 0; index < std::min(objects_.length(address), kMostRegisters); ++index)
      refer(into, objects_.word(address, 2 + index));
  } else if (shape.type == types.promise_reaction) {
    // Which of its fields leads to the next reaction depends on the version (src/objects/promise.tq).
    for (const auto field : words.subspan(std::min<std::size_t>(words.size(), 1)))
      refer(into, field, Link::hidden, objects_.is(field, types.promise_reaction) ? kNextReaction : 0);
  } else if (shape.type == types.shared_function) {
    const auto code = objects_.word(address, kFunctionData);
    if (objects_.is(code, types.bytecode_array)) into.bytes += static_cast<double>(objects_.length(code));
    refer(into, script_of(objects_, address), Link::detail);
  } else if (const auto* described = shape.type == types.hidden_class ? objects_.shape_at(address) : nullptr) {
    refer(into, described->descriptors);
  } else if (shape.type == types.script) {
    refer(into, objects_.word(address, kScriptSource), Link::detail);
  }
}

void References::add_entries(const Entries& entries, std::size_t wanted, graph::Object& into) {
  into.bytes += static_cast<double>(bytes_of(entries.table));
  if (entries.first + entries.slots * entries.entry_words > 2 + objects_.length(entries.table)) return;
  const auto first_reference = into.references.size();
  const auto slots = graph::spread(entries.slots, wanted);
  double in_use = 0;
  for (const auto slot : slots) {
    const auto at = entries.first + slot * entries.entry_words;
    const auto key = objects_.word(entries.table, at);
    if (objects_.is(key, InstanceTypes::kOddball) || objects_.is(key, objects_.types().hole())) continue;
    ++in_use;
    for (auto word = entries.used_words; word-- > 0;)
      refer(into, objects_.word(entries.table, at + word), Link::element);
  }
  const auto share = in_use / static_cast<double>(std::max<std::size_t>(slots.size(), 1));
  const auto count = entries.count.value_or(static_cast<std::uint64_t>(share * static_cast<double>(entries.slots)));
  for (auto& reference : std::span(into.references).subspan(first_reference)) {
    reference.weight = std::max(static_cast<double>(count) / in_use, 1.0);
  }
  into.entries = into.entries.value_or(0) + count;
}

void References::add_hash_table(Address table, Bytes entry_words, std::size_t wanted, graph::Object& into) {
  const auto found = objects_.hash_table(table, entry_words);
  // About half of it is empty.
  if (found) add_entries({table, found->first, found->capacity, entry_words, 2, found->entries}, 2 * wanted, into);
}

void References::add_properties(Address object, const Shape& shape, std::size_t wanted, graph::Object& into) {
  const auto store = objects_.word(object, kProperties);
  if (shape.is_dictionary) {
    // V8 makes a dictionary of a plain object when its keys come and go.
    const bool is_plain = !shape.is_function && !shape.is_prototype && names_.of_class(shape).empty();
    if (is_plain || small_integer(objects_.word(store, 2)) > kMostProperties) {
      add_hash_table(store, 3, wanted, into);
      return;
    }
  }
  // The properties that do not fit in the object can take more room than it does.
  if (shape.is_dictionary || objects_.is(store, objects_.types().property_array)) refer(into, store, Link::detail);
  for (const auto& [name, value] : objects_.properties_of(object, shape, kMostProperties)) {
    refer(into, value, Link::field, name);
  }
}

void References::add_elements(Address object, const Shape& shape, std::size_t wanted, graph::Object& into) {
  const auto& types = objects_.types();
  const auto store = objects_.word(object, kElements);
  std::optional<std::uint64_t> length;
  if (shape.type == types.array) length = small_integer(objects_.word(object, kFirstInternal));
  if (objects_.is(store, types.number_dictionary())) {
    add_hash_table(store, 3, wanted, into);
  } else if (objects_.length(store) == 0) {
    return;
  } else if (objects_.is(store, types.fixed_array)) {
    add_entries({.table = store, .first = 2, .slots = length.value_or(objects_.length(store)), .count = length}, wanted,
                into);
  } else if (objects_.is(store, types.double_array)) {
    into.bytes += static_cast<double>(bytes_of(store));
    into.entries = length.value_or(objects_.length(store));
  }
}

void References::add_internals(Address object, const Shape& shape, std::size_t wanted, graph::Object& into) {
  const auto& types = objects_.types();
  const auto first = objects_.word(object, kFirstInternal);
  if (shape.is_function) {
    const auto shared = objects_.layout().object.shared_function_info;
    into.type = objects_.word(object, shared);
    const auto context = objects_.word(object, shared + 1);
    closures_.add(into.type, context);
    refer(into, context);
    refer(into, into.type, Link::detail);
  } else if (shape.type == types.js_map || shape.type == types.js_set) {
    // Counts of entries, of deleted ones and of buckets; the buckets; then the entries, each with a link.
    const bool is_map = shape.type == types.js_map;
    if (!objects_.is(first, is_map ? types.ordered_map() : types.ordered_set())) return;
    if (!is_small_integer(objects_.word(first, 2))) return;  // it has just been replaced by a larger one
    const auto count = [&](Bytes index) { return small_integer(objects_.word(first, index)); };
    add_entries({first, 5 + count(4), count(2) + count(3), is_map ? 3U : 2U, is_map ? 2U : 1U, count(2)}, wanted, into);
  } else if (shape.type == types.weak_map || shape.type == types.weak_set) {
    add_hash_table(first, 2, wanted, into);
  } else if (shape.type == types.proxy) {
    refer(into, objects_.word(object, 2));
  } else {
    // A Buffer's ArrayBuffer, a bound function's target and `this`, a promise's value or reactions, a generator's
    // registers.
    constexpr Bytes kMostInternals = 8;
    for (auto at = kFirstInternal; at < std::min<Bytes>(shape.first_property, kFirstInternal + kMostInternals); ++at) {
      refer(into, objects_.word(object, at));
    }
  }
}

std::string References::name_of(Link link, Address name) {
  return link == Link::field ? names_.of_property(name) : names_.of_variable(name);
}

}  // namespace memscout::runtimes::v8
