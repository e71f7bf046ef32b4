#include "agent/runtimes/ruby/references.h"

#include <algorithm>

namespace memscout::runtimes::ruby {
namespace {

using graph::Link;

/// A collection this small is often a record, whose parts differ too much for a few to stand for the rest.
constexpr std::uint64_t kLongestRecordArray = 12, kLongestRecordHash = 32;
constexpr Bytes kLargeTable = 64 * kKiB;
/// A string this long counts as a collection of bytes, so that one which is appended to can be named.
constexpr Bytes kLargeString = kMiB;

void refer(graph::Object& from, std::uint64_t value, Link link, std::uint64_t name = 0, double weight = 1) {
  if (is_pointer(value)) from.references.push_back({value, link, name, weight});
}

double weight_of(std::uint64_t entries, std::size_t sampled) {
  return std::max(static_cast<double>(entries) / static_cast<double>(sampled), 1.0);
}

}  // namespace

std::optional<graph::Object> References::describe(Address address, std::size_t elements) {
  auto& objects = heap_.objects;
  const auto slot = objects.at(address);
  const auto type = slot ? heap_.names.type_of(*slot) : 0;
  if (!slot || type == 0) return std::nullopt;
  graph::Object object{
      .type = type, .bytes = static_cast<double>(heap_.fields.bytes_of(*slot)), .is_young = !objects.is_old(*slot)};
  const auto root = objects.shared_root(*slot);
  switch (slot->type()) {
    case Type::string:
      refer(object, root, Link::hidden);
      if (object.bytes > kLargeString) object.entries = std::min(slot->words[2], static_cast<Bytes>(object.bytes));
      break;
    case Type::array:
      add_items(*slot, elements, object);
      break;
    case Type::hash:
      add_entries(*slot, elements, object);
      break;
    case Type::data:
      add_entries(*slot, elements, object);
      add_wrapped(*slot, object);
      break;
    case Type::object:
    case Type::structure:
      for (const auto& [id, value] : heap_.fields.of(*slot)) refer(object, value, Link::field, serial_of(id));
      break;
    default:
      if (slot->is(Imemo::env)) add_captured(*slot, object);
  }
  if (object.entries && object.bytes > kLargeTable) table_owners_.insert(root != 0 ? root : address);
  return object;
}

void References::add_items(const Slot& array, std::size_t elements, graph::Object& into) {
  const auto items = heap_.objects.items_of(array);
  into.entries = items.count;
  // An array that is shifted, as a queue is, leaves its table to a root. The root is not followed, since it also has
  // the items that have gone.
  if (heap_.objects.shared_root(array) != 0) into.bytes += static_cast<double>(items.count * kWord);
  const auto sample = graph::spread(items.count, items.count <= kLongestRecordArray ? items.count : elements);
  for (const auto index : sample) {
    refer(into, heap_.objects.memory().pointer(items.first + index * kWord), Link::element, 0,
          weight_of(items.count, sample.size()));
  }
}

void References::add_entries(const Slot& slot, std::size_t elements, graph::Object& into) {
  std::vector<Pair> sample;
  if (const auto table = heap_.objects.table_of(slot)) {
    into.entries = table->size();
    sample = table->sample(heap_.objects.memory(), table->size() <= kLongestRecordHash ? table->size() : elements);
  } else if (slot.type() == Type::hash) {
    sample = heap_.objects.small_hash_pairs(slot);
    into.entries = sample.size();
  }
  for (const auto& [key, value] : sample) {
    for (const auto part : {key, value}) refer(into, part, Link::element, 0, weight_of(*into.entries, sample.size()));
  }
}

void References::add_wrapped(const Slot& slot, graph::Object& into) {
  constexpr Bytes kQue = 24;  // in rb_queue, from thread_sync.c
  constexpr std::array<std::string_view, 4> kQueues{"queue", "sized_queue", "Thread::Queue", "Thread::SizedQueue"};
  auto& memory = heap_.objects.memory();
  const auto [kind, data] = heap_.objects.unwrap(slot);
  if (std::ranges::count(kQueues, kind) > 0) refer(into, memory.pointer(data + kQue), Link::hidden);
  if (kind == "strio") refer(into, memory.pointer(data), Link::hidden);
  if (const auto environment = heap_.frames.environment_of(slot)) {
    refer(into, environment->address, Link::hidden);
    refer(into, memory.pointer(data), Link::detail);  // its `self`
  }
}

void References::add_captured(const Slot& environment, graph::Object& into) {
  if (const auto frame = heap_.frames.frame_of(environment)) {
    for (const auto& [id, value] : heap_.frames.locals_of(*frame)) refer(into, value, Link::captured, serial_of(id));
  }
  if (const auto outer = heap_.frames.outer_environment(environment.words[2]))
    refer(into, outer->address, Link::hidden);
}

graph::Landmark References::landmark_of(Address object) {
  const auto slot = heap_.objects.at(object);
  if (!slot) return {};
  if (const auto [kind, block] = heap_.objects.unwrap(*slot); kind == "proc") {
    const auto* code = heap_.frames.code_at(heap_.objects.memory().pointer(block + 2 * kWord));
    const auto file = code != nullptr ? heap_.words.shown_file(code->file) : "";
    if (code == nullptr || file.empty()) return {};
    return {fmt::format("block ({}:{})", file, code->first_lineno), author_of(code->file)};
  }
  const auto type = heap_.names.type_of(*slot);
  const auto constant = std::ranges::find(constants_.all, type, &Constant::value);
  auto name = constant != constants_.all.end() ? heap_.names.of_namespace(type) : "";
  if (name.empty()) return {};
  return {std::move(name), author_of(constants_.files[constant->file])};
}

}  // namespace memscout::runtimes::ruby
