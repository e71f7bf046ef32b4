#pragma once

#include <string>

namespace memscout {

/// C++ and Rust names without their parameters or hashes; any other name as it is.
std::string demangle(const std::string& name);

}  // namespace memscout
