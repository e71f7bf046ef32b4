#include "agent/runtimes/dotnet/types.h"

#include <algorithm>
#include <map>

namespace memscout::runtimes::dotnet {
namespace {

/// MTFlags. The low half is the size of an element if there are any, and else has more flags.
constexpr std::uint32_t kHasComponentSize = 0x80000000, kContainsPointers = 0x01000000, kComponentSizeMask = 0xffff;
constexpr std::uint32_t kCategoryArrayMask = 0xc0000, kCategoryArray = 0x80000, kGenericsMask = 0x30;
/// The low bits of EEClassOrCanonMT are set if it is the canonical MethodTable, which instantiations share.
constexpr Address kUnionMask = 3;
/// Of class EEClass. .NET 8 has its counts after the fixed fields, whose size it gives.
constexpr Bytes kClassMethodTable = 16, kFieldDescList = 24, kFixedFieldsSize = 50;
constexpr Bytes kNumInstanceFields = 50, kNumStaticFields = 54;

constexpr Bytes kSmallestObject = 24;
/// These bound what a damaged heap can cost. A large web service loads a tenth as many types.
constexpr std::size_t kMostKnownTypes = 1 << 16, kMostFields = 512, kMostParents = 32;

struct FieldDesc {
  Address enclosing_class = 0;
  std::uint32_t row : 24, is_static : 1, is_thread_local : 1, is_rva : 1, protection : 5;
  std::uint32_t offset : 27, element_type : 5;
};
constexpr std::uint32_t kElementTypeValueType = 0x11, kElementTypeClass = 0x12;

std::string as_written(const TypeName& type, graph::Author author) {
  static const std::map<std::string_view, std::string_view> kKeywords{
      {"Boolean", "bool"}, {"Byte", "byte"},     {"Char", "char"},     {"Decimal", "decimal"}, {"Double", "double"},
      {"Int16", "short"},  {"Int32", "int"},     {"Int64", "long"},    {"Object", "object"},   {"SByte", "sbyte"},
      {"Single", "float"}, {"String", "string"}, {"UInt16", "ushort"}, {"UInt32", "uint"},     {"UInt64", "ulong"}};
  if (type.space == "System" && kKeywords.contains(type.name)) return std::string(kKeywords.at(type.name));
  return author == graph::Author::runtime ? type.name : type.full();
}

/// CGCDesc, from src/coreclr/gc/gcdesc.h, lies before the MethodTable: the number of series, and before that each one.
struct GcSeries {
  std::uint64_t size = 0;  ///< Less the size of the object.
  std::uint64_t start = 0;
};
/// In an array of structs the number is negative, and the series repeat in each element.
struct ValueSeries {
  std::uint32_t pointers = 0, skip = 0;
};

std::vector<std::uint32_t> read_reference_offsets(Memory& memory, const Type& type) {
  constexpr std::int64_t kMostSeries = 256;
  const auto count = memory.read<std::int64_t>(type.address - kWord).value_or(0);
  if ((type.table.flags & kContainsPointers) == 0 || count > kMostSeries || count < -kMostSeries) return {};
  const Bytes end = type.is_array() ? type.component_size() : type.table.base_size - kWord;
  std::vector<std::uint32_t> offsets;
  const auto add = [&](Bytes start, Bytes bytes) {
    for (auto at = start; at - start < bytes && at < end && offsets.size() < kMostFields; at += kWord)
      offsets.push_back(static_cast<std::uint32_t>(at));
  };
  if (count < 0) {
    auto start = memory.pointer(type.address - 2 * kWord) - (type.table.base_size - kWord);
    for (std::int64_t index = 0; index < -count; ++index) {
      const auto series = memory.read<ValueSeries>(type.address - (3 + index) * kWord).value_or(ValueSeries{});
      add(start, series.pointers * kWord);
      start += series.pointers * kWord + series.skip;
    }
  } else if (type.is_array()) {
    add(0, end);
  } else {
    for (const auto& series : memory.read_array<GcSeries>(type.address - kWord - count * sizeof(GcSeries), count))
      add(series.start, series.size + type.table.base_size);
  }
  std::ranges::sort(offsets);
  return offsets;
}

}  // namespace

bool Type::is_array() const { return (table.flags & kCategoryArrayMask) == kCategoryArray; }
bool Type::is_generic() const { return (table.flags & kHasComponentSize) == 0 && (table.flags & kGenericsMask) != 0; }
Bytes Type::component_size() const {
  return (table.flags & kHasComponentSize) != 0 ? table.flags & kComponentSizeMask : 0;
}

Bytes Instance::bytes() const {
  return std::max((type->table.base_size + length * type->component_size() + kWord - 1) & ~(kWord - 1),
                  kSmallestObject);
}

/// The base size includes the header of the next object.
Address Instance::element(std::uint64_t index) const {
  return address + type->table.base_size - kWord + index * type->component_size();
}

std::optional<Type> Types::read_type(Address address) {
  const auto table = address % kWord == 0 ? memory_.read<MethodTable>(address) : std::nullopt;
  if (!table) return std::nullopt;
  if (table->flags == (kHasComponentSize | 1) && table->base_size == kSmallestObject && table->class_or_canon == 0)
    return Type{address, *table};
  const auto canon_address = (table->class_or_canon & kUnionMask) != 0 ? table->class_or_canon & ~kUnionMask : address;
  const auto canon = memory_.read<MethodTable>(canon_address);
  if (!canon || memory_.pointer(canon->class_or_canon + kClassMethodTable) != canon_address) return std::nullopt;
  return Type{address, *table, canon->class_or_canon, modules_.defining_module(canon_address, *canon)};
}

const Type* Types::at(Address address) {
  if (const auto known = types_.find(address); known != types_.end()) return &known->second;
  const auto type = types_.size() < kMostKnownTypes ? read_type(address) : std::nullopt;
  return type ? &types_.emplace(address, *type).first->second : nullptr;
}

Instance Types::instance_at(Address address) {
  struct Head {
    Address method_table = 0;  ///< A collection sets marks in its low bits.
    std::uint32_t length = 0, padding = 0;
  };
  const auto head = address % kWord == 0 ? memory_.read<Head>(address) : std::nullopt;
  const auto* type = head ? at(head->method_table & ~(kWord - 1)) : nullptr;
  if (type == nullptr || type->table.base_size < 2 * kWord) return {};
  return {address, type, type->component_size() > 0 ? head->length : 0};
}

TypeName Types::definition_of(const Type& type) {
  const auto* metadata = type.is_array() ? nullptr : modules_.metadata_of(type.module);
  return metadata != nullptr ? metadata->type_name(type_def_row(type.table, layout_.version)) : TypeName();
}

/// They begin the last of the dictionaries that PerInstInfo points to. GenericsDictInfo lies before that.
std::vector<Address> Types::type_arguments(const Type& type) {
  struct GenericsDictInfo {
    std::uint16_t num_dicts = 0, num_type_args = 0;
  };
  constexpr std::uint16_t kMostArguments = 32;
  const auto dictionaries = type.table.per_inst_info;
  const auto info = memory_.read<GenericsDictInfo>(dictionaries - sizeof(GenericsDictInfo));
  if (!type.is_generic() || !info) return {};
  return memory_.read_array<Address>(memory_.pointer(dictionaries + info->num_dicts * kWord - kWord),
                                     std::min(info->num_type_args, kMostArguments));
}

std::string Types::name_within(const Type* type, unsigned& parts) {
  if (type == nullptr || parts == 0) return "?";
  --parts;
  if (type->is_array())
    return name_within(at(type->table.per_inst_info), parts) + (type->table.base_size > kSmallestObject ? "[,]" : "[]");
  const auto definition = as_written(definition_of(*type), modules_.author_of(type->module));
  if (definition.empty()) return "(unnamed type)";

  // "Cache`1.Entry`2" takes the first argument after "Cache", and the next two after "Entry".
  const auto arguments = type_arguments(*type);
  std::string name;
  std::size_t used = 0;
  for (std::size_t index = 0; index < definition.size(); ++index) {
    if (definition[index] != '`') {
      name += definition[index];
      continue;
    }
    std::size_t wanted = 0;
    for (; definition[index + 1] >= '0' && definition[index + 1] <= '9'; ++index)
      wanted = wanted * 10 + static_cast<std::size_t>(definition[index + 1] - '0');
    name += '<';
    for (; wanted > 0 && used < arguments.size(); --wanted)
      name += name_within(at(arguments[used++]), parts) + (wanted > 1 ? ", " : "");
    name += '>';
  }
  return name;
}

std::string Types::name_of(const Type& type) {
  unsigned parts = 12;  // a longer name tells a reader no more
  return type.is_free_space() ? "" : name_within(&type, parts);
}

std::string Types::field_name(Address desc) {
  if (const auto known = field_names_.find(desc); known != field_names_.end()) return known->second;
  const auto field = memory_.read<FieldDesc>(desc);
  const auto* owner = field ? at(field->enclosing_class) : nullptr;
  const auto* metadata = owner != nullptr ? modules_.metadata_of(owner->module) : nullptr;
  auto name = metadata != nullptr ? metadata->field_name(field->row) : "";
  // The compiler writes "<Lines>k__BackingField" for a property, and "<order>5__2" for an async method's variable.
  if (const auto end = name.find('>'); name.starts_with('<') && end != std::string::npos && end > 1)
    name = name.substr(1, end - 1);
  if (name == "<>4__this") name = "this";
  if (field_names_.size() < kMostKnownTypes) field_names_.emplace(desc, name);
  return name;
}

Types::FieldCounts Types::field_counts(const Type* type) {
  if (type == nullptr) return {};
  if (layout_.version > 8) {
    return {memory_.read<std::uint16_t>(type->ee_class + kNumInstanceFields).value_or(0),
            memory_.read<std::uint16_t>(type->ee_class + kNumStaticFields).value_or(0)};
  }
  struct PackedFields {
    std::uint32_t num_instance_fields = 0, num_methods = 0, num_static_fields = 0;
  };
  const auto fixed = memory_.read<std::uint8_t>(type->ee_class + kFixedFieldsSize).value_or(0);
  const auto packed = memory_.read<PackedFields>(type->ee_class + fixed).value_or(PackedFields{});
  return {packed.num_instance_fields, packed.num_static_fields};
}

const std::vector<Field>& Types::instance_fields(const Type& type) {
  const auto [found, is_new] = fields_.try_emplace(type.ee_class);
  auto& fields = found->second;
  const auto* owner = is_new ? &type : nullptr;
  for (std::size_t depth = 0; owner != nullptr && depth < kMostParents; ++depth) {
    const auto* parent = at(owner->table.parent);
    const std::size_t own = field_counts(owner).instance - field_counts(parent).instance;
    auto desc = memory_.pointer(owner->ee_class + kFieldDescList);
    for (const auto& field : memory_.read_array<FieldDesc>(desc, std::min(own, kMostFields - fields.size()))) {
      fields.push_back({desc, kWord + field.offset});
      desc += sizeof(FieldDesc);
    }
    owner = parent;
  }
  if (is_new) std::ranges::sort(fields, {}, &Field::offset);
  return fields;
}

std::vector<Field> Types::static_references(const Type& type) {
  const auto counts = field_counts(&type);
  if (counts.statics == 0) return {};
  const auto own = counts.instance - field_counts(at(type.table.parent)).instance;
  auto desc = memory_.pointer(type.ee_class + kFieldDescList) + own * sizeof(FieldDesc);
  std::vector<Field> fields;
  for (const auto& field : memory_.read_array<FieldDesc>(desc, std::min<std::size_t>(counts.statics, kMostFields))) {
    if (field.is_static != 0 && field.is_thread_local == 0 && field.is_rva == 0 &&
        (field.element_type == kElementTypeClass || field.element_type == kElementTypeValueType))
      fields.push_back({desc, field.offset});
    desc += sizeof(FieldDesc);
  }
  return fields;
}

const std::vector<std::uint32_t>& Types::reference_offsets(const Type& type) {
  const auto [found, is_new] = references_.try_emplace(type.address);
  if (is_new) found->second = read_reference_offsets(memory_, type);
  return found->second;
}

Address Types::field_of(const Instance& object, std::string_view name) {
  if (!object) return 0;
  for (const auto& field : instance_fields(*object.type)) {
    if (field_name(field.desc) == name) return object.address + field.offset;
  }
  return 0;
}

}  // namespace memscout::runtimes::dotnet
