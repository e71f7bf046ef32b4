#pragma once

// Where a command's result goes: the terminal, or a file that the user named.

#include <string>
#include <string_view>

#include "agent/output/terminal/top_table.h"
#include "memscout/result.h"

namespace memscout::cli {

/// How wide paragraphs may be on standard output. Off a terminal they are not wrapped, so that grep finds sentences.
std::size_t paragraph_columns();

/// The room for a table on standard output: everything, off a terminal.
output::TopLayout terminal_layout(bool whole_screen);

/// Prints "memscout: note: NOTE" to standard error.
void print_note(std::string_view note);

/// Writes all of `content` to `path`, or to standard output for "-".
Result<void> write_result(const std::string& path, std::string_view content);

}  // namespace memscout::cli
