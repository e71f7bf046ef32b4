#pragma once

#include <functional>
#include <string_view>

namespace memscout::runtimes::cpython {

/// Finds the identifiers in Python source, passing over strings and comments.
void find_identifiers(std::string_view source, const std::function<void(std::string_view)>& found);

}  // namespace memscout::runtimes::cpython
