#include "agent/runtimes/hotspot/parked_frames.h"

#include <algorithm>
#include <array>

namespace memscout::runtimes::hotspot {
namespace {

constexpr Bytes kStackWord = sizeof(Address);
constexpr int kMostJdkFrames = 64;  // above the program's; a read from a TLS socket has about twenty

// Words from an interpreted frame's pointer, as in frame_x86.hpp and frame_aarch64.hpp. The two differ in the place of
// the pointer into the bytecodes.
constexpr Bytes kSenderSpAbove = 2, kUnextendedSpBelow = 1, kMethodBelow = 3;
constexpr std::array<Bytes, 2> kBytecodePointerBelow{8, 9};

/// Some of the JDK's modules have a loader of their own.
bool is_in_jdk_package(std::string_view name) {
  return std::ranges::any_of(std::array{"java.", "jdk.", "sun.", "com.sun."},
                             [&](const char* package) { return name.starts_with(package); });
}

std::uint32_t take_signed(std::span<const std::uint8_t>& bytes) {
  const auto packed = take_packed(bytes);
  return (packed >> 1) ^ -(packed & 1);
}

}  // namespace

std::string ParkedFrames::place_in(const Object& chunk) {
  const auto frames = heap_.layout.frames ? heap_.frames_in(chunk) : AddressRange();
  // In a chunk, a link between frames is a distance in words.
  const auto linked = [this](Address from, Address slot) { return from + heap_.view.pointer(slot) * kStackWord; };
  auto sp = frames.start;
  auto unextended_sp = sp;  // without the room that an interpreted callee has added for its variables
  for (int depth = 0; depth < kMostJdkFrames && frames.contains(sp); ++depth) {
    const auto& site = call_site(heap_.view.pointer(sp - kStackWord));
    if (!site.is_interpreted) {
      if (!site.place.empty() || site.frame_bytes == 0) return site.place;
      sp = unextended_sp += site.frame_bytes;
      continue;
    }
    const auto link = sp - kSenderSpAbove * kStackWord;
    const auto fp = linked(link, link);
    if (auto place = interpreted_place(fp); !place.empty()) return place;
    unextended_sp = linked(fp, fp - kUnextendedSpBelow * kStackWord);
    sp = fp + kSenderSpAbove * kStackWord;
  }
  return {};
}

const ParkedFrames::CallSite& ParkedFrames::call_site(Address return_address) {
  constexpr Address kAddressBits = (Address{1} << 48) - 1;  // arm64 may keep a signature above them
  return_address &= kAddressBits;
  const auto [site, is_new] = call_sites_.try_emplace(return_address);
  if (const auto blob = is_new ? blob_at(return_address) : 0) {
    const auto kind = memory_.read_text(memory_.pointer(blob + layout_.blob_name));
    site->second = {.is_interpreted = kind == "Interpreter",
                    .frame_bytes = int_at(blob + layout_.blob_frame_size) * kStackWord,
                    .place = kind == "nmethod" ? compiled_place(blob, return_address) : ""};
  }
  return site->second;
}

/// Each byte of a segment map says how many segments to go back toward the start of a blob.
Address ParkedFrames::blob_at(Address address) {
  constexpr std::uint32_t kMostCodeHeaps = 8;
  constexpr std::uint8_t kFreeSegment = 0xff;
  const auto heaps = memory_.pointer(layout_.code_heaps);
  const auto count = std::min(int_at(heaps), kMostCodeHeaps);
  for (const auto heap : memory_.read_array<Address>(memory_.pointer(heaps + layout_.array_data), count)) {
    const AddressRange code{memory_.pointer(heap + layout_.heap_low), memory_.pointer(heap + layout_.heap_high)};
    if (!code.contains(address)) continue;
    const auto shift = int_at(heap + layout_.log2_segment_size) % 32;
    const auto map = memory_.pointer(heap + layout_.heap_segmap);
    for (auto segment = (address - code.start) >> shift;;) {
      const auto back = memory_.read<std::uint8_t>(map + segment).value_or(kFreeSegment);
      if (back == kFreeSegment || back > segment) return 0;
      if (back == 0) return code.start + (segment << shift) + layout_.heap_block_bytes;
      segment -= back;
    }
  }
  return 0;
}

Address ParkedFrames::part_of(Address nmethod, const CodePart& part) {
  auto address = part.pointer ? memory_.pointer(nmethod + *part.pointer) : nmethod;
  for (const auto& [field, is_short] : part.addends)
    address += is_short ? short_at(nmethod + field) : int_at(nmethod + field);
  return address;
}

std::string ParkedFrames::compiled_place(Address nmethod, Address return_address) {
  struct PcDesc {
    std::uint32_t pc_offset, scope_decode_offset, obj_decode_offset, flags;
  };
  constexpr std::size_t kBytesOfScopeHead = 15;  // three packed numbers
  const auto first = part_of(nmethod, layout_.scopes_pcs);
  const auto descs = memory_.read_array<PcDesc>(
      first, minus_or_zero(part_of(nmethod, layout_.scopes_pcs_end), first) / sizeof(PcDesc));
  const auto desc = std::ranges::find(descs, return_address - part_of(nmethod, layout_.code), &PcDesc::pc_offset);
  auto scope = desc == descs.end() ? 0 : desc->scope_decode_offset;
  for (int depth = 0; scope != 0 && depth < kMostJdkFrames; ++depth) {
    const auto head =
        memory_.read_array<std::uint8_t>(part_of(nmethod, layout_.scopes_data) + scope, kBytesOfScopeHead);
    std::span<const std::uint8_t> bytes(head);
    scope = take_packed(bytes);  // of its caller
    // Both the method's index and the bytecode's are counted from one.
    const auto method =
        memory_.pointer(part_of(nmethod, layout_.metadata) + (take_packed(bytes) - 1) * sizeof(Address));
    if (const auto& place = place_of(method, take_packed(bytes) - 1); !place.empty()) return place;
  }
  return {};
}

std::string ParkedFrames::interpreted_place(Address frame_pointer) {
  const auto method = heap_.view.pointer(frame_pointer - kMethodBelow * kStackWord);
  const auto const_method = memory_.pointer(method + layout_.const_method);
  for (const auto below : kBytecodePointerBelow) {
    const auto index =
        heap_.view.pointer(frame_pointer - below * kStackWord) - (const_method + layout_.const_method_bytes);
    if (index < short_at(const_method + layout_.code_size)) return place_of(method, static_cast<std::uint32_t>(index));
  }
  return {};
}

const std::string& ParkedFrames::place_of(Address method, std::uint32_t bytecode_index) {
  const auto [known, is_new] = places_.try_emplace({method, bytecode_index});
  auto& place = known->second;
  if (!is_new) return place;
  const auto const_method = memory_.pointer(method + layout_.const_method);
  const auto pool = memory_.pointer(const_method + layout_.constants);
  const auto* klass = heap_.classes.describe(memory_.pointer(pool + layout_.pool_holder));
  if (klass == nullptr || klass->is_jdk() || is_in_jdk_package(klass->name) || !names_.is_code(*klass)) return place;
  const auto constant = [&](Address index) {
    const auto& classes = heap_.layout.classes;
    return read_symbol(memory_, classes,
                       memory_.pointer(pool + classes.first_constant + short_at(index) * sizeof(Address)));
  };
  const auto name = constant(const_method + layout_.name_index);
  const auto file = constant(pool + layout_.source_file_name_index);
  if (name.empty()) return place;
  place = fmt::format("{}.{}", without_package(klass->name), name);
  if (const auto line = line_of(const_method, bytecode_index); line && !file.empty())
    place += fmt::format(" ({}:{})", file, *line);
  return place;
}

/// The table follows the bytecodes. Each entry has the steps from the last one, in one byte if both are small.
std::optional<std::uint32_t> ParkedFrames::line_of(Address const_method, std::uint32_t bytecode_index) {
  constexpr std::uint8_t kLargeSteps = 0xff;
  constexpr unsigned kLineBits = 3;
  constexpr Bytes kLongestEntry = 11;
  if ((int_at(const_method + layout_.flags) & layout_.has_linenumber_table) == 0) return std::nullopt;
  const auto code_size = short_at(const_method + layout_.code_size);
  auto next = const_method + layout_.const_method_bytes + code_size;
  std::optional<std::uint32_t> found;
  for (std::uint32_t entries = 0, start = 0, line = 0, found_start = 0; entries < code_size; ++entries) {
    const auto entry = memory_.read_array<std::uint8_t>(next, kLongestEntry);
    if (entry.empty() || entry.front() == 0) break;
    auto rest = std::span(entry).subspan(1);
    start += entry.front() == kLargeSteps ? take_signed(rest) : entry.front() >> kLineBits;
    line += entry.front() == kLargeSteps ? take_signed(rest) : entry.front() % (1U << kLineBits);
    next += kLongestEntry - rest.size();
    if (start <= bytecode_index && start >= found_start) std::tie(found, found_start) = std::pair(line, start);
  }
  return found;
}

}  // namespace memscout::runtimes::hotspot
