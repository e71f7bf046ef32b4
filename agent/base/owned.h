#pragma once

#include <memory>

namespace memscout {

template <auto Release>
struct Releaser {
  template <typename T>
  void operator()(T* object) const {
    Release(object);
  }
};

/// Owns an object of a C library, which `Release` frees.
template <typename T, auto Release>
using Owned = std::unique_ptr<T, Releaser<Release>>;

}  // namespace memscout
