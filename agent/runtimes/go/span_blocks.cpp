#include "agent/runtimes/go/span_blocks.h"

#include <algorithm>
#include <cstring>

#include "agent/runtimes/core/block_sizes.h"
#include "agent/runtimes/go/go_table.h"
#include "agent/runtimes/go/reader.h"

namespace memscout::runtimes::go {
namespace {

using backward::Block;

/// Where x86-64 code addresses `variable`, as Go's always does: by its distance from the end of the instruction.
std::vector<Address> instructions_addressing(const ElfFile& elf, Address variable) {
  constexpr Bytes kPiece = kMiB, kMostCode = 256 * kMiB;
  constexpr std::uint8_t kModeMask = 0xc7, kRelativeMode = 0x05;  // of the ModRM byte
  constexpr std::size_t kMostFound = 64;
  std::vector<Address> found;
  for (const auto& segment : elf.segments()) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0 || elf.header().e_machine != EM_X86_64) continue;
    for (Bytes done = 0; done < std::min(segment.p_filesz, kMostCode); done += kPiece) {
      std::int32_t distance = 0;
      const auto code = elf.raw().read_some<std::uint8_t>(segment.p_offset + done, kPiece + sizeof distance);
      for (std::size_t at = 1; at + sizeof distance <= code.size() && found.size() < kMostFound; ++at) {
        std::memcpy(&distance, &code[at], sizeof distance);
        const auto place = segment.p_vaddr + done + at;
        if (place + sizeof distance + distance == variable && (code[at - 1] & kModeMask) == kRelativeMode)
          found.push_back(place);
      }
    }
  }
  return found;
}

/// The function that addresses it most often, unless that only sets it up.
std::string main_user_of(Memory& memory, Address variable) {
  const auto* program = memory.program();
  const auto elf = memory.open_file(program != nullptr ? program->name : "").and_then(ElfFile::parse);
  const auto first_address = elf ? elf->address_of(0) : std::nullopt;
  if (program == nullptr || !first_address) return {};
  const auto bias = program->start - *first_address;
  const auto table = GoTable::find(*elf, memory.as_file(), bias);
  if (!table) return {};
  std::map<std::string, int> uses;
  for (const auto place : instructions_addressing(*elf, variable - bias)) {
    const auto frames = table->frames_at(place);
    if (!frames.empty() && frames.front().function.find(".init") == std::string::npos) ++uses[frames.front().function];
  }
  const auto most = std::ranges::max_element(uses, {}, [](const auto& use) { return use.second; });
  return most != uses.end() ? most->first : "";
}

class SpanBlocks final : public backward::BlockHeap {
 public:
  SpanBlocks(Memory& memory, const Spans& spans, StrippedNames& names)
      : memory_(memory), spans_(spans), ranges_(spans.ranges(memory)), names_(names) {}

  std::vector<AddressRange> ranges() override { return ranges_; }

  std::optional<Block> block_at(Address address) override {
    const auto range = std::ranges::upper_bound(ranges_, address, {}, &AddressRange::end);
    if (range == ranges_.end() || !range->contains(address)) return std::nullopt;
    if (!span_ || !span_->range.contains(address)) span_ = spans_.span_at(memory_, address);
    if (!span_) return std::nullopt;
    const auto start = address - (address - span_->range.start) % span_->object_bytes;
    return Block{.range = {start, start + span_->object_bytes},
                 .type = size_class(span_->object_bytes),
                 .state = is_marked(memory_, *span_, start) ? Block::State::live : Block::State::unproven,
                 .has_pointers = span_->has_pointers};
  }

  /// From Go 1.22, a larger object begins with a header, and pointers go past that.
  std::optional<Block> block_starting_at(Address start) override { return block_at(start); }

  std::string type_name(std::uint64_t type) override { return object_name(type); }
  [[nodiscard]] bool can_lose_blocks() const override { return false; }

  std::string describe_stripped_variable(Address variable) override {
    constexpr std::size_t kMostNames = 8;
    if (!names_.contains(variable) && names_.size() < kMostNames) names_[variable] = main_user_of(memory_, variable);
    const auto user = names_.contains(variable) ? names_.at(variable) : "";
    return user.empty() || is_runtimes_own(user) ? "" : "a global variable that " + user + " uses";
  }

  [[nodiscard]] bool is_runtimes_own(std::string_view variable) const override {
    return variable.starts_with("runtime.") || variable.starts_with("sync.");
  }

 private:
  Memory& memory_;
  const Spans& spans_;
  std::vector<AddressRange> ranges_;
  StrippedNames& names_;
  std::optional<Span> span_;  ///< The last that was asked for.
};

}  // namespace

std::unique_ptr<backward::BlockHeap> open_span_blocks(Memory& memory, const Spans& spans, StrippedNames& names) {
  return std::make_unique<SpanBlocks>(memory, spans, names);
}

}  // namespace memscout::runtimes::go
