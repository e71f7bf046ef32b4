#include "agent/heaps/scheduler.h"

#include <gmock/gmock.h>

#include <atomic>
#include <future>
#include <stdexcept>

namespace memscout::heaps {
namespace {

using ::testing::ElementsAre;

/// Work that has one round to take.
struct OneRound : HeapWork {
  OneRound(Claim its_claim, std::function<void()> its_round) : wanted(its_claim), round(std::move(its_round)) {}

  [[nodiscard]] std::optional<Claim> claim() const override { return is_taken ? std::nullopt : std::optional(wanted); }
  [[nodiscard]] const Watchdog& watchdog() const override { return guard; }
  bool take_round(const ReadBudget& /*budget*/) override {
    is_taken = true;
    round();
    outcome.set_value("taken");
    return true;
  }
  void withhold(const Error& reason) override { outcome.set_value(reason.message); }

  Claim wanted;
  std::function<void()> round;
  Watchdog guard;
  std::atomic<bool> is_taken = false;
  std::promise<std::string> outcome;
};

TEST(Scheduler, ServesVerdictsFirstThenCausesByUrgencyThenThoseWithAnAnswer) {
  Scheduler scheduler(0.02);
  std::promise<void> all_added;
  const auto gate =
      std::make_shared<OneRound>(HeapWork::Claim{Purpose::verdict}, [&] { all_added.get_future().wait(); });
  scheduler.add(gate, {});
  std::vector<std::string> order;
  const auto add = [&](const char* name, Purpose purpose, unsigned rank) {
    auto work =
        std::make_shared<OneRound>(HeapWork::Claim{purpose, rank}, [&order, name] { order.emplace_back(name); });
    scheduler.add(work, {});
    return work;
  };
  const std::array works{add("answered", Purpose::confirmation, 0), add("slow leak", Purpose::cause, 9),
                         add("fast leak", Purpose::cause, 1), add("search", Purpose::verdict, 0)};
  all_added.set_value();
  for (const auto& work : works) work->outcome.get_future().wait();
  EXPECT_THAT(order, ElementsAre("search", "fast leak", "slow leak", "answered"));
}

TEST(Scheduler, ADearHeapGoesBeforeACheapOneOnceItHasWaitedLongEnough) {
  const auto cheap_and_well_known = price_of_census(Seconds(0.1), Seconds(600), Seconds(120));
  EXPECT_GT(price_of_census(Seconds(1), Seconds(60), Seconds(20)), cheap_and_well_known);
  EXPECT_LT(price_of_census(Seconds(1), Seconds(60), Seconds(180)), cheap_and_well_known);
}

TEST(Scheduler, AReaderThatThrowsSpoilsNoOther) {
  Scheduler scheduler(0.02);
  const auto broken = std::make_shared<OneRound>(HeapWork::Claim(), [] { throw std::out_of_range("index"); });
  const auto sound = std::make_shared<OneRound>(HeapWork::Claim{.rank = 1}, [] {});
  scheduler.add(broken, {});
  scheduler.add(sound, {});
  EXPECT_EQ(broken->outcome.get_future().get(), "its reader failed (index)");
  EXPECT_EQ(sound->outcome.get_future().get(), "taken");
}

}  // namespace
}  // namespace memscout::heaps
