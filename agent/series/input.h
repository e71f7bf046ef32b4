#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "memscout/result.h"
#include "memscout/units.h"

struct gzFile_s;

namespace memscout::series {

/// A file's text, piece by piece: decompressed, and in UTF-8 without the byte-order mark that may name another
/// encoding.
class Input {
 public:
  /// "-" is standard input. Refuses what is too large or is not text.
  static Result<Input> open(const std::string& path);

  /// The first piece, to tell the format by. Valid until the second call of next().
  [[nodiscard]] std::string_view head() const { return text_; }

  /// The next piece, starting with the head; empty at the end.
  Result<std::string_view> next();

 private:
  Result<void> read_piece();
  Result<void> decode_piece();

  std::shared_ptr<gzFile_s> file_;
  std::shared_ptr<void> from_utf16_;
  std::string text_;
  std::string undecoded_;  ///< Half a character at the end of a piece.
  Bytes total_bytes_ = 0;
  bool head_taken_ = false;
};

}  // namespace memscout::series
