#include "agent/runtimes/ruby/source_words.h"

#include <algorithm>

#include "agent/runtimes/ruby/lexer.h"

namespace memscout::runtimes::ruby {
namespace {

constexpr std::size_t kMostSourceFiles = 1 << 16;

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

/// A template is compiled under its own file's name, and most of its words are not code.
bool may_be_ruby(std::string_view path) {
  const auto name = base_name(path);
  return !name.empty() && !path.starts_with('<') && !path.starts_with('(') &&
         (name.ends_with(".rb") || name.ends_with(".ru") || name.ends_with(".rake") ||
          name.find('.') == std::string_view::npos);
}

}  // namespace

graph::Author author_of(std::string_view file) {
  const auto is_under = [file](std::string_view folder) { return file.find(folder) != std::string_view::npos; };
  if (is_under("/gems/") || is_under("/vendor_ruby/")) return graph::Author::package;
  return file.empty() || file.starts_with('<') || is_under("/lib/ruby/") || is_under("/share/ruby/")
             ? graph::Author::runtime
             : graph::Author::program;
}

bool SourceWords::read(Objects& objects, Symbols& symbols, Address loaded_features, const Constants& constants,
                       std::span<const std::string> other_files) {
  auto& memory = objects.memory();
  for (const auto& constant : constants.all) {
    if (constant.file == 0 || constants.files[constant.file].starts_with("<internal:")) {
      code_.add_word(symbols.text_of(constant.name));
    }
  }
  const auto read_one = [&](const std::string& path) { return read_file(memory, path); };
  bool complete = std::ranges::all_of(other_files, read_one) && std::ranges::all_of(constants.files, read_one);
  const auto features = objects.items_at(memory.pointer(loaded_features), kMostSourceFiles);
  features_read_ = std::min(features_read_, features.size());
  while (complete && features_read_ < features.size()) {
    // Those that are built in have no folder.
    const auto path = objects.text_at(features[features_read_]);
    complete = !path.starts_with('/') || read_one(path);
    if (complete) ++features_read_;
  }
  return code_.end_round(complete && !memory.spent());
}

std::string SourceWords::shown_file(const std::string& path) const {
  const auto found = was_read_.find(std::hash<std::string>{}(path));
  return std::string(found != was_read_.end() && found->second ? base_name(path) : "");
}

bool SourceWords::read_file(Memory& memory, const std::string& path) {
  constexpr Bytes kPiece = 64 * kKiB, kLongestFile = 4 * kMiB;
  const auto key = std::hash<std::string>{}(path);
  if (!may_be_ruby(path) || was_read_.contains(key) || was_read_.size() == kMostSourceFiles) return true;
  if (!code_.has_room() || !memory.proceed()) return false;
  const auto file = memory.open_file(path);
  if (!file && file.error().transient()) return false;
  was_read_[key] = file.has_value();
  if (!file) return true;
  std::string text;
  while (text.size() % kPiece == 0 && text.size() < kLongestFile) {
    const auto piece = file->read_some<char>(text.size(), kPiece);
    if (piece.empty()) break;
    text.append(piece.data(), piece.size());
  }
  // `add_source` takes a file without a parenthesis for data, but Ruby defines and calls without them.
  const auto has = [&text](std::string_view word) { return text.find(word) != std::string::npos; };
  if (std::ranges::any_of(std::initializer_list<std::string_view>{"class ", "module ", "def ", " do"}, has))
    text += "\n()";
  code_.add_source(text, find_identifiers);
  return true;
}

}  // namespace memscout::runtimes::ruby
