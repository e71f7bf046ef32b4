#include "agent/runtimes/cpython/objects.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "agent/runtimes/cpython/dicts.h"

namespace memscout::runtimes::cpython {
namespace {

// In PyTypeObject, which is the same in every version.
constexpr Bytes kTypeName = 24, kTypeBasicSize = 32, kTypeItemSize = 40, kTypeFlags = 168, kTypeMembers = 240,
                kTypeBase = 256, kTypeDict = 264, kTypeDictOffset = 288;
constexpr std::uint64_t kReadyFlag = 1U << 12, kMetatypeFlag = 1U << 31;

constexpr std::size_t kMostTypes = 20'000;
constexpr Bytes kLargestBasicSize = 64 * kKiB;
constexpr int kMostBases = 32;
constexpr std::size_t kLongestText = 256;
constexpr std::size_t kMostTupleItems = 4096;

constexpr auto kKinds = std::to_array<std::pair<std::string_view, Kind>>({
    {"str", Kind::text},
    {"bytes", Kind::bytes},
    {"int", Kind::integer},
    {"tuple", Kind::tuple},
    {"list", Kind::list},
    {"dict", Kind::dict},
    {"set", Kind::set},
    {"frozenset", Kind::set},
    {"collections.deque", Kind::deque},
    {"bytearray", Kind::bytearray},
    {"numpy.ndarray", Kind::ndarray},
    {"function", Kind::function},
    {"generator", Kind::generator},
    {"coroutine", Kind::generator},
    {"async_generator", Kind::generator},
    {"type", Kind::type},
    {"code", Kind::code},
    {"module", Kind::module},
    {"frame", Kind::opaque},
    {"weakref", Kind::opaque},
    {"weakref.ReferenceType", Kind::opaque},
    {"weakproxy", Kind::opaque},
    {"weakref.ProxyType", Kind::opaque},
    {"weakcallableproxy", Kind::opaque},
    {"weakref.CallableProxyType", Kind::opaque},
    {"getset_descriptor", Kind::opaque},
    {"member_descriptor", Kind::opaque},
    {"method_descriptor", Kind::opaque},
    {"wrapper_descriptor", Kind::opaque},
});

}  // namespace

std::optional<Type> Objects::read_type(Address address) {
  // A type is an instance of `type`, or of a metaclass whose own metaclass soon is.
  constexpr int kMostMetaclasses = 4;
  auto metatype = memory_.pointer(address + kWord);
  for (int step = 0; metatype != interpreter_.type_type; ++step) {
    if (step == kMostMetaclasses || (memory_.pointer(metatype + kTypeFlags) & kMetatypeFlag) == 0) return std::nullopt;
    metatype = memory_.pointer(metatype + kWord);
  }
  Type type{.address = address,
            .flags = memory_.pointer(address + kTypeFlags),
            .basic_bytes = memory_.pointer(address + kTypeBasicSize),
            .item_bytes = memory_.pointer(address + kTypeItemSize),
            .dict_offset = static_cast<std::int64_t>(memory_.pointer(address + kTypeDictOffset)),
            .base = memory_.pointer(address + kTypeBase),
            .members = memory_.pointer(address + kTypeMembers),
            .dict = memory_.pointer(address + kTypeDict)};
  if (!is_live(memory_.pointer(address)) || (type.flags & kReadyFlag) == 0 || type.basic_bytes < 2 * kWord ||
      type.basic_bytes > kLargestBasicSize || type.item_bytes > kLargestBasicSize) {
    return std::nullopt;
  }
  type.kind = kind_of(type);
  if (type.is_class()) {
    type.shared_keys = memory_.pointer(address + layout().type.ht_cached_keys);
    type.attribute_bytes = attribute_bytes(*this, type.shared_keys);
  }
  return type;
}

Kind Objects::kind_of(const Type& type) {
  auto address = type.address;
  for (int step = 0; step < kMostBases && address != 0; ++step, address = memory_.pointer(address + kTypeBase)) {
    const Type base{.address = address, .flags = memory_.pointer(address + kTypeFlags)};
    const auto name = plain_name(base);
    if (base.is_class() && name.find('.') == std::string::npos) continue;  // a program may call its own class "list"
    const auto* known = std::ranges::find(kKinds, name, &std::pair<std::string_view, Kind>::first);
    if (known != kKinds.end()) return known->second;
  }
  return Kind::other;
}

const Type* Objects::type_at(Address address) {
  if (const auto known = types_.find(address); known != types_.end()) return &known->second;
  const auto type = address % kWord == 0 && types_.size() < kMostTypes ? read_type(address) : std::nullopt;
  return type ? &types_.emplace(address, *type).first->second : nullptr;
}

std::optional<Object> Objects::at(Address address) {
  const auto head = address % kWord == 0 ? memory_.read<Head>(address) : std::nullopt;
  const auto* type = head && is_live(head->references) ? type_at(head->type) : nullptr;
  if (type == nullptr) return std::nullopt;
  return Object{address, type, *head};
}

std::optional<Object> Objects::at(Address address, Kind kind) {
  const auto object = at(address);
  return object && object->type->kind == kind ? object : std::nullopt;
}

std::string Objects::text_at(Address address) {
  constexpr std::uint64_t kCompactAscii = 0x60;
  const auto text = at(address, Kind::text);
  if (!text || (text->head.unicode_state() & kCompactAscii) != kCompactAscii || text->head.size > kLongestText)
    return {};
  const auto letters = memory_.read_array<char>(address + layout().ascii_object_size, text->head.size);
  return {letters.begin(), letters.end()};
}

std::vector<Address> Objects::items_at(Address address) {
  const auto tuple = at(address, Kind::tuple);
  if (!tuple || tuple->head.size > kMostTupleItems) return {};
  return memory_.read_array<Address>(first_item(layout(), address), tuple->head.size);
}

std::string Objects::plain_name(const Type& type) {
  return memory_.read_text(memory_.pointer(type.address + kTypeName), kLongestText).value_or("");
}

bool Objects::is_written_in_c(const Type& type) {
  if (!type.is_class()) return true;
  // Python has a class use the letters of its `__name__`, which is two words before `__qualname__`.
  const auto name = memory_.pointer(type.address + layout().type.ht_qualname - 2 * kWord);
  return !text_at(name).empty() && memory_.pointer(type.address + kTypeName) != name + layout().ascii_object_size;
}

}  // namespace memscout::runtimes::cpython
