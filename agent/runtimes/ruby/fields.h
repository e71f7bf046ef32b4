#pragma once

// Instance variables, class variables and the members of a struct. Their names come from an object's shape (shape.c),
// and in 3.1 from its class's iv_index_tbl (variable.c).

#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "agent/runtimes/ruby/symbols.h"

namespace memscout::runtimes::ruby {

class Fields {
 public:
  Fields(Objects& objects, Symbols& symbols, Address shape_list)
      : objects_(objects), symbols_(symbols), shape_list_(shape_list) {}

  /// The IDs and values of a plain object, a struct, a class or a module. An ID that is not known is 0.
  std::vector<Pair> of(const Slot& slot);
  /// One of a class's, such as `__members__`; 0 if it has none.
  std::uint64_t of_class(Address klass, std::string_view name);

  /// The slot, and all that it alone has got from malloc.
  Bytes bytes_of(const Slot& slot);

 private:
  using Ids = std::vector<std::uint64_t>;  ///< By index.

  [[nodiscard]] Address shape_of(const Slot& slot) const;
  bool is_too_complex(const Slot& slot);
  [[nodiscard]] bool is_embedded(const Slot& slot) const;
  std::vector<Pair> of_object(const Slot& slot);
  std::vector<Pair> of_namespace(const Slot& slot);
  std::vector<Pair> in_table(Address table);
  std::vector<Pair> paired(const Ids& ids, Items values);
  const Ids& ids_of_shape(Address shape);
  const Ids& ids_of_index_table(Address klass);
  const Ids& ids_of_members(Address klass);

  Objects& objects_;
  Symbols& symbols_;
  Address shape_list_;
  std::unordered_map<Address, Ids> ids_;  ///< By shape or class.
};

}  // namespace memscout::runtimes::ruby
