#include "agent/profile/heap/v8/source_words.h"

#include <algorithm>
#include <unordered_set>

#include "agent/profile/heap/v8/lexer.h"

namespace memscout::profile::v8 {
namespace {

// In a script, in words.
constexpr Bytes kScriptSource = 1, kScriptName = 2, kScriptId = 8;

constexpr Bytes kSourceBytesPerRound = 24 * kMiB;
constexpr int kMostRounds = 4;
constexpr std::size_t kMostWords = 250'000;
constexpr std::uint64_t kMostScripts = 100'000;

constexpr Address strong(Address weak) { return weak & ~Address{2}; }

/// The isolate begins with V8's roots, and one of them lists every script, in the order of their ids.
std::vector<Address> scripts_of(Objects& objects, Address isolate) {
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
    std::erase_if(items, [&](Address item) { return !is_script(item); });
    return items;
  }
  return {};
}

void read_source(Memory& memory, const Letters& source, std::unordered_set<std::size_t>& hashes) {
  constexpr std::uint64_t kPiece = 64 * kKiB;
  constexpr std::uint16_t kLastAscii = 0x7f;
  Lexer lexer([&](std::string_view word) {
    if (hashes.size() < kMostWords) hashes.insert(std::hash<std::string_view>{}(word));
  });
  for (std::uint64_t done = 0; done < std::min(source.count, kSourceBytesPerRound); done += kPiece) {
    const auto count = std::min(kPiece, source.count - done);
    std::vector<char> piece;
    if (source.wide) {
      for (const auto letter : memory.read_array<std::uint16_t>(source.start + 2 * done, count)) {
        piece.push_back(static_cast<char>(std::min(letter, kLastAscii)));
      }
    } else {
      piece = memory.read_array<char>(source.start + done, count);
    }
    if (piece.empty()) return;  // what follows a gap might be the inside of a string
    lexer.read({piece.data(), piece.size()});
  }
  lexer.read("\n");
}

}  // namespace

bool SourceWords::read(Objects& objects, const std::set<Address>& isolates) {
  if (done_) return true;
  auto& memory = objects.memory();
  const auto limit = memory.bytes_read() + kSourceBytesPerRound;
  const auto may_go_on = [&] { return !memory.spent() && memory.bytes_read() < limit; };
  std::unordered_set<std::size_t> hashes(hashes_.begin(), hashes_.end());
  for (const auto isolate : isolates) {
    auto& last_read = last_read_[isolate];
    for (const auto script : scripts_of(objects, isolate)) {
      const auto id = small_integer(objects.word(script, kScriptId));
      if (id <= last_read || !may_go_on()) continue;
      last_read = id;
      // What `eval` is given may be data.
      if (ScriptName::of(objects, script).text.empty()) continue;
      if (const auto source = objects.letters_of(objects.word(script, kScriptSource)))
        read_source(memory, *source, hashes);
    }
  }
  hashes_.assign(hashes.begin(), hashes.end());
  std::ranges::sort(hashes_);
  done_ = may_go_on() || ++rounds_ == kMostRounds;
  return done_;
}

bool SourceWords::contains(std::string_view word) const {
  return std::ranges::binary_search(hashes_, std::hash<std::string_view>{}(word));
}

ScriptName ScriptName::of(Objects& objects, Address script) {
  constexpr std::string_view kPackages = "/node_modules/";
  auto name = objects.is(script, objects.types().script) ? objects.text_of(objects.word(script, kScriptName)) : "";
  if (name.starts_with("node:")) return {name, Origin::node};
  if (name == "[eval]" || name == "[stdin]") return {name};
  if (!name.starts_with('/') && !name.starts_with("file:///")) return {};
  name = name.substr(0, name.find_first_of("?#"));
  if (const auto at = name.rfind(kPackages); at != std::string::npos)
    return {name.substr(at + kPackages.size()), Origin::package};
  return {name.substr(name.rfind('/') + 1)};
}

}  // namespace memscout::profile::v8
