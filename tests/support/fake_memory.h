#pragma once

#include <algorithm>
#include <cstring>
#include <map>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "agent/process/memory.h"

namespace memscout::runtimes {

/// A process declared in place, for unit tests and fuzzers: `map` regions, `put` values, then `begin`.
/// A page is resident once something is put in it.
class FakeMemory final : public Memory {
 public:
  /// A name that begins with "/" makes it a file's.
  Region& map(Address start, Bytes bytes, const std::string& name = "") {
    const Region region{.start = start, .end = start + bytes, .inode = name.starts_with('/') ? 1U : 0U, .name = name};
    return *declared_.insert(std::ranges::upper_bound(declared_, start, {}, &Region::start), region);
  }

  void put_bytes(Address address, const void* data, std::size_t bytes) {
    for (std::size_t done = 0; done < bytes;) {
      const auto inside = (address + done) % kPage;
      const auto part = std::min(bytes - done, kPage - inside);
      auto& page = pages_.try_emplace(address + done - inside, kPage).first->second;
      std::memcpy(page.data() + inside, static_cast<const char*>(data) + done, part);
      done += part;
    }
    forget_cached_pages();
  }
  template <typename T>
  void put(Address address, const T& value) {
    put_bytes(address, &value, sizeof value);
  }
  void put_text(Address address, const std::string& text) { put_bytes(address, text.c_str(), text.size() + 1); }
  void swap_out(Address page) { swapped_.insert(page); }

  std::string program_name;                        ///< The name of the region that `program` finds.
  std::map<std::string, Symbols> symbols_by_file;  ///< By the name of the region.
  std::map<std::string, std::string> files;        ///< By path.

  Symbols symbols(const Region* file, std::initializer_list<std::string_view> prefixes) override {
    Symbols found;
    if (file == nullptr) return found;
    for (const auto& symbol : symbols_by_file[file->name]) {
      const auto matches = [&](std::string_view prefix) { return symbol.first.starts_with(prefix); };
      if (std::ranges::any_of(prefixes, matches)) found.insert(symbol);
    }
    return found;
  }

  Result<RawFile> open_file(const std::string& path) override {
    const auto found = files.find(path);
    if (found == files.end()) return fail_errno(path, ENOENT);
    return RawFile([content = found->second](std::uint64_t offset, std::span<std::byte> into) {
      return content.copy(reinterpret_cast<char*>(into.data()), into.size(), std::min(offset, content.size()));
    });
  }

 private:
  Result<std::vector<Region>> load_regions() override { return declared_; }
  [[nodiscard]] std::string program_path() const override { return program_name; }

  bool load_states(Address page, std::span<PageState> into) override {
    for (auto& state : into) {
      state = pages_.contains(page) ? PageState::resident : PageState::absent;
      if (swapped_.contains(page)) state = PageState::swapped;
      page += kPage;
    }
    return true;
  }

  bool load_resident(Address first_page, std::span<std::byte> into) override {
    for (std::size_t done = 0; done < into.size(); done += kPage) {
      if (swapped_.contains(first_page + done)) throw std::logic_error("a swapped page was touched");
      std::memcpy(into.data() + done, pages_.at(first_page + done).data(), kPage);
    }
    return true;
  }

  bool load_from_file(const Region&, Address, std::span<std::byte>) override { return false; }

  std::vector<Region> declared_;
  std::map<Address, std::vector<std::byte>> pages_;
  std::set<Address> swapped_;
};

}  // namespace memscout::runtimes
