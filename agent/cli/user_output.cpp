#include "agent/cli/user_output.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "agent/base/text.h"

namespace memscout::cli {

std::size_t paragraph_columns() {
  winsize size{};
  if (::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0) return std::string_view::npos;
  return size.ws_col == 0 ? 80 : std::clamp<std::size_t>(size.ws_col, 40, 110);
}

output::TopLayout terminal_layout(bool whole_screen) {
  winsize size{};
  if (::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) return {};
  return {.rows = whole_screen ? size.ws_row : std::string::npos, .columns = size.ws_col};
}

void print_note(std::string_view note) { fmt::print(stderr, "memscout: note: {}\n", printable(note)); }

Result<void> write_result(const std::string& path, std::string_view content) {
  const bool to_stdout = path == "-";
  const auto what = "cannot write " + (to_stdout ? "to standard output" : path);
  std::FILE* file = to_stdout ? stdout : std::fopen(path.c_str(), "we");
  if (file == nullptr) return fail_errno(what);
  const bool written = std::fwrite(content.data(), 1, content.size(), file) == content.size();
  if ((to_stdout ? std::fflush(file) : std::fclose(file)) != 0 || !written) return fail_errno(what);
  return {};
}

}  // namespace memscout::cli
