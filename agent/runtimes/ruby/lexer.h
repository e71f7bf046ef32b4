#pragma once

#include <functional>
#include <string_view>

namespace memscout::runtimes::ruby {

/// As `ProgramCode::Lexer`. A name comes without its `@`, `@@`, `$` or `:`.
///
/// Only a parser can tell all of Ruby's literals from its operators. This goes by what stands before them, and after a
/// mistake it is right again within a line or at the next string.
void find_identifiers(std::string_view source, const std::function<void(std::string_view)>& found);

}  // namespace memscout::runtimes::ruby
