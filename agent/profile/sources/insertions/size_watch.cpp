#include "agent/profile/sources/insertions/size_watch.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace memscout::profile::insertions {
namespace {

using survivors::ThreadPace;
using survivors::ThreadWork;

write_recipe for_bpf(const runtimes::WatchRecipe& recipe) {
  return {.running_thread = recipe.running_thread,
          .thread_switches = recipe.thread_switches,
          .to_frame = recipe.to_frame,
          .then_to_frame = recipe.then_to_frame ? static_cast<std::int64_t>(*recipe.then_to_frame) : -1,
          .previous = recipe.previous,
          .code = recipe.code,
          .instruction = recipe.instruction,
          .table = recipe.keys.table,
          .key_count = recipe.keys.count,
          .first_key = recipe.keys.first,
          .key_stride = recipe.keys.stride,
          .hash_in_key = recipe.keys.hash_in_key};
}

runtimes::SizeWrite from_bpf(const watched_write& copied) {
  runtimes::SizeWrite write{.size = copied.value,
                            .thread_switches = copied.thread_switches,
                            .registers = {std::begin(copied.registers), std::end(copied.registers)}};
  std::ranges::transform(copied.keys, write.newest_keys.begin(), [](const auto& key) {
    return runtimes::Element{key.address, key.hash, key.slot};
  });
  for (const auto& [code, instruction] : copied.frames) {
    if (code != 0) write.stack.push_back({code, instruction});
  }
  return write;
}

}  // namespace

std::optional<int> SizeWatch::next_thread(Clock::time_point now) {
  if (burst_ || now < next_burst_ || !bounds_.slowdown.has_credit(now)) return std::nullopt;
  const auto thread = threads_.next(process_, now);
  if (thread) makes_way_ = survivors::has_debugger(process_, *thread);
  return makes_way_ ? std::nullopt : thread;
}

Result<void> SizeWatch::start(int thread, const runtimes::WatchRecipe& recipe, Memory& memory) {
  constexpr Seconds kLongestWatch{0.5};  // the other threads are waiting for their turns
  constexpr Seconds kLongestDelay{0.02};
  if (std::max({recipe.previous, recipe.code, recipe.instruction}) >= WRITE_FRAME_WORDS * sizeof(Address))
    return fail("its frames are too large to copy");
  const auto& known = threads_[thread];
  // A thread pays for each spell under a watchpoint as for a hit, so it gets no more of those than of these.
  const double spells_per_second = known.pace ? std::max(known.pace->spells_per_second, 1.0) : 0;
  const survivors::BurstPlan plan{
      .thread = thread,
      .breakpoints = {{recipe.size, bounds_.hits_per_burst}},
      .longest =
          known.pace ? std::min(kLongestWatch, Seconds(bounds_.hits_per_burst / spells_per_second)) : kLongestDelay,
      .at_write = for_bpf(recipe)};
  auto burst = breakpoints_.prepare(plan, [this](const auto& hit, auto words) { receive(hit, words); });
  if (!burst) return tl::unexpected(burst.error());

  // One that uses up its hits would else show only how its spells begin.
  if (known.surveyed && !known.quiet && known.pace) {
    const auto spell = std::min(Seconds(known.pace->busy_share / spells_per_second), kLongestDelay);
    survivors::wait_until_at_work(process_, thread, spell * std::uniform_real_distribution(0.0, 1.0)(random_));
  }
  work_at_start_ = ThreadWork::read(process_, thread);
  // The switches are read first, so that none can come unseen between the size and the first hit.
  memory.forget_cached_pages();
  const auto switches = memory.pointer(recipe.thread_switches);
  const auto size = memory.read<std::uint64_t>(recipe.size);
  if (!size) return fail("its size cannot be read");
  run_ = {.thread = thread, .before = {.size = *size, .thread_switches = switches}};
  hits_of_burst_ = 0;
  started_ = Clock::now();
  return (*burst)->start().map([&] { burst_ = std::move(*burst); });
}

void SizeWatch::receive(const breakpoint_hit& hit, std::span<const std::uint64_t> words) {
  hits_of_burst_ = hit.number + 1;
  watched_write copied{};
  if (hit.number != run_.writes.size() || words.size_bytes() != sizeof copied) return;
  std::memcpy(&copied, words.data(), sizeof copied);
  run_.writes.push_back(from_bpf(copied));
}

std::optional<WriteRun> SizeWatch::collect() {
  constexpr Seconds kLeastBetweenWatches{0.1};  // so that a request of ordinary length does not meet two
  if (!burst_ || (burst_->is_open() && !survivors::has_debugger(process_, run_.thread))) return std::nullopt;
  const auto closed = burst_->finish();
  breakpoints_.deliver();
  burst_.reset();
  next_burst_ = after(closed, kLeastBetweenWatches);
  hits_ += hits_of_burst_;
  run_.is_cut_short = hits_of_burst_ >= bounds_.hits_per_burst || hits_of_burst_ != run_.writes.size();
  auto& thread = threads_[run_.thread];
  thread.surveyed = true;
  thread.quiet = !run_.is_cut_short;

  const auto work = ThreadWork::read(process_, run_.thread);
  const auto pace = work && work_at_start_ ? ThreadPace::between(*work_at_start_, *work) : ThreadPace();
  const double spells = pace.spells_per_second * Seconds(closed - started_).count();
  bounds_.slowdown.spend(bounds_.costs.of_burst(hits_of_burst_, spells), Clock::now());
  return std::exchange(run_, {});
}

}  // namespace memscout::profile::insertions
