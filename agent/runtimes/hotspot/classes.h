#pragma once

// The classes that a JVM has loaded. Classes get unloaded, so the table is read anew for each census.

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "agent/runtimes/hotspot/fields.h"

namespace memscout::runtimes::hotspot {

struct Loader {
  Address data = 0;
  std::uint32_t classes = 0;
  Address first_name = 0;  ///< The symbol of the first class that it loaded.
  bool is_hidden = false;  ///< It stands for a single generated class.
  bool is_boot = false;
  /// One of many that come and go, such as a script's or a redeployed application's. Its classes' static fields are
  /// alive only while it is.
  bool is_disposable = false;
};

struct Klass;

/// A field that keeps an object alive.
struct Reference {
  const Klass* owner = nullptr;  ///< The class that declares it.
  std::uint32_t offset = 0;
};

/// What the JDK's classes are to a search of the heap. Subclasses inherit it.
enum class Role : std::uint8_t { plain, map, collection, loader, mirror, direct_buffer, virtual_thread, stack_chunk };

struct Klass {
  Address address = 0;
  const Loader* loader = nullptr;
  std::int32_t layout_helper = 0;  ///< An instance's size, or the shape of an array if it is negative.
  std::uint16_t static_references = 0;

  // The rest is filled in by ClassTable::describe.
  bool described = false;
  Role role = Role::plain;
  const Klass* super = nullptr;
  std::string name;
  std::vector<Reference> references;  ///< Inherited ones too.
  std::vector<Field> jdk_fields;      ///< Those of the JDK's own fields that a census reads by name.

  [[nodiscard]] bool is_array() const { return layout_helper < 0; }
  [[nodiscard]] bool is_object_array() const { return static_cast<std::uint32_t>(layout_helper) >> 30 == 2; }
  [[nodiscard]] bool is_collection() const { return role == Role::map || role == Role::collection; }
  /// Of one of the JDK's collections, such as an entry of a map.
  [[nodiscard]] bool is_node() const {
    return name.starts_with("java.util.") && name.find('$') != std::string::npos && !is_collection();
  }
  [[nodiscard]] bool is_jdk() const { return loader->is_boot; }
  [[nodiscard]] const Field* jdk_field(std::string_view field_name) const;
};

class ClassTable {
 public:
  ClassTable(Memory& memory, const ClassLayout& layout);
  ClassTable(const ClassTable&) = delete;
  ClassTable& operator=(const ClassTable&) = delete;

  /// False if the JVM has more than a census may hold.
  [[nodiscard]] bool is_whole() const { return is_whole_; }
  [[nodiscard]] const std::deque<Klass>& all() const { return classes_; }
  [[nodiscard]] const std::deque<Loader>& loaders() const { return loaders_; }

  /// Null unless a class is at that address.
  [[nodiscard]] const Klass* find(Address address) const;
  /// The same, with its name and fields.
  const Klass* describe(Address address) { return describe(address, 0); }
  /// Empty if there is no such field.
  [[nodiscard]] std::string field_name(const Reference& reference, bool is_static) const;

 private:
  void read_classes(Loader& loader);
  void mark_disposable_loaders();
  const Klass* describe(Address address, unsigned subclasses);

  Memory& memory_;
  const ClassLayout& layout_;
  std::deque<Loader> loaders_;
  std::deque<Klass> classes_;
  std::unordered_map<Address, Klass*> by_address_;
  std::size_t references_ = 0;
  bool is_whole_ = true;
};

}  // namespace memscout::runtimes::hotspot
