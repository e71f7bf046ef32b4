#pragma once

// The one rule for every name that a heap reader finds: it is shown only if the program's code has it.
//
// A runtime makes a name of whatever it is given. `setattr(store, token, value)`, `type(tenant, ...)` and `eval` leave
// the same things in a heap as a program's own variables and classes do, and names go on to pages, metrics and alerts.
// So a name must be an identifier, outside strings and comments, in code that came from one of the program's files:
//
// - Python: the files of its modules (cpython/source_words.h).
// - Node: the scripts that were loaded from files (v8/source_words.h).
// - Java: a class that was loaded from a file, with its fields (hotspot/class_names.h).
// - Native code and Go: names come from the symbols in a program's files, so they need no check.
//
// A variable or a field that fails is written "[*]", and a class goes by the nearest of its bases that passes.

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "memscout/units.h"

namespace memscout::runtimes {

/// What a class is called whose own name is not the program's.
inline std::string subclass_of(std::string_view base) { return "subclass of " + std::string(base); }

/// The identifiers in a program's code. Only their hashes are kept.
class ProgramCode {
 public:
  /// For a search whose names tell paths apart, and are never shown.
  static ProgramCode with_every_word();

  /// Calls `found` with each identifier in a text.
  using Lexer = std::function<void(std::string_view text, const std::function<void(std::string_view)>& found)>;
  /// Takes a file's identifiers, unless the file is data that is only written as code, such as a table of tenants.
  void add_source(std::string_view text, const Lexer& lexer);
  void add_word(std::string_view word);

  /// A census reads no more than this of the source, and all censuses of a process no more than four times as much.
  static constexpr Bytes kSourceBytesPerRound = 24 * kMiB;
  /// Whether this round may read more.
  [[nodiscard]] bool has_room() const;
  /// Ends a round of reading, after which the words that it added count. False if names must wait for another round:
  /// the first reading is not `complete`, and there is room for more.
  bool end_round(bool complete);

  [[nodiscard]] bool has(std::string_view word) const;
  /// The same, but for code that was loaded after the first reading. A name that is put together from several words
  /// must go by this, since a type that changed its name would look like one that grew.
  [[nodiscard]] bool had_at_first(std::string_view word) const;
  /// `word` if the code has it, and otherwise nothing.
  [[nodiscard]] std::string shown(std::string word) const { return has(word) ? std::move(word) : std::string(); }

 private:
  using Hashes = std::vector<std::size_t>;  ///< Sorted.

  Hashes first_, later_;
  std::unordered_set<std::size_t> added_;  ///< In this round.
  Bytes read_in_round_ = 0, read_before_ = 0;
  bool first_reading_is_over_ = false;
  bool has_every_word_ = false;
};

}  // namespace memscout::runtimes
