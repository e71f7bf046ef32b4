#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "agent/profile/heap/cpython/objects.h"

namespace memscout::profile::cpython {

/// Tells an attribute's name from data, such as `setattr(store, token, value)` makes: only a name is used by code.
class CodeNames {
 public:
  /// Ends a search. What is known about names is kept.
  void forget_code();
  /// Cheap: the code is read only when a name is new.
  void add_code(Address code);
  bool is_in_code(Objects& objects, Address name);

 private:
  std::vector<Address> unread_code_;
  std::unordered_set<Address> used_names_;
  std::unordered_map<std::size_t, bool> known_;  ///< By the hash of the name.
};

/// `text`, if it is an ASCII identifier.
std::string identifier_or_nothing(std::string text);

}  // namespace memscout::profile::cpython
