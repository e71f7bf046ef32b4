#include "agent/profile/sources/go_runtime.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "agent/profile/arch/machine.h"

namespace memscout::profile {
namespace {

/// runtime.bucket. Its stack follows it, and then its counts.
struct GoBucket {
  std::uint64_t next_in_hash, next, type, hash, object_bytes, depth;
};
constexpr std::uint64_t kGoHeapBucket = 1;
constexpr std::uint64_t kGoDeepestStack = 1024 + 8;
constexpr std::size_t kGoCountWords = 16;    // allocs, frees and their bytes: published, then for three coming cycles
constexpr std::size_t kGoroutineWords = 56;  // enough of runtime.g in every version

/// The variables in `wanted` that a function of the runtime uses, in order. In a stripped program that is all that
/// tells where they are.
std::vector<std::uint64_t> go_variables_used(const Module& module, std::string_view function, AddressRange wanted) {
  constexpr Bytes kLongestFunction = 8 * kKiB;
  const auto range = module.go_table()->runtime_function(function);
  const auto offset = range ? module.elf().offset_of(range->start) : std::nullopt;
  if (!offset) return {};
  const auto code =
      module.elf().raw().read_some<std::uint8_t>(*offset, std::min(range->end - range->start, kLongestFunction));
  auto variables = native::addresses_used_by(code, range->start);
  std::erase_if(variables, [&](Address variable) { return !wanted.contains(variable); });
  return variables;
}

/// The runtime publishes a sample one or two collections late, when it knows whether the object lived. A stack that
/// has had samples live and none die is given its later ones too, or a leak would always be understated.
std::uint64_t live_go_samples(std::span<const std::uint64_t> counts, std::uint64_t object_bytes) {
  const auto published = minus_or_zero(counts[0], counts[1]);
  std::uint64_t all = 0;
  for (std::size_t cycle = 0; cycle < kGoCountWords; cycle += 4) {
    const bool known_layout = counts[cycle + 2] == counts[cycle] * object_bytes;
    if (!known_layout || counts[cycle + 1] > 0) return published;
    all += counts[cycle];
  }
  return published > 0 ? all : 0;
}

template <typename Walk>
std::invoke_result_t<Walk> read_in_one_look(Memory& memory, const std::stop_token& stop, Walk walk) {
  auto found = memory.begin({.pause = [&stop] { return !stop.stop_requested(); }}).and_then(walk);
  if (found && memory.spent()) found = fail("it is too large");
  memory.end();
  return found;
}

}  // namespace

Result<GoRuntime> GoRuntime::find(Process& process, const Process::Code& code, std::uint64_t address) {
  std::shared_ptr memory = process.memory();
  if (const auto begun = memory->begin(); !begun) return tl::unexpected(begun.error());
  const auto bias = address - code.address;
  const auto& table = code.module->load_go_table(memory->as_file(), bias);
  if (!table && memory->problem()) return tl::unexpected(*memory->problem());
  if (!table) return tl::unexpected(table.error());

  // By symbol where there are symbols, and else by the functions that use each.
  const std::array<std::string, 3> names{"runtime.MemProfileRate", "runtime.mbuckets", "runtime.allgs"};
  const auto symbols = find_symbols(code.module->symbol_file(), names);
  const auto candidates = [&](std::size_t name, std::initializer_list<std::string_view> users, AddressRange range) {
    std::vector<std::uint64_t> found;
    if (symbols[name]) found.push_back(*symbols[name]);
    for (const auto user : users) {
      if (found.empty()) found = go_variables_used(*code.module, user, range);
    }
    for (auto& variable : found) variable += bias;
    return found;
  };
  GoRuntime runtime;
  runtime.memory_ = memory;
  const std::initializer_list<std::string_view> samplers{"runtime.nextSample", "runtime.profilealloc"};
  if (const auto rates = candidates(0, samplers, table->plain_data()); !rates.empty()) {
    runtime.rate_at_ = rates.front();
  } else if (const auto set_at_start = candidates(0, samplers, table->zeroed_data()); !set_at_start.empty()) {
    runtime.rate_at_ = set_at_start.back();  // up to Go 1.19, where profilealloc looks at its cache first
  }
  runtime.bucket_lists_ = candidates(1, {"runtime.stkbucket"}, table->zeroed_data());
  if (const auto main_function = table->runtime_function("runtime.main")) {
    runtime.find_goroutines(candidates(2, {"runtime.allgadd"}, table->zeroed_data()), main_function->start + bias);
  }
  memory->end();
  return runtime;
}

bool GoRuntime::is_heap_bucket(std::uint64_t address) const {
  const auto bucket = memory_->read<GoBucket>(address);
  return bucket && bucket->type == kGoHeapBucket && bucket->depth <= kGoDeepestStack;
}

Result<GoRuntime::Heap> GoRuntime::read_heap(const std::stop_token& stop) const {
  return read_in_one_look(*memory_, stop, [this] { return walk_buckets(); });
}

std::optional<AmountByTrace> GoRuntime::read_goroutines(const std::stop_token& stop) const {
  auto live = read_in_one_look(*memory_, stop, [this] { return walk_goroutines(); });
  return live ? std::optional(std::move(*live)) : std::nullopt;
}

Result<GoRuntime::Heap> GoRuntime::walk_buckets() const {
  constexpr std::size_t kMostBuckets = 200'000;
  constexpr std::size_t kMostLiveStacks = 10'000;
  constexpr std::size_t kMostFrames = 64;
  if (!rate_at_ || bucket_lists_.empty()) return fail("its runtime is laid out in a way that is not known");
  const auto rate = memory_->read<std::int64_t>(*rate_at_);
  if (!rate) return fail("part of it is swapped out");
  if (*rate <= 0) return fail("it is switched off, as Go does in a program that does not import runtime/pprof");

  Heap heap;
  const auto list = std::ranges::find_if(bucket_lists_, [&](auto head) { return is_heap_bucket(word_at(head)); });
  auto address = list == bucket_lists_.end() ? 0 : word_at(*list);
  for (std::size_t seen = 0; address != 0; ++seen) {
    if (seen == kMostBuckets || heap.bytes.size() > kMostLiveStacks || memory_->spent()) return fail("it is too large");
    const auto bucket = memory_->read<GoBucket>(address);
    if (!bucket) return fail("part of it is swapped out");
    if (bucket->type != kGoHeapBucket || bucket->depth > kGoDeepestStack) return fail("it is damaged");
    auto words = memory_->read_array<std::uint64_t>(address + sizeof(GoBucket), bucket->depth + kGoCountWords);
    if (words.empty()) return fail("part of it is swapped out");
    address = bucket->next;

    const auto counts = std::span(words).last(kGoCountWords);
    heap.published += counts[0] + counts[1];
    const auto samples = live_go_samples(counts, bucket->object_bytes);
    if (samples == 0 || bucket->object_bytes == 0) continue;
    const auto bytes = static_cast<double>(bucket->object_bytes);
    const auto chance = *rate == 1 ? 1 : 1 - std::exp(-bytes / static_cast<double>(*rate));
    Trace trace;
    for (const auto behind_call : std::span(words).first(std::min(bucket->depth, kMostFrames))) {
      trace.push_back(behind_call - 1);
    }
    constexpr double kMostBytes = 1e15;
    heap.bytes[trace] +=
        static_cast<std::uint64_t>(std::min(static_cast<double>(samples) * bytes / chance, kMostBytes));
  }
  return heap;
}

/// runtime.g changes with every version, so its fields are found in the first goroutine, whose id is 1 and whose
/// function is runtime.main. The status is just before the id.
void GoRuntime::find_goroutines(const std::vector<std::uint64_t>& variables, std::uint64_t main_function) {
  constexpr std::size_t kEarliestId = 17;
  for (const auto variable : variables) {
    const auto first = memory_->read_array<std::uint64_t>(word_at(word_at(variable)), kGoroutineWords);
    const bool is_slice = word_at(variable + 8) > 0 && word_at(variable + 8) <= word_at(variable + 16);
    if (first.size() < kGoroutineWords || !is_slice) continue;
    const auto id = std::find(first.begin() + kEarliestId, first.end(), 1);
    const auto function = std::find(id, first.end(), main_function);
    if (function == first.end()) continue;
    // A running goroutine's status can be 1 as well, and then the id is the next word.
    status_word_ = id - first.begin() - (*std::next(id) == 1 ? 0 : 1);
    function_word_ = function - first.begin();
    goroutines_at_ = variable;
    return;
  }
}

Result<AmountByTrace> GoRuntime::walk_goroutines() const {
  constexpr std::uint64_t kMostRead = 50'000;
  constexpr std::size_t kMostPlaces = 10'000;
  constexpr std::uint64_t kLongestList = 1 << 28;
  constexpr std::uint64_t kStatusMask = 0xfff;  // less the bit that is set while the collector scans it
  constexpr std::array<std::uint64_t, 3> kNotAlive{0, 6, 11};
  const auto slice = goroutines_at_ ? memory_->read<std::array<std::uint64_t, 2>>(*goroutines_at_) : std::nullopt;
  if (!slice || (*slice)[1] > kLongestList) return fail("its list of goroutines cannot be found");
  const auto [list, count] = *slice;
  const auto stride = count / kMostRead + 1;
  AmountByTrace live;
  for (std::uint64_t index = 0; index < count; index += stride) {
    if (memory_->spent() || live.size() > kMostPlaces) return fail("it is too large");
    const auto words = memory_->read_array<std::uint64_t>(word_at(list + index * 8), function_word_ + 1);
    if (words.size() <= function_word_) continue;
    if (std::ranges::count(kNotAlive, words[status_word_] & kStatusMask) > 0) continue;
    const auto started_at = words[function_word_ - 2];
    live[{words[function_word_], started_at - 1}] += stride;
  }
  return live;
}

}  // namespace memscout::profile
