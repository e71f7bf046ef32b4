#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "agent/base/real_clock.h"
#include "agent/process/raw_file.h"
#include "agent/process/regions.h"
#include "memscout/result.h"

namespace memscout {

/// What one census may take.
struct ReadBudget {
  Bytes bytes = 256 * kMiB;  ///< Of memory and page map. A small read costs its page, once while that is cached.
  Seconds cpu{8};            ///< The bytes end a census first, except on a machine that is emulated or starved.
  /// Called every few dozen reads. It may sleep, and returns false to end the census.
  std::function<bool()> pause;
};

/// A read-only view of a process's memory, which never touches a page that is not resident. Memory that was never
/// written reads as zeros, an absent page of a mapped file is read from the file, and a swapped page cannot be read.
class Memory {
 public:
  /// The unit of reading and sampling. A page of the kernel's is one or several of these, all in the same state.
  static constexpr Bytes kPage = 4096;
  using Symbols = std::map<std::string, Address, std::less<>>;

  virtual ~Memory() = default;

  /// Starts a census: reads the regions again, forgets cached pages and renews the budget.
  Result<void> begin(ReadBudget budget = {});
  /// Ends a census, and frees the cache and the regions: many processes may be watched, but one is read at a time.
  void end();
  /// Runs `reader` between those two. If it fails and there was a `problem`, that is the error.
  Result<void> look(const std::function<Result<void>(Memory&)>& reader, ReadBudget budget = {});

  /// What has kept a file of the process from being read since `begin`, reading on from "because". A reader that finds
  /// nothing, or finds nonsense, would otherwise give a wrong reason.
  [[nodiscard]] const std::optional<Error>& problem() const { return problem_; }

  /// Every read fails from now until the next `begin`.
  [[nodiscard]] bool spent() const { return spent_; }
  /// For a long loop that reads nothing: pauses if it is time to, and is false once the budget is spent.
  bool proceed();
  [[nodiscard]] Bytes bytes_read() const { return bytes_read_; }

  /// All or nothing. Reads of less than a page come from a cache.
  bool read_bytes(Address address, std::span<std::byte> into);
  /// Makes the next reads see the process as it is now, to check that something has not moved meanwhile.
  void forget_cached_pages() { ++generation_; }

  template <typename T>
  std::optional<T> read(Address address) {
    T value;
    return read_bytes(address, std::as_writable_bytes(std::span(&value, 1))) ? std::optional(value) : std::nullopt;
  }
  /// A pointer; 0 if it cannot be read, which no later read accepts.
  Address pointer(Address address) { return read<Address>(address).value_or(0); }
  /// Empty if any part cannot be read, or it is larger than a reader should hold at once.
  template <typename T>
  std::vector<T> read_array(Address address, std::size_t count) {
    std::vector<T> items(count <= kLargestArray / sizeof(T) ? count : 0);
    if (!read_bytes(address, std::as_writable_bytes(std::span(items)))) items.clear();
    return items;
  }
  /// The text up to a NUL; nothing if there is none within `longest` bytes.
  std::optional<std::string> read_text(Address address, std::size_t longest = 256);

  /// As of `begin`, in order.
  [[nodiscard]] const std::vector<Region>& regions() const { return regions_; }
  [[nodiscard]] const Region* region_at(Address address) const;
  /// For each page that `range` touches, whether it is resident. Empty once the budget is spent.
  std::vector<bool> resident_pages(AddressRange range);
  /// The same as runs of whole pages.
  std::vector<AddressRange> resident_runs(AddressRange range);
  Bytes resident_bytes(AddressRange range);
  /// Whether any of those has passed over a page in swap since `begin`.
  [[nodiscard]] bool has_met_swap() const { return has_met_swap_; }

  /// The first region of a mapped file whose name, without its folder, begins with `prefix`; null if there is none.
  [[nodiscard]] const Region* library(std::string_view prefix) const;
  /// The first region of the program's own file.
  [[nodiscard]] const Region* program() const;
  /// Where the process has those symbols of `file` that begin with one of `prefixes`. It reads the file's whole
  /// table, so ask once. `file` is what `library` or `program` gave, and may be null.
  virtual Symbols symbols(const Region* file, std::initializer_list<std::string_view> prefixes) = 0;
  /// A file under the process's root, with the errors of `open_in_root`. A relative path starts at its working folder.
  virtual Result<RawFile> open_file(const std::string& path) = 0;

  /// This memory for code that reads by offset. It must not outlive this.
  RawFile as_file();

 protected:
  enum class PageState : std::uint8_t { absent, resident, swapped };

  virtual Result<std::vector<Region>> load_regions() = 0;
  [[nodiscard]] virtual std::string program_path() const = 0;
  virtual bool load_states(Address first_page, std::span<PageState> into) = 0;
  /// Whole pages, all just seen to be resident.
  virtual bool load_resident(Address first_page, std::span<std::byte> into) = 0;
  virtual bool load_from_file(const Region& region, Address first_page, std::span<std::byte> into) = 0;
  virtual void close_files() {}

  void note_problem(const Error& error) {
    if (!problem_) problem_ = error;
  }

 private:
  static constexpr Bytes kLargestArray = 8 * kMiB;
  struct CachedPage {
    Address address = 0;
    std::uint64_t generation = 0;
    std::vector<std::byte> content;  ///< Empty if it could not be read.
  };

  bool charge(Bytes bytes);
  bool load_pages(Address first_page, std::span<std::byte> into);
  const CachedPage& cached_page(Address page);

  std::vector<Region> regions_;
  ReadBudget budget_;
  std::optional<Error> problem_;
  Clock::duration cpu_at_begin_{};
  Bytes bytes_read_ = 0;
  unsigned steps_ = 0;
  bool spent_ = true;
  bool has_met_swap_ = false;
  std::uint64_t generation_ = 1;
  std::vector<CachedPage> cache_;
};

}  // namespace memscout
