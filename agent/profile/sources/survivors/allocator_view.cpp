#include "agent/profile/sources/survivors/allocator_view.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "agent/base/files.h"
#include "agent/runtimes/core/block_sizes.h"
#include "agent/runtimes/core/malloc/block_types.h"
#include "agent/runtimes/go/reader.h"
#include "agent/runtimes/go/spans.h"

namespace memscout::profile::survivors {
namespace {

class MallocView final : public AllocatorView {
 public:
  explicit MallocView(std::unique_ptr<runtimes::Malloc> allocator) : malloc_(std::move(allocator)) {}

  std::optional<BlockState> inspect(Memory& memory, Address block, const Fingerprint& words) const override {
    const auto bytes = malloc_->size_of_block(memory, block, words[0]);
    return bytes ? std::optional(BlockState{*bytes}) : std::nullopt;
  }

  std::string type_of(Memory& memory, const BlockState& state, const Fingerprint& words) const override {
    runtimes::BlockTypes types(memory);
    return types.name_of(types.type_of(state.bytes, words));
  }

  [[nodiscard]] std::string type_for_request(Bytes bytes) const override {
    return runtimes::size_class_name(malloc_->size_for_request(bytes), "blocks");
  }

 private:
  std::unique_ptr<runtimes::Malloc> malloc_;
};

decltype(AllocatorEntry::requested_bytes) reader_of(runtimes::SizeArgument size) {
  using enum runtimes::SizeArgument;
  if (size == first) return [](const breakpoint_hit& hit) -> Bytes { return hit.arguments[0]; };
  if (size == second) return [](const breakpoint_hit& hit) -> Bytes { return hit.arguments[1]; };
  return [](const breakpoint_hit& hit) -> Bytes { return hit.arguments[0] * hit.arguments[1]; };
}

class GoAllocator final : public AllocatorView {
 public:
  explicit GoAllocator(runtimes::go::Spans spans) : spans_(spans) {}

  std::optional<BlockState> inspect(Memory& memory, Address block, const Fingerprint& /*words*/) const override {
    const auto span = spans_.span_at(memory, block);
    if (!span) return std::nullopt;
    return BlockState{span->object_bytes, span->sweeps, runtimes::go::is_marked(memory, *span, block)};
  }

  std::string type_of(Memory& /*memory*/, const BlockState& state, const Fingerprint& /*words*/) const override {
    return runtimes::go::object_name(state.bytes);
  }

  [[nodiscard]] std::string type_for_request(Bytes /*bytes*/) const override { return {}; }

 private:
  runtimes::go::Spans spans_;
};

/// From Go 1.27 the compiler calls a function of its own for each small size that it knows. Nothing for any other.
std::optional<Bytes> size_served_by(std::string_view function) {
  constexpr Bytes kTinyBytes = 16;
  constexpr std::array<Bytes, 27> kSizeClasses{0,   8,   16,  24,  32,  48,  64,  80,  96,  112, 128, 144, 160, 176,
                                               192, 208, 224, 240, 256, 288, 320, 352, 384, 416, 448, 480, 512};
  const auto digits = function.find_last_not_of("0123456789") + 1;
  const auto number = parse_number(function.substr(digits));
  const auto stem = function.substr(0, digits);
  if (number && stem.ends_with("TinySize")) return kTinyBytes;
  return number && stem.ends_with("SC") && *number < kSizeClasses.size() ? std::optional(kSizeClasses.at(*number))
                                                                         : std::nullopt;
}

}  // namespace

Result<std::unique_ptr<AllocatorView>> find_malloc_view(Memory& memory, const runtimes::Runtime& row) {
  auto found = row.find_malloc(memory);
  const auto functions = found ? found->functions(memory) : std::vector<runtimes::MallocFunction>();
  if (functions.empty()) return fail("it is linked statically and stripped, so its malloc cannot be found");
  auto view = std::make_unique<MallocView>(std::move(found));
  for (const auto& [address, size, free_function] : functions)
    view->entries.push_back({.address = address, .requested_bytes = reader_of(size), .free_function = free_function});
  view->free_function = functions.front().free_function;
  view->stack_pieces = HIT_STACK_PIECES / 2;
  return view;
}

Result<std::unique_ptr<AllocatorView>> find_go_allocator(Memory& memory, Process& process) {
  const auto spans = runtimes::go::Spans::find(memory);
  if (!spans) return tl::unexpected(spans.error());
  auto allocator = std::make_unique<GoAllocator>(*spans);
  const auto program = process.handle().read_link("exe");
  const auto mapping =
      std::ranges::find_if(process.map(), [&](const Mapping& next) { return next.executable && next.path == program; });
  if (mapping == process.map().end()) return fail("its program is not among its mappings");
  const auto [code, address] = process.first_code(*mapping);
  if (!code.module || code.module->go_table() == nullptr) return fail("its table of functions cannot be read");
  for (const auto& [name, range] : code.module->go_table()->runtime_functions("runtime.mallocgc")) {
    const auto size = size_served_by(name);
    if (!size && name != "runtime.mallocgc") continue;
    const auto in_first_register = [](const breakpoint_hit& hit) -> Bytes { return hit.result; };
    allocator->entries.push_back(
        {range.start + address - code.address, in_first_register, size ? runtimes::go::object_name(*size) : ""});
  }
  if (allocator->entries.empty()) return fail("its runtime has no mallocgc");
  return allocator;
}

}  // namespace memscout::profile::survivors
