// Targets made of random parts, each level, filling or leaking, and what must hold of every report on them. The seeds
// are fixed, so a failure can be repeated.

#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "memscout/runtime_heap.h"
#include "tests/daemon/scripted_reporter.h"

namespace memscout::daemon {
namespace {

using namespace std::chrono_literals;

/// Rates are in bytes a second, and most are 0.
struct Recipe {
  Bytes native = 0, tmpfs = 0, kernel = 0, alive = 0, garbage = 0, mapping = 0, threads_per_hour = 0;
  bool has_heap = false, is_unreadable = false, has_unitemised = false, lies_about_heap = false;
  std::optional<Bytes> limit;

  explicit Recipe(unsigned seed) {
    std::mt19937 random(seed);
    const auto one_in = [&](unsigned chances) { return random() % chances == 0; };
    const auto rate = [&](unsigned chances) { return one_in(chances) ? (30 + random() % 100) * kKiB : 0; };
    native = rate(6), tmpfs = rate(9), kernel = rate(9), mapping = rate(3);
    threads_per_hour = one_in(9) ? 400 : 0;
    has_heap = one_in(2), is_unreadable = one_in(7), has_unitemised = one_in(9), lies_about_heap = one_in(9);
    if (has_heap) alive = rate(4), garbage = rate(2);
    if (one_in(2)) limit = (3 + random() % 6) * kGiB;
  }

  [[nodiscard]] bool leaks() const {
    return tmpfs + kernel + threads_per_hour + alive + (has_heap && lies_about_heap ? 0 : native) > 0;
  }

  void operator()(std::uint64_t age, TargetSample& sample) const {
    const Bytes touched = has_heap ? 20 * kMiB + age * (alive + garbage) : 0;
    auto& memory = *sample.memory;
    memory.anon += age * native + touched;
    memory.shmem = age * (tmpfs + mapping);
    memory.kernel = age * kernel;
    memory.unitemised = has_unitemised ? kGiB : 0;
    sample.tasks->threads += age * threads_per_hour / 3600;
    sample.limit = limit;
    if (memory.shmem > 0) {
      sample.shared_memory = std::make_shared<SharedMemoryUse>(
          SharedMemoryUse{mapping > 0 ? 2 * kGiB : 0, age * mapping, {{"/dev/shm", age * tmpfs, 4 * kGiB}}});
    }
    if (!has_heap) return;
    RuntimeHeap heap{.runtime = "Java", .pid = 7};
    if (is_unreadable) {
      heap.blind_spot = BlindSpot{"its Java heap", "it cannot be read"};
    } else {
      const Bytes level = 10 * kMiB + age * alive, claimed = lies_about_heap ? 64 * kGiB : touched;
      heap.pools[Bound::heap] = {.level = level, .checked = level, .checks = age / 60, .limit = 2 * kGiB};
      heap.touched = {claimed, claimed};
      heap.maximum = 2 * kGiB;
      sample.heap = level;
    }
    sample.runtime_heap = std::make_shared<RuntimeHeap>(std::move(heap));
  }
};

class GeneratedTargets : public ScriptedReporter, public ::testing::WithParamInterface<unsigned> {
 protected:
  static void expect_no_disagreement(const std::string& text) {
    constexpr std::array<std::pair<const char*, const char*>, 9> kOpposites{{{"Nothing needs doing", " is leaking"},
                                                                             {"Nothing needs doing", "may be leaking"},
                                                                             {"Nothing needs doing", "cannot see"},
                                                                             {"Nothing needs doing", "Raise"},
                                                                             {"Nothing needs doing", "it rises by"},
                                                                             {" is leaking", "is not leaking"},
                                                                             {" is leaking", "does not leak"},
                                                                             {" is leaking", "Nothing alerts"},
                                                                             {" is leaking", "has stopped for now"}}};
    for (const auto& [one, other] : kOpposites) {
      EXPECT_FALSE(text.find(one) != std::string::npos && text.find(other) != std::string::npos) << text;
    }
  }
};

TEST_P(GeneratedTargets, AnAllClearIsEarnedThePartsAddUpAndTheWordsAgree) {
  constexpr unsigned kTargets = 12;
  const auto recipe_of = [](unsigned index) { return Recipe(GetParam() * kTargets + index); };
  for (unsigned index = 0; index < kTargets; ++index) start(std::to_string(index), recipe_of(index));
  for (int minute = 6; minute <= 72; minute += 6) {
    run(6min);
    for (unsigned index = 0; index < kTargets; ++index) {
      const auto recipe = recipe_of(index);
      const auto& judged = target(std::to_string(index));
      const auto text = words(std::to_string(index));
      SCOPED_TRACE(fmt::format("target {}, minute {}: {}", index, minute, text));
      const auto& parts = judged.parts.amounts;
      EXPECT_EQ(std::reduce(parts.begin(), parts.end()), judged.sample.memory->held());
      expect_no_disagreement(text);

      const bool is_all_clear = text.find("Nothing needs doing") != std::string::npos;
      const bool is_partly_unseen = recipe.has_unitemised || (recipe.has_heap && recipe.is_unreadable);
      const auto state = worst_verdict(judged.verdicts).second->state;
      if (recipe.leaks() || is_partly_unseen || !judged.findings.empty()) {
        EXPECT_FALSE(is_all_clear);
      }
      if (minute < 60 || is_partly_unseen || recipe.lies_about_heap) continue;
      EXPECT_EQ(state, recipe.leaks() ? State::leaking : State::stable);
      EXPECT_EQ(is_all_clear, !recipe.leaks() && judged.findings.empty());
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, GeneratedTargets, ::testing::Range(0U, 10U));

}  // namespace
}  // namespace memscout::daemon
