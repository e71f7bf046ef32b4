#include "agent/runtimes/v8/source_words.h"

#include <algorithm>
#include <charconv>
#include <string_view>
#include <vector>

#include "agent/runtimes/v8/lexer.h"

namespace memscout::runtimes::v8 {
namespace {

constexpr std::uint64_t kMostScripts = 100'000;

constexpr Address strong(Address weak) { return weak & ~Address{2}; }

/// The isolate begins with V8's roots, and one of them lists every script, in the order of their ids. This gives
/// those with an id above `last_id`.
std::vector<Address> scripts_of(Objects& objects, Address isolate, std::uint64_t last_id) {
  constexpr std::size_t kRootWords = 2048;
  constexpr Bytes kFirstItem = 3;
  constexpr std::ptrdiff_t kItemsTried = 16;
  for (const auto root : objects.memory().read_array<Address>(isolate, kRootWords)) {
    if (!objects.is(root, objects.types().weak_array_list)) continue;
    const auto count = std::min(small_integer(objects.word(root, 2)), kMostScripts);
    auto items = objects.memory().read_array<Address>(root - 1 + kFirstItem * kWord, count);
    std::ranges::transform(items, items.begin(), strong);
    const auto is_script = [&](Address item) { return objects.is(item, objects.types().script); };
    if (std::none_of(items.begin(), items.begin() + std::min(std::ssize(items), kItemsTried), is_script)) continue;
    std::vector<Address> newer;
    for (auto item = items.rbegin(); item != items.rend(); ++item) {
      if (!is_script(*item)) continue;
      if (small_integer(objects.word(*item, kScriptId)) <= last_id) break;
      newer.push_back(*item);
    }
    std::ranges::reverse(newer);
    return newer;
  }
  return {};
}

void find_identifiers(std::string_view text, const std::function<void(std::string_view)>& found) {
  Lexer lexer(found);
  lexer.read(text);
  lexer.read("\n");
}

/// Of a "file:" URL.
std::string path_of(std::string_view url) {
  url = url.substr(0, url.find_first_of("?#")).substr(std::string_view("file://").size());
  std::string path;
  for (std::size_t at = 0; at < url.size(); ++at) {
    auto letter = static_cast<unsigned char>(url[at]);
    if (letter == '%' && at + 2 < url.size()) {
      std::from_chars(url.data() + at + 1, url.data() + at + 3, letter, 16);
      at += 2;
    }
    path += static_cast<char>(letter);
  }
  return path;
}

}  // namespace

std::string text_of_source(Memory& memory, const Letters& source) {
  constexpr std::uint64_t kPiece = 64 * kKiB;
  constexpr std::uint16_t kLastAscii = 0x7f;
  std::string text;
  for (std::uint64_t done = 0; done < std::min(source.count, ProgramCode::kSourceBytesPerRound) && done == text.size();
       done += kPiece) {
    const auto count = std::min(kPiece, source.count - done);
    if (source.wide) {
      for (const auto letter : memory.read_array<std::uint16_t>(source.start + 2 * done, count)) {
        text += static_cast<char>(std::min(letter, kLastAscii));
      }
    } else {
      const auto piece = memory.read_array<char>(source.start + done, count);
      text.append(piece.data(), piece.size());
    }
  }
  return text;
}

bool SourceWords::read(Objects& objects, const std::set<Address>& isolates) {
  for (const auto isolate : isolates) {
    auto& last_read = last_read_[isolate];
    for (const auto script : scripts_of(objects, isolate, last_read)) {
      if (!code_.has_room() || !read_script(objects, script) || objects.memory().spent()) return code_.end_round(false);
      last_read = small_integer(objects.word(script, kScriptId));
    }
  }
  return code_.end_round(true);
}

/// An error means that it is worth another try.
Result<void> SourceWords::read_script(Objects& objects, Address script) {
  const auto name = ScriptName::of(objects, script);
  if (name.text.empty()) return {};
  if (!name.path.empty()) {
    const auto file = objects.memory().open_file(name.path);
    if (!file && file.error().transient()) return tl::unexpected(file.error());
    // `vm` takes any name. A file that is there but cannot be opened, as inside a zip file or on FUSE, gives another
    // error.
    if (!file && file.error().code == ENOENT) return {};
  }
  code_.add_word(name.text);
  if (const auto source = objects.letters_of(objects.word(script, kScriptSource))) {
    code_.add_source(text_of_source(objects.memory(), *source), find_identifiers);
  }
  return {};
}

ScriptName ScriptName::of(Objects& objects, Address script) {
  auto name = objects.is(script, objects.types().script) ? objects.text_of(objects.word(script, kScriptName)) : "";
  if (name.starts_with("node:")) return {name, Origin::node};
  if (name == "[eval]" || name == "[stdin]") return {name};
  if (!name.starts_with('/') && !name.starts_with("file:///")) return {};
  return of_path(name.starts_with('/') ? name : path_of(name));
}

ScriptName ScriptName::of_path(const std::string& path) {
  constexpr std::string_view kPackages = "/node_modules/";
  if (const auto at = path.rfind(kPackages); at != std::string::npos) {
    return {path.substr(at + kPackages.size()), Origin::package, path};
  }
  return {path.substr(path.rfind('/') + 1), Origin::program, path};
}

}  // namespace memscout::runtimes::v8
