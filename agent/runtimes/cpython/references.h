#pragma once

// What each of Python's objects refers to.

#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "agent/runtimes/core/graph/object_graph.h"
#include "agent/runtimes/cpython/landmarks.h"
#include "agent/runtimes/cpython/names.h"
#include "agent/runtimes/cpython/native_memory.h"

namespace memscout::runtimes::cpython {

class References final : public graph::ObjectGraph {
 public:
  References(Objects& objects, Names& names, std::span<const Module> modules)
      : objects_(objects), names_(names), modules_(modules), native_(objects) {}

  std::optional<graph::Object> describe(Address address, std::size_t elements) override;
  std::string type_name(std::uint64_t type) override {
    return type == NativeMemory::kType ? NativeMemory::kTypeName : names_.of_type(type);
  }
  std::string name_of(graph::Link link, Address name) override;
  graph::Landmark landmark_of(Address object) override { return find_landmark(objects_, names_, modules_, object); }

  /// Those described so far that own a large table.
  [[nodiscard]] const std::set<Address>& table_owners() const { return table_owners_; }

 private:
  /// A pointer at a fixed place in all objects of a type.
  struct Slot {
    Bytes offset = 0;
    Address name = 0;  ///< 0 in a type written in C.
  };

  void add_elements(const Object& object, std::size_t wanted, graph::Object& into);
  void add_attributes(const Object& object, std::size_t wanted, graph::Object& into);
  void add_function(Address function, graph::Object& into);
  const std::vector<Slot>& slots_of(const Type& type);
  /// How much of an instance is the fields of an extension's type; 0 if it has none among its bases.
  Bytes extension_bytes_of(const Type& type);

  Objects& objects_;
  Names& names_;
  std::span<const Module> modules_;
  NativeMemory native_;
  std::unordered_map<Address, std::vector<Slot>> slots_;
  std::unordered_map<Address, Bytes> extension_bytes_;
  std::set<Address> table_owners_;
};

}  // namespace memscout::runtimes::cpython
