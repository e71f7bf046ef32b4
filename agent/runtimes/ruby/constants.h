#pragma once

// Classes and modules, and their constants. Upstream: constant.h.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "agent/runtimes/ruby/objects.h"

namespace memscout::runtimes::ruby {

struct Constant {
  Address owner = 0;  ///< A class or a module.
  Serial name = 0;
  Address value = 0;
  bool is_namespace = false;  ///< It is the first that was found for a class or a module.
  std::size_t file = 0;       ///< In `Constants::files`.
};

struct Constants {
  std::vector<Constant> all;       ///< Those that hold an object in the heap.
  std::vector<std::string> files;  ///< Where they were defined. The first is empty, and stands for code in C.
};

/// Those that can be reached by name from Object, and then from each of `other_owners`.
Constants find_constants(Objects& objects, Address object_class, std::span<const Address> other_owners);

/// The classes and modules that have constants, by a search of the heap's `pages`. No name leads to some of them: Rack
/// defines all that is in config.ru in the singleton class of its builder.
std::vector<Address> find_constant_owners(Objects& objects, std::span<const Address> pages);

}  // namespace memscout::runtimes::ruby
