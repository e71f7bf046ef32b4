// Shows, by counting, that bursts of breakpoint hits end on the kernel that it runs on. It needs root, so it is run by
// a case of the lab and not with the unit tests.

#include <gtest/gtest.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <map>
#include <thread>

#include "agent/profile/arch/machine.h"
#include "agent/profile/sources/survivors/breakpoints.h"

namespace memscout::profile::survivors {
namespace {

constexpr Seconds kNever{3600};
constexpr std::uint32_t kLeaderHits = 40, kFollowerHits = 15;
constexpr int kDebugRegisters = 4;

void (*volatile const leader)() = emulated_probe_target;
void (*volatile const follower)() = stepped_probe_target;

Address address_of(void (*function)()) { return reinterpret_cast<Address>(function); }

void call(void (*function)(), int times) {
  for (int count = 0; count < times; ++count) function();
}

/// How many watchpoints the kernel would give a debugger on this thread.
int free_debug_registers() {
  static std::uint64_t watched = 0;
  perf_event_attr attributes{};
  attributes.type = PERF_TYPE_BREAKPOINT;
  attributes.size = sizeof attributes;
  attributes.bp_type = HW_BREAKPOINT_W;
  attributes.bp_addr = reinterpret_cast<Address>(&watched);
  attributes.bp_len = sizeof watched;
  attributes.exclude_kernel = 1;
  std::vector<Descriptor> taken;
  while (Descriptor event{static_cast<int>(::syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0))}) {
    taken.push_back(std::move(event));
  }
  return static_cast<int>(taken.size());
}

/// Nothing is asked of the burst but whether it is open, so it is not its owner that ends it.
bool ends_by_itself(const Burst& burst) {
  const auto patience = after(Clock::now(), Seconds(60));
  while (burst.is_open() && Clock::now() < patience) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return !burst.is_open();
}

class Bursts : public ::testing::Test {
 protected:
  void SetUp() override {
    static const auto loaded = Breakpoints::load(1);
    ASSERT_TRUE(loaded) << loaded.error().message;
    breakpoints_ = *loaded;
  }

  std::unique_ptr<Burst> start(Seconds longest) {
    hits_.clear();
    const BurstPlan plan{.thread = ::gettid(),
                         .breakpoints = {{address_of(leader), kLeaderHits}, {address_of(follower), kFollowerHits}},
                         .longest = longest};
    auto burst = breakpoints_->prepare(plan, [this](const breakpoint_hit& hit, auto) { ++hits_[hit.ip]; }).value();
    EXPECT_TRUE(burst->start());
    return burst;
  }

  std::unique_ptr<Burst> watch(const volatile std::uint64_t& word) {
    EXPECT_TRUE(breakpoints_->test_watchpoints());
    const BurstPlan plan{.thread = ::gettid(),
                         .breakpoints = {{reinterpret_cast<Address>(&word), kLeaderHits}},
                         .longest = kNever,
                         .at_write = write_recipe{}};
    const auto note_value = [this](const breakpoint_hit&, auto words) { values_.push_back(words.front()); };
    auto burst = breakpoints_->prepare(plan, note_value).value();
    EXPECT_TRUE(burst->start());
    return burst;
  }

  const std::vector<std::uint64_t>& values_written() {
    breakpoints_->deliver();
    return values_;
  }

  std::uint32_t hits_at(void (*function)()) {
    breakpoints_->deliver();
    return hits_[address_of(function)];
  }

 private:
  std::shared_ptr<Breakpoints> breakpoints_;
  std::map<Address, std::uint32_t> hits_;
  std::vector<std::uint64_t> values_;
};

TEST_F(Bursts, EachOfManyOnOneThreadHasItsHitsAndIsThenClosed) {
  int stopped_with_leader = 0;
  for (int round = 0; round < 10; ++round) {
    const auto burst = start(kNever);
    call(follower, 5);
    call(leader, 1000);
    call(follower, 1000);
    ASSERT_TRUE(ends_by_itself(*burst));
    EXPECT_EQ(hits_at(leader), kLeaderHits);
    EXPECT_LE(hits_at(follower), kFollowerHits);
    stopped_with_leader += hits_at(follower) == 5 ? 1 : 0;
    EXPECT_EQ(free_debug_registers(), kDebugRegisters);
  }
  // On a starved machine the kernel now and then lets the follower use up its own hits, which are paid for too.
  EXPECT_GE(stopped_with_leader, 7);
}

TEST_F(Bursts, OneEndsWithTheHitsOfItsSecondBreakpointToo) {
  const auto burst = start(kNever);
  call(follower, 1000);
  ASSERT_TRUE(ends_by_itself(*burst));
  call(leader, 1000);
  EXPECT_EQ(hits_at(follower), kFollowerHits);
  EXPECT_EQ(hits_at(leader), 0);
}

TEST_F(Bursts, OneThatIsNeverHitEndsAtItsDeadline) {
  const auto burst = start(Seconds(0.05));
  ASSERT_TRUE(ends_by_itself(*burst));
  call(leader, 1000);
  EXPECT_EQ(hits_at(leader), 0);
  EXPECT_EQ(free_debug_registers(), kDebugRegisters);
}

TEST_F(Bursts, OneLeavesTwoRegistersForADebugger) {
  const auto burst = start(kNever);
  EXPECT_EQ(free_debug_registers(), 2);
  EXPECT_TRUE(burst->is_open());
}

TEST_F(Bursts, AWatchpointGivesEachValueUntilItHasHadItsHits) {
  volatile std::uint64_t word = 0;
  const auto burst = watch(word);
  for (std::uint64_t value = 1; value <= 1000; ++value) word = value;
  ASSERT_TRUE(ends_by_itself(*burst));
  ASSERT_EQ(values_written().size(), kLeaderHits);
  EXPECT_EQ(values_written().back(), kLeaderHits);
  EXPECT_EQ(free_debug_registers(), kDebugRegisters);
}

TEST_F(Bursts, OneIsNeverArmedAgain) {
  const auto burst = start(kNever);
  call(leader, 1000);
  EXPECT_FALSE(burst->start());
  call(leader, 1000);
  EXPECT_EQ(hits_at(leader), kLeaderHits);
}

}  // namespace
}  // namespace memscout::profile::survivors
