#include "agent/process/memory.h"

#include <algorithm>
#include <cstring>

namespace memscout {
namespace {

constexpr std::size_t kCachedPages = 4093;  // 16 MiB; a prime, since heaps align things to powers of two
/// The page map is read this many entries at a time, which is how long the process's mmap calls can be held up.
constexpr std::size_t kStatesAtOnce = 4096;

constexpr Address page_of(Address address) { return address - address % Memory::kPage; }

/// Reading a device's memory can have effects, and the kernel's own pages are not the process's.
bool may_be_read(const Region& region) {
  const std::string_view name = region.name;
  const bool device = name.starts_with("/dev/") && !name.starts_with("/dev/zero") && !name.starts_with("/dev/shm/");
  return region.readable && !device && !name.starts_with("[v") && !name.starts_with("anon_inode:");
}

}  // namespace

Result<void> Memory::begin(ReadBudget budget) {
  cpu_at_begin_ = thread_cpu_time();
  problem_.reset();
  auto regions = load_regions();
  if (!regions) return tl::unexpected(regions.error());
  regions_ = std::move(*regions);
  budget_ = std::move(budget);
  bytes_read_ = 0;
  spent_ = has_met_swap_ = false;
  cache_.resize(kCachedPages);
  forget_cached_pages();
  return {};
}

void Memory::end() {
  spent_ = true;
  cache_ = std::vector<CachedPage>();
  regions_ = std::vector<Region>();
  close_files();
}

Result<void> Memory::look(const std::function<Result<void>(Memory&)>& reader, ReadBudget budget) {
  auto result = begin(std::move(budget)).and_then([&] { return reader(*this); });
  end();
  if (!result && problem_) return tl::unexpected(*problem_);
  return result;
}

RawFile Memory::as_file() {
  return RawFile([this](Address address, std::span<std::byte> into) {
    std::size_t done = 0;
    while (done < into.size()) {
      const auto piece = into.subspan(done, std::min(into.size() - done, kPage - (address + done) % kPage));
      if (!read_bytes(address + done, piece)) break;
      done += piece.size();
    }
    return done;
  });
}

bool Memory::proceed() {
  constexpr unsigned kStepsPerLook = 256;  // a look at the CPU clock is a system call
  if (spent_ || ++steps_ < kStepsPerLook) return !spent_;
  steps_ = 0;
  spent_ = thread_cpu_time() - cpu_at_begin_ > budget_.cpu || (budget_.pause && !budget_.pause());
  return !spent_;
}

bool Memory::charge(Bytes bytes) {
  constexpr Bytes kBytesPerStep = 512;
  bytes_read_ += bytes;
  steps_ += static_cast<unsigned>(bytes / kBytesPerStep);
  spent_ = spent_ || bytes_read_ > budget_.bytes;
  return proceed();
}

bool Memory::load_pages(Address first_page, std::span<std::byte> into) {
  std::vector<PageState> states;
  while (!into.empty()) {
    const auto* region = region_at(first_page);
    if (region == nullptr || !may_be_read(*region)) return false;
    states.resize(std::min({into.size() / kPage, (region->end - first_page) / kPage, kStatesAtOnce}));
    // Any pause comes before the look at the page map, so that the look is fresh when the pages are read.
    if (states.empty() || !charge(states.size() * kPage) || !load_states(first_page, states)) return false;
    for (auto run = states.begin(); run != states.end();) {
      const auto next = std::find_if(run, states.end(), [&](PageState state) { return state != *run; });
      const auto part = into.first((next - run) * kPage);
      if (*run == PageState::swapped) return false;
      if (*run == PageState::resident) {
        if (!load_resident(first_page, part)) return false;
      } else if (region->inode == 0) {
        std::memset(part.data(), 0, part.size());
      } else if (!load_from_file(*region, first_page, part)) {
        return false;
      }
      first_page += part.size();
      into = into.subspan(part.size());
      run = next;
    }
  }
  return true;
}

const Memory::CachedPage& Memory::cached_page(Address page) {
  auto& slot = cache_[page / kPage % kCachedPages];
  if (slot.address != page || slot.generation != generation_) {
    slot.address = page;
    slot.generation = generation_;
    slot.content.resize(kPage);
    if (!load_pages(page, slot.content)) slot.content.clear();
  }
  return slot;
}

bool Memory::read_bytes(Address address, std::span<std::byte> into) {
  if (!proceed() || address < kPage || address + into.size() < address) return false;
  while (!into.empty()) {
    const auto inside = address % kPage;
    auto bytes = std::min(into.size(), kPage - inside);
    if (bytes == kPage) {
      bytes = page_of(into.size());
      if (!load_pages(address, into.first(bytes))) return false;
    } else {
      const auto& content = cached_page(address - inside).content;
      if (content.empty()) return false;
      std::memcpy(into.data(), content.data() + inside, bytes);
    }
    address += bytes;
    into = into.subspan(bytes);
  }
  return true;
}

std::optional<std::string> Memory::read_text(Address address, std::size_t longest) {
  std::string text;
  while (text.size() <= longest) {
    const auto at = address + text.size();
    const auto piece = read_array<char>(at, std::min(longest + 1 - text.size(), kPage - at % kPage));
    if (piece.empty()) break;
    const auto nul = std::ranges::find(piece, '\0');
    text.append(piece.begin(), nul);
    if (nul != piece.end()) return text;
  }
  return std::nullopt;
}

const Region* Memory::region_at(Address address) const {
  const auto found = std::ranges::upper_bound(regions_, address, {}, &Region::end);
  return found != regions_.end() && found->start <= address ? &*found : nullptr;
}

const Region* Memory::library(std::string_view prefix) const {
  // V8 maps part of its own file a second time, near the code that it generates.
  const auto found = std::ranges::find_if(regions_, [&](const Region& region) {
    return region.inode != 0 && region.offset == 0 && region.file_name().starts_with(prefix);
  });
  return found == regions_.end() ? nullptr : &*found;
}

const Region* Memory::program() const {
  const auto path = program_path();
  const auto found =
      std::ranges::find_if(regions_, [&](const Region& region) { return region.offset == 0 && region.name == path; });
  return path.empty() || found == regions_.end() ? nullptr : &*found;
}

std::vector<bool> Memory::resident_pages(AddressRange range) {
  if (range.end <= range.start) return {};
  const auto first = page_of(range.start);
  const auto count = (range.end - 1 - first) / kPage + 1;
  std::vector<bool> resident;
  std::vector<PageState> states;
  while (resident.size() < count) {
    const auto done = resident.size();
    states.resize(std::min(count - done, kStatesAtOnce));
    if (!charge(states.size() * sizeof(std::uint64_t)) || !load_states(first + done * kPage, states)) return {};
    resident.resize(done + states.size());
    for (std::size_t index = 0; index < states.size(); ++index) {
      if (states[index] == PageState::resident) resident[done + index] = true;
      if (states[index] == PageState::swapped) has_met_swap_ = true;
    }
  }
  return resident;
}

Bytes Memory::resident_bytes(AddressRange range) { return std::ranges::count(resident_pages(range), true) * kPage; }

std::vector<AddressRange> Memory::resident_runs(AddressRange range) {
  std::vector<AddressRange> runs;
  auto page = page_of(range.start);
  for (const bool is_resident : resident_pages(range)) {
    if (is_resident && (runs.empty() || runs.back().end != page)) runs.push_back({page, page});
    page += kPage;
    if (is_resident) runs.back().end = page;
  }
  return runs;
}

}  // namespace memscout
