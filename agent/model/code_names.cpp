#include "memscout/code_names.h"

#include <cctype>

namespace memscout {

std::string without_template_arguments(std::string_view name) {
  std::string shown;
  std::size_t depth = 0;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const char letter = name[at];
    // Brackets that follow no name hold what matters: Rust's "<Cart as Drop>::drop", Python's "<lambda>".
    const auto before = name.substr(0, at);
    const bool follows_name = !before.empty() && !before.ends_with("operator") &&
                              (std::isalnum(static_cast<unsigned char>(before.back())) != 0 || before.back() == '_');
    if (letter == '<' && (depth > 0 ? !before.ends_with("operator") && !before.ends_with("operator<") : follows_name)) {
      if (depth++ == 0) shown += "<…>";
    } else if (depth == 0) {
      shown += letter;
    } else if (letter == '>' && !before.ends_with('-')) {
      --depth;
    }
  }
  return shown;
}

}  // namespace memscout
