#include "agent/runtimes/dotnet/references.h"

#include <algorithm>

namespace memscout::runtimes::dotnet {

using graph::Link;

graph::Reference References::from_static(const Type& owner, const Field& field, Address slot) {
  statics_[slot] = {owner.address, field.desc};
  return {types_.memory().pointer(slot), Link::variable, slot};
}

void References::add_contents(const Contents& contents, graph::Object& object) {
  constexpr std::size_t kMostTables = 1 << 17;  // more than a walk has collections
  object.entries = contents.entries;
  for (const auto element : contents.elements) {
    if (is_in_heap(element)) object.references.push_back({element, Link::element, 0, contents.weight});
  }
  for (const auto element : contents.young_elements)
    object.references.push_back({element, Link::element, 0, contents.young_weight});
  for (const auto table : contents.tables) {
    if (tables_.size() == kMostTables) break;
    tables_.insert(table);
    object.references.push_back({table, Link::hidden});
  }
}

void References::add_fields(const Instance& instance, bool is_collection, graph::Object& object) {
  const auto& offsets = types_.reference_offsets(*instance.type);
  if (offsets.empty()) return;
  const auto& fields = types_.instance_fields(*instance.type);
  const auto& links = collections_.links_of(instance);
  for (const auto offset : offsets) {
    const auto target = types_.memory().pointer(instance.address + offset);
    if (!is_in_heap(target) || tables_.contains(target) || std::ranges::count(links, offset) > 0) continue;
    // A collection's other fields lead to its entries again, but for its arrays of numbers.
    if (is_collection) {
      const auto part = types_.instance_at(target);
      if (!part || !types_.reference_offsets(*part.type).empty()) continue;
    }
    // A reference inside a struct goes by the name of the field that has the struct.
    const auto after = std::ranges::upper_bound(fields, offset, {}, &Field::offset);
    if (after != fields.begin()) object.references.push_back({target, Link::slot, std::prev(after)->desc});
  }
}

std::optional<graph::Object> References::describe(Address address, std::size_t elements) {
  const auto instance = is_in_heap(address) ? types_.instance_at(address) : Instance{};
  if (!instance || instance.type->is_free_space() || instance.bytes() > heap_.touched.most) {
    if (std::ranges::count(last_.references, address, &graph::Reference::target) > 0)
      types_with_torn_links_.insert(last_.type);
    return std::nullopt;
  }
  graph::Object object{.type = instance.type->address,
                       .bytes = static_cast<double>(instance.bytes()),
                       .is_young = !heap_.is_old(address)};
  if (tables_.contains(address)) return object;
  const auto contents = collections_.contents_of(instance, elements);
  if (contents) add_contents(*contents, object);
  if (!instance.type->is_array()) add_fields(instance, contents.has_value(), object);
  last_ = object;
  return object;
}

void References::drop_torn_chains(Census& census) {
  for (const auto type : types_with_torn_links_) {
    const auto chain = "chain of " + type_name(type);
    std::erase_if(census.holders, [&chain](const Holder& holder) { return holder.type == chain; });
  }
}

std::string References::type_name(std::uint64_t type) {
  const auto* found = types_.at(type);
  return found != nullptr ? types_.name_of(*found) : "";
}

std::string References::name_of(Link link, Address name) {
  if (link != Link::variable) return types_.field_name(name);
  const auto found = statics_.find(name);
  return found == statics_.end() ? "" : type_name(found->second.owner) + "." + types_.field_name(found->second.desc);
}

graph::Landmark References::landmark_of(Address address) {
  const auto instance = types_.instance_at(address);
  if (!instance || instance.type->is_array()) return {};
  return {types_.name_of(*instance.type), types_.modules().author_of(instance.type->module)};
}

}  // namespace memscout::runtimes::dotnet
