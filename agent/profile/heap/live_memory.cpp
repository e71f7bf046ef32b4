#include "agent/profile/heap/live_memory.h"

#include <fcntl.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "agent/base/descriptor_shares.h"
#include "agent/base/files.h"
#include "agent/profile/process/page_map_bits.h"
#include "agent/profile/symbols/symbol_table.h"

namespace memscout::profile {
namespace {

Result<std::vector<Region>> read_all_regions(const RawFile& maps) {
  constexpr Bytes kMostRegionBytes = 16 * kMiB;  // the kernel's usual limit of 65,530, with paths of ordinary length
  std::vector<Region> regions;
  Bytes bytes = 0;
  each_region(maps, [&](Region region) {
    bytes += sizeof region + region.name.size();
    if (bytes > kMostRegionBytes) return;
    while (!regions.empty() && regions.back().end > region.start) regions.pop_back();
    regions.push_back(std::move(region));
  });
  if (bytes > kMostRegionBytes) return fail_errno("its memory map", EFBIG);
  return regions;
}

class LiveMemory final : public Memory {
 public:
  explicit LiveMemory(Descriptor folder) : folder_(std::move(folder)) {}

  Symbols symbols(const Region* file, std::initializer_list<std::string_view> prefixes) override {
    if (file == nullptr) return {};
    const auto elf = open_mapped_file(folder_.get(), file->name).and_then(ElfFile::parse);
    const auto first_address = elf ? elf->address_of(file->offset) : std::nullopt;
    if (!first_address) return {};
    auto found = find_symbols_by_prefix(*elf, prefixes);
    for (auto& [name, address] : found) address += file->start - *first_address;
    return found;
  }

  [[nodiscard]] Result<std::string> proc_file(const char* name) const override {
    return read_file_at(folder_.get(), name);
  }

 private:
  /// The files are opened anew each time, since an open one does not follow exec.
  Result<std::vector<Region>> load_regions() override {
    files_.clear();
    for (const auto& [name, file] : {std::pair{"mem", &memory_}, std::pair{"pagemap", &page_map_}}) {
      Descriptor opened(::openat(folder_.get(), name, O_RDONLY | O_CLOEXEC));
      if (!opened) return fail_errno(name);
      *file = RawFile(std::move(opened));
    }
    Descriptor maps(::openat(folder_.get(), "maps", O_RDONLY | O_CLOEXEC));
    if (!maps) return fail_errno("maps");
    return read_all_regions(RawFile(std::move(maps)));
  }

  [[nodiscard]] std::string program_path() const override { return read_link_at(folder_.get(), "exe"); }

  bool load_states(Address first_page, std::span<PageState> into) override {
    const auto first = first_page / kPageBytes;
    const auto count = (first_page + into.size() * kPage + kPageBytes - 1) / kPageBytes - first;
    const auto entries = page_map_.read_some<std::uint64_t>(first * sizeof(std::uint64_t), count);
    if (entries.size() != count) return false;
    const auto page_bits = std::countr_zero(kPageBytes);  // a division for each would take most of the time
    for (std::size_t index = 0; index < into.size(); ++index) {
      into[index] = state_of(entries[((first_page + index * kPage) >> page_bits) - first]);
    }
    return true;
  }

  static PageState state_of(std::uint64_t entry) {
    if ((entry & kPagePresent) != 0) return PageState::resident;
    return (entry & kPageSwapped) != 0 ? PageState::swapped : PageState::absent;
  }

  bool load_resident(Address first_page, std::span<std::byte> into) override {
    return memory_.read_bytes(first_page, into.data(), into.size()) == into.size();
  }

  bool load_from_file(const Region& region, Address first_page, std::span<std::byte> into) override {
    constexpr std::size_t kMostOpenFiles = 8;
    if (region.shared) return false;  // on tmpfs, a read would swap the page in
    if (files_.size() == kMostOpenFiles && !files_.contains(region.name)) files_.clear();
    const auto [file, added] = files_.try_emplace(region.name);
    if (added) file->second = open_mapped_file(folder_.get(), region.name).value_or(RawFile());
    const auto bytes = file->second.read_bytes(first_page - region.start + region.offset, into.data(), into.size());
    if (!may_keep_workload_file(file->second.fd())) files_.erase(file);
    std::memset(into.data() + bytes, 0, into.size() - bytes);
    return bytes + kPageBytes > into.size();  // a file may end inside its last page
  }

  Descriptor folder_;
  RawFile memory_, page_map_;
  std::map<std::string, RawFile> files_;
};

}  // namespace

Result<std::unique_ptr<Memory>> open_live_memory(const std::filesystem::path& process_folder) {
  Descriptor folder(::open(process_folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!folder) return fail_errno(process_folder.string());
  if (!may_keep_workload_file(folder.get())) return fail("the agent is near its limit on open files");
  return std::make_unique<LiveMemory>(std::move(folder));
}

}  // namespace memscout::profile
