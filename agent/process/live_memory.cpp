#include "agent/process/live_memory.h"

#include <algorithm>
#include <bit>
#include <bitset>
#include <cstring>
#include <unordered_map>

#include "agent/base/descriptor_shares.h"
#include "agent/base/text.h"
#include "agent/process/elf_symbols.h"
#include "agent/process/pages.h"
#include "agent/process/workload_files.h"

namespace memscout {
namespace {

Result<std::vector<Region>> read_all_regions(const RawFile& maps) {
  constexpr Bytes kMostRegionBytes = 16 * kMiB;  // the kernel's usual limit of 65,530, with paths of ordinary length
  std::vector<Region> regions;
  Bytes bytes = 0;
  std::size_t count = 0;
  each_region(maps, [&](Region region) {
    ++count;
    bytes += sizeof region + region.name.size();
    if (bytes > kMostRegionBytes) return;
    while (!regions.empty() && regions.back().end > region.start) regions.pop_back();
    regions.push_back(std::move(region));
  });
  if (bytes > kMostRegionBytes) {
    return fail("the list of its {} mappings takes more than the {} that a census may keep", count,
                format_bytes(kMostRegionBytes));
  }
  if (std::ranges::any_of(regions, is_stack_of_32_bits)) return fail("{}", kIs32Bits);
  return regions;
}

/// A search of a heap reads single pages all over it, and to ask the page map about each takes as long as to read it.
/// So it is asked about a page's neighbours too, and believed for a moment: a page is seldom reclaimed just then.
class RecentResidency {
 public:
  /// False also if that is not known.
  bool is_resident(const Pages& pages, Address page) {
    const auto now = Clock::now();
    if (now >= expires_) {
      groups_.clear();
      expires_ = now + kBelievedFor;
    }
    const auto group_bytes = kPagesInGroup * kPageBytes;
    const auto first = page - page % group_bytes;
    const auto [group, is_new] = groups_.try_emplace(first);
    const auto entries = is_new ? pages.entries({first, first + group_bytes}) : std::vector<std::uint64_t>();
    for (std::size_t index = 0; index < entries.size(); ++index)
      group->second[index] = (entries[index] & kPagePresent) != 0;
    return group->second[(page - first) / kPageBytes];
  }

 private:
  static constexpr std::size_t kPagesInGroup = 64;  // asking about these takes twice as long as about one
  static constexpr std::chrono::milliseconds kBelievedFor{20};

  std::unordered_map<Address, std::bitset<kPagesInGroup>> groups_;
  Clock::time_point expires_;
};

class LiveMemory final : public Memory {
 public:
  explicit LiveMemory(SharedHandle process) : process_(std::move(process)) {}

  Symbols symbols(const Region* file, std::initializer_list<std::string_view> prefixes) override {
    if (file == nullptr) return {};
    note_if_on_fuse(*file);
    const auto elf = open_mapped_elf(*process_, file->name);
    if (!elf) note_problem(elf.error());
    const auto first_address = elf ? elf->address_of(file->offset) : std::nullopt;
    if (!first_address) return {};
    auto found = find_symbols_by_prefix(*elf, prefixes);
    for (auto& [name, address] : found) address += file->start - *first_address;
    return found;
  }

  Result<RawFile> open_file(const std::string& path) override {
    const auto folder = path.starts_with('/') ? "" : path_in_root(*process_, process_->read_link("cwd") + "/");
    auto file = open_in_root(*process_, folder + path);
    if (!file && file.error().transient()) note_problem(file.error());
    return file;
  }

 private:
  Result<std::vector<Region>> load_regions() override {
    close_files();
    return process_->status()
        .and_then([this](const std::string&) { return Pages::open(*process_); })
        .and_then([this](Pages pages) {
          pages_ = std::move(pages);
          return process_->open_maps();
        })
        .and_then(read_all_regions);
  }

  void close_files() override {
    pages_ = {};
    recent_ = {};
    files_.clear();
  }

  [[nodiscard]] std::string program_path() const override { return process_->read_link("exe"); }

  bool load_states(Address first_page, std::span<PageState> into) override {
    if (into.size() == 1 && recent_.is_resident(pages_, first_page)) {
      into.front() = PageState::resident;
      return true;
    }
    const auto entries = pages_.entries({first_page, first_page + into.size() * kPage});
    if (entries.empty()) return false;
    const auto page_bits = std::countr_zero(kPageBytes);  // a division for each would take most of the time
    for (std::size_t index = 0; index < into.size(); ++index) {
      into[index] = state_of(entries[((first_page + index * kPage) >> page_bits) - (first_page >> page_bits)]);
    }
    return true;
  }

  static PageState state_of(std::uint64_t entry) {
    if ((entry & kPagePresent) != 0) return PageState::resident;
    return (entry & kPageSwapped) != 0 ? PageState::swapped : PageState::absent;
  }

  bool load_resident(Address first_page, std::span<std::byte> into) override { return pages_.read(first_page, into); }

  bool load_from_file(const Region& region, Address first_page, std::span<std::byte> into) override {
    constexpr std::size_t kMostOpenFiles = 8;
    if (region.shared) return false;  // on tmpfs, a read would swap the page in
    if (files_.size() == kMostOpenFiles && !files_.contains(region.name)) files_.clear();
    const auto [file, added] = files_.try_emplace(region.name);
    if (added) {
      note_if_on_fuse(region);
      const auto opened = open_mapped_file(*process_, region.name);
      if (!opened && opened.error().transient()) note_problem(opened.error());
      file->second = opened.value_or(RawFile());
    }
    const auto bytes = file->second.read_bytes(first_page - region.start + region.offset, into.data(), into.size());
    if (!may_keep_workload_file(file->second.fd())) files_.erase(file);
    std::memset(into.data() + bytes, 0, into.size() - bytes);
    return bytes + kPageBytes > into.size();  // a file may end inside its last page
  }

  /// Only the resident part of such a file can be read, which may or may not be enough.
  void note_if_on_fuse(const Region& file) {
    if (process_->is_on_fuse(path_in_root(*process_, file.name))) note_problem(on_fuse_error());
  }

  SharedHandle process_;
  Pages pages_;
  RecentResidency recent_;
  std::map<std::string, RawFile> files_;
};

}  // namespace

std::unique_ptr<Memory> live_memory(SharedHandle process) { return std::make_unique<LiveMemory>(std::move(process)); }

}  // namespace memscout
