#include "agent/runtimes/v8/objects.h"

#include <algorithm>
#include <array>
#include <bit>

namespace memscout::runtimes::v8 {
namespace {

constexpr std::size_t kMostShapes = 60'000;
constexpr std::uint64_t kLongestText = 512;

// In a string's instance type.
constexpr unsigned kRepresentation = 7, kSequential = 0, kJoined = 1, kExternal = 2, kThin = 5, kNarrow = 8;

// Each of a shape's descriptors is a name, details and a value.
constexpr Bytes kDescriptorWords = 3;
constexpr std::uint64_t kInDescriptor = 1 << 5;

}  // namespace

const Shape* Objects::known_shape(Address address) const {
  const auto known = shapes_.find(address);
  return known == shapes_.end() ? nullptr : &known->second;
}

const Shape* Objects::shape_at(Address address) {
  if (!is_pointer(address)) return nullptr;
  if (const auto* known = known_shape(address)) return known;
  const auto words =
      shapes_.size() < kMostShapes ? memory_.read<std::array<std::uint64_t, 6>>(address - 1) : std::nullopt;
  const auto type_in = [](std::uint64_t second_word) { return static_cast<std::uint16_t>(second_word >> 32); };
  if (!words) return nullptr;
  const auto [meta, sizes, bits, prototype, constructor, descriptors] = *words;
  if (type_in(word(meta, 1)) != types().hidden_class || type_in(word(word(meta, 0), 1)) != types().hidden_class) {
    return nullptr;
  }
  constexpr int kKindsOfFunction = 17;
  const auto type = type_in(sizes);
  const bool callable = (sizes >> 49 & 1) != 0;
  const Shape shape{.address = address,
                    .type = type,
                    .words = static_cast<std::uint8_t>(sizes),
                    .first_property = static_cast<std::uint8_t>(sizes >> 8),
                    .is_function = callable && type >= types().function && type < types().function + kKindsOfFunction,
                    .is_dictionary = (bits >> 21 & 1) != 0,
                    .is_prototype = (bits >> 20 & 1) != 0,
                    .properties = static_cast<std::uint16_t>(bits >> 10 & 0x3ff),
                    .prototype = prototype,
                    .descriptors = descriptors};
  return &shapes_.emplace(address, shape).first->second;
}

bool Objects::is(Address object, int type) {
  const auto* shape = shape_of(object);
  return shape != nullptr && shape->type == type;
}

bool Objects::is_string(Address object) {
  const auto* shape = shape_of(object);
  return shape != nullptr && InstanceTypes::is_string(shape->type);
}

std::optional<Letters> Objects::letters_of(Address string) {
  const auto count = word(string, 1) >> 32;
  // A thin string, and a joined one that has been flattened, only lead to another.
  if (const auto* shape = shape_of(string); shape != nullptr && InstanceTypes::is_string(shape->type)) {
    const auto representation = shape->type & kRepresentation;
    if (representation == kThin || representation == kJoined) string = word(string, 2);
  }
  if (!is_string(string) || word(string, 1) >> 32 != count) return std::nullopt;
  const auto type = shape_of(string)->type;
  const bool wide = (type & kNarrow) == 0;
  if ((type & kRepresentation) == kSequential) return Letters{string - 1 + 2 * kWord, count, wide};
  if ((type & kRepresentation) != kExternal) return std::nullopt;
  // Each of Node's kinds of resource has a pointer to the characters, then their number.
  const auto resource = memory_.read_array<std::uint64_t>(word(string, 2), 6);
  const auto length = std::ranges::find(resource, count);
  if (length == resource.begin() || length == resource.end()) return std::nullopt;
  return Letters{*(length - 1), count, wide};
}

std::string Objects::text_of(Address string) {
  const auto letters = letters_of(string);
  if (!letters || letters->wide || letters->count > kLongestText) return {};
  const auto text = memory_.read_array<char>(letters->start, letters->count);
  return {text.begin(), text.end()};
}

std::optional<HashTable> Objects::hash_table(Address table, Bytes entry_words) {
  const auto* shape = shape_of(table);
  if (shape == nullptr || !types().is_table(shape->type)) return std::nullopt;
  HashTable found{.entries = small_integer(word(table, 2)), .capacity = small_integer(word(table, 4))};
  const auto words = length(table);
  if (!std::has_single_bit(found.capacity) || found.entries > found.capacity || found.capacity * entry_words > words) {
    return std::nullopt;
  }
  found.first = 2 + words - found.capacity * entry_words;
  return found;
}

std::vector<Address> Objects::property_names(const Shape& shape, std::size_t most) {
  std::vector<Address> names;
  if (shape.is_dictionary || !is(shape.descriptors, types().descriptor_array)) return names;
  while (names.size() < std::min<std::size_t>(shape.properties, most)) {
    names.push_back(word(shape.descriptors, layout_.first_descriptor + names.size() * kDescriptorWords));
  }
  return names;
}

std::vector<Property> Objects::properties_of(Address object, const Shape& shape, std::uint64_t most) {
  std::vector<Property> properties;
  const auto store = word(object, 1);
  if (!shape.is_dictionary) {
    const std::uint64_t inside = shape.words - std::min(shape.first_property, shape.words);
    const auto names = property_names(shape, shape.properties);
    for (std::size_t index = 0; index < names.size(); ++index) {
      const auto details =
          small_integer(word(shape.descriptors, layout_.first_descriptor + index * kDescriptorWords + 1));
      if ((details & kInDescriptor) != 0) continue;
      const auto field = details >> 19 & 0x3ff;
      properties.push_back({names[index], field < inside ? word(object, shape.first_property + field)
                                                         : word(store, 2 + field - inside)});
    }
    return properties;
  }
  // The global object's dictionary has a cell for each property.
  const bool has_cells = shape.type == types().global_object;
  const Bytes entry_words = has_cells ? 1 : 3;
  const auto table = hash_table(store, entry_words);
  constexpr std::uint64_t kMostSlack = 8;
  if (!table || table->entries > most || table->capacity > most * kMostSlack) return properties;
  for (std::uint64_t index = 0; index < table->capacity; ++index) {
    const auto at = table->first + index * entry_words;
    const auto key = word(store, at);
    if (has_cells) {
      if (is(key, types().property_cell)) properties.push_back({word(key, 1), word(key, 3)});
    } else if (is_string(key) || is(key, InstanceTypes::kSymbol)) {
      properties.push_back({key, word(store, at + 1)});
    }
  }
  return properties;
}

Bytes size_of(const Layout& layout, const Shape& shape, std::uint64_t second_word) {
  if (shape.words != 0) return shape.words * kWord;
  const auto& types = layout.types;
  const auto type = shape.type;
  const auto length = second_word >> 32;
  const auto in_words = [](Bytes bytes) { return (bytes + kWord - 1) / kWord * kWord; };
  if (InstanceTypes::is_string(type)) return 2 * kWord + in_words((type & kNarrow) != 0 ? length : 2 * length);
  if (type == types.descriptor_array)
    return (layout.first_descriptor + (second_word & 0xffff) * kDescriptorWords) * kWord;
  if (!is_small_integer(second_word) || type == types.native_context()) return 0;
  if (type == types.free_space()) return in_words(length * layout.object.free_space_unit);
  if (type == types.byte_array) return 2 * kWord + in_words(length);
  if (type == types.property_array) return (2 + (length & 0x3ff)) * kWord;
  if (type == types.weak_array_list) return (3 + length) * kWord;
  const bool has_length =
      types.is_table(type) || types.is_context(type) || type == types.double_array || type == types.weak_fixed_array;
  return has_length ? (2 + length) * kWord : 0;
}

}  // namespace memscout::runtimes::v8
