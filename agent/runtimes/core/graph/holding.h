#pragma once

#include <map>
#include <string>

namespace memscout::runtimes::graph {

struct Amount {
  double count = 0;
  double bytes = 0;

  Amount& operator+=(const Amount& other) { return *this = {count + other.count, bytes + other.bytes}; }
  friend Amount operator+(Amount left, const Amount& right) { return left += right; }
  friend Amount operator*(const Amount& amount, double factor) {
    return {amount.count * factor, amount.bytes * factor};
  }
  friend Amount operator-(const Amount& left, const Amount& right) { return left + right * -1; }
};

/// What the largest collections hold of one type.
struct Holding {
  Amount gained;  ///< With the entries that they have gained since the first search.
  Amount young;   ///< Still in a generation that the census does not count.
};

/// By the type's name.
using Holdings = std::map<std::string, Holding>;

}  // namespace memscout::runtimes::graph
