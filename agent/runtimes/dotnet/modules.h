#pragma once

// The modules that the runtime has loaded: their metadata, their types, and where those keep their static fields.

#include <optional>
#include <unordered_map>
#include <vector>

#include "agent/runtimes/core/graph/object_graph.h"
#include "agent/runtimes/dotnet/layout.h"
#include "agent/runtimes/dotnet/metadata.h"

namespace memscout::runtimes::dotnet {

/// These offsets follow locks, whose size depends on the C library and the processor. So those that the descriptor does
/// not give are found in System.Private.CoreLib, the first module, which defines System.Object.
struct LoaderLayout {
  unsigned version = 0;
  Address assemblies = 0;  ///< AppDomain::m_Assemblies.
  Bytes type_def_map = 0;  ///< Module::m_TypeDefToMethodTableMap.
  /// The offsets of the pointers that lead from a Module to its image.
  std::vector<Bytes> path_to_image;
  Bytes domain_local_module = 0;  ///< Module::m_ModuleID, which only .NET 8 has.
};

Result<LoaderLayout> find_loader(Memory& memory, const Layout& layout);

/// The row of the TypeDef table that defines a type.
std::uint32_t type_def_row(const MethodTable& table, unsigned version);

/// For one census: an assembly may be unloaded, and another take its place.
class Modules {
 public:
  Modules(Memory& memory, const LoaderLayout& layout) : memory_(memory), layout_(layout) {}

  std::vector<Address> list();
  /// Null for a module that was made at run time, whose names may be data.
  const Metadata* metadata_of(Address module) {
    return record_of(module).metadata ? &*record_of(module).metadata : nullptr;
  }
  graph::Author author_of(Address module) { return record_of(module).author; }

  /// The MethodTables of the types that it defines, as far as they are loaded.
  std::vector<Address> defined_types(Address module);
  /// Those of the generic types that were instantiated with its types, or from them.
  std::vector<Address> instantiated_types(Address module);
  /// The module that defines a canonical MethodTable's type.
  Address defining_module(Address type, const MethodTable& table);
  /// What the offsets of a type's static references are counted from; 0 if it has none yet.
  Address gc_statics_of(Address type, const MethodTable& table);

 private:
  struct Record {
    std::optional<Metadata> metadata;
    graph::Author author = graph::Author::runtime;
  };
  const Record& record_of(Address module);

  Memory& memory_;
  const LoaderLayout& layout_;
  std::unordered_map<Address, Record> records_;
};

}  // namespace memscout::runtimes::dotnet
