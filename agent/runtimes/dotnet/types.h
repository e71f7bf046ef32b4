#pragma once

// What a MethodTable says of its objects: their size, their name, their fields and where their references are.

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "agent/runtimes/dotnet/modules.h"

namespace memscout::runtimes::dotnet {

struct Type {
  Address address = 0;
  MethodTable table;
  Address ee_class = 0;  ///< 0 for the filler of free space.
  Address module = 0;    ///< The one that defines it.

  [[nodiscard]] bool is_free_space() const { return ee_class == 0; }
  [[nodiscard]] bool is_array() const;
  [[nodiscard]] bool is_generic() const;
  /// The bytes of each element of an array or a string, or else 0.
  [[nodiscard]] Bytes component_size() const;
};

/// An object in the heap. It is false if none is there.
struct Instance {
  Address address = 0;
  const Type* type = nullptr;
  std::uint32_t length = 0;  ///< Of an array or a string.

  explicit operator bool() const { return type != nullptr; }
  [[nodiscard]] Bytes bytes() const;
  /// The address of an array's element.
  [[nodiscard]] Address element(std::uint64_t index) const;
};

struct Field {
  Address desc = 0;  ///< Its FieldDesc.
  Bytes offset = 0;  ///< In an object, or among its type's static references.
};

/// For one census, like `Modules`.
class Types {
 public:
  Types(Memory& memory, const Layout& layout, Modules& modules) : memory_(memory), layout_(layout), modules_(modules) {}

  [[nodiscard]] Memory& memory() const { return memory_; }
  [[nodiscard]] Modules& modules() const { return modules_; }

  /// Null if no MethodTable is there.
  const Type* at(Address address);
  Instance instance_at(Address address);

  /// As C# writes it, and without the namespace for the types of .NET itself: "Dictionary<string, Shop.Order>".
  std::string name_of(const Type& type);
  TypeName definition_of(const Type& type);
  /// As the source has it, so a property's name stands for the field behind it.
  std::string field_name(Address desc);

  /// With those that it inherits, in the order of their offsets.
  const std::vector<Field>& instance_fields(const Type& type);
  /// Those that refer to an object, or to the box of a struct.
  std::vector<Field> static_references(const Type& type);
  /// The offsets of the references in an object, or in each element of an array.
  const std::vector<std::uint32_t>& reference_offsets(const Type& type);

  /// The address of an object's field; 0 if it has none of that name.
  Address field_of(const Instance& object, std::string_view name);
  /// What that field refers to.
  Instance member_of(const Instance& object, std::string_view name) {
    return instance_at(memory_.pointer(field_of(object, name)));
  }

 private:
  struct FieldCounts {
    std::uint32_t instance = 0;  ///< With those of its parents.
    std::uint32_t statics = 0;
  };

  std::optional<Type> read_type(Address address);
  FieldCounts field_counts(const Type* type);
  /// `parts` is how many more types the name may mention.
  std::string name_within(const Type* type, unsigned& parts);
  std::vector<Address> type_arguments(const Type& type);

  Memory& memory_;
  const Layout& layout_;
  Modules& modules_;
  std::unordered_map<Address, Type> types_;
  std::unordered_map<Address, std::vector<Field>> fields_;
  std::unordered_map<Address, std::vector<std::uint32_t>> references_;
  std::unordered_map<Address, std::string> field_names_;
};

}  // namespace memscout::runtimes::dotnet
