// A part of a target's memory excuses only its own growth, and post-mortems add up.

#include <gmock/gmock.h>

#include "memscout/runtime_heap.h"
#include "tests/daemon/scripted_reporter.h"

namespace memscout::daemon {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;
using ::testing::Not;

class Ceilings : public ScriptedReporter {
 protected:
  static void is_one_process(TargetSample& sample) {
    const ProcessSample main{{7, Seconds(7)}, "app", sample.memory->anon};
    sample.processes = {.main = main, .large = {main}, .count = 1, .anon = main.anon};
  }
  static void maps_shared(TargetSample& sample, Bytes touched, Bytes size) {
    sample.memory->shmem = std::min(touched, size);
    sample.shared_memory = std::make_shared<SharedMemoryUse>(SharedMemoryUse{size, sample.memory->shmem});
  }
  static void has_heap(TargetSample& sample, HeapPool pool, Bytes touched, const char* runtime = "Java") {
    sample.memory->anon += touched;
    sample.heap = pool.level;
    sample.runtime_heap = std::make_shared<RuntimeHeap>(RuntimeHeap{.runtime = runtime,
                                                                    .pid = 7,
                                                                    .pools = {{Bound::heap, pool}},
                                                                    .touched = TouchedHeap{touched, touched},
                                                                    .maximum = pool.limit});
  }

  [[nodiscard]] const Verdict& memory() const { return target("app").verdicts.at(Resource::memory); }
  [[nodiscard]] State gravest_change() const {
    State gravest = State::learning;
    for (const auto& change : events<VerdictChanged>()) gravest = std::max(gravest, change.verdict.state);
    return gravest;
  }
};

TEST_F(Ceilings, WarmingASharedMappingRaisesNothing) {
  start("app", [](std::uint64_t age, TargetSample& sample) {
    sample.limit = kGiB;
    maps_shared(sample, age * 100 * kKiB, 512 * kMiB);
  });
  run(1h);
  EXPECT_EQ(gravest_change(), State::stable);
  EXPECT_EQ(memory().shape, Shape::filling);
  EXPECT_EQ(memory().filling->ceiling, 612 * kMiB);
  EXPECT_THAT(words("app"), HasSubstr("Nothing needs doing"));
}

TEST_F(Ceilings, OneThatDoesNotFitIsNoHeadroom) {
  start("app", [](std::uint64_t age, TargetSample& sample) {
    sample.limit = 512 * kMiB;
    maps_shared(sample, age * 100 * kKiB, kGiB);
  });
  run(40min);
  EXPECT_EQ(gravest_change(), State::stable);
  const auto& tight = std::get<NoHeadroom>(target("app").findings.at(0).figures);
  EXPECT_EQ(tight.peak, kGiB + 100 * kMiB);
  EXPECT_NEAR(tight.time_left.value().count() / 60, 30, 2);
  EXPECT_THAT(words("app"), HasSubstr("app will not fit"));
}

TEST_F(Ceilings, ALeakBesideAFillingMappingIsFound) {
  start("app", [](std::uint64_t age, TargetSample& sample) {
    maps_shared(sample, age * 100 * kKiB, 4 * kGiB);
    sample.memory->anon += age * 40 * kKiB;
  });
  run(1h);
  EXPECT_EQ(memory().state, State::leaking);
  EXPECT_NEAR(memory().growth.value().per_second / kKiB, 40, 4);
}

TEST_F(Ceilings, AServerFillsItsCacheAndLeaksOnlyBeyondIt) {
  start("app", [](std::uint64_t age, TargetSample& sample) {
    sample.memory->anon = 5 * kMiB + age * 50 * kKiB;
    sample.server = std::make_shared<StockServer>(StockServer{7, "memcached", "connections", "-m", 200 * kMiB});
    is_one_process(sample);
  });
  run(1h);
  EXPECT_EQ(gravest_change(), State::stable);
  EXPECT_THAT(words("app"), HasSubstr("its cache is filling up to the size that -m sets"));
  run(2h);
  EXPECT_EQ(memory().state, State::leaking);
  EXPECT_THAT(words("app"), HasSubstr("A lead, not a measurement: in memcached the usual causes are connections."));
}

TEST_F(Ceilings, AnyOtherCacheIsToldHowToDeclareItsSize) {
  start("app", leaks);
  run(1h);
  EXPECT_THAT(words("app"), HasSubstr("`expected_size` under `leaks.workloads`"));
}

TEST_F(Ceilings, ForkedWorkersThatUnshareTheirPagesAreFilling) {
  start("app", [](std::uint64_t age, TargetSample& sample) {
    sample.memory->anon += age * 50 * kKiB;
    is_one_process(sample);
    sample.processes->count = 5;
    sample.processes->anon = 500 * kMiB;
  });
  run(1h);
  EXPECT_EQ(gravest_change(), State::stable);
  EXPECT_EQ(memory().filling->part, Part::unshared);
  EXPECT_EQ(memory().filling->ceiling, 500 * kMiB);
}

TEST_F(Ceilings, ATmpfsIsABound) {
  start("app", [](std::uint64_t age, TargetSample& sample) {
    sample.limit = 4 * kGiB;
    sample.memory->shmem = std::min(age * 50 * kKiB, 200 * kMiB);
    sample.shared_memory = std::make_shared<SharedMemoryUse>(
        SharedMemoryUse{.file_systems = {{"/dev/shm", sample.memory->shmem, 200 * kMiB}}});
  });
  run(1h);
  EXPECT_EQ(memory().exhaustion.value().bound, Bound::tmpfs);
  EXPECT_NEAR(memory().exhaustion->left.count() / 60, 8.3, 1);
  EXPECT_THAT(words("app"), HasSubstr("files in the tmpfs /dev/shm"));
  run(3h);
  EXPECT_EQ(memory().state, State::leaking);
  EXPECT_THAT(words("app"), HasSubstr("Its tmpfs is full, so writes there fail."));
}

TEST_F(Ceilings, PinnedPagesAreNamed) {
  start("app", [](std::uint64_t age, TargetSample& sample) {
    is_one_process(sample);
    sample.memory->anon += sample.processes->pinned = age * 50 * kKiB;
  });
  run(1h);
  EXPECT_EQ(memory().growing_part, Part::pinned);
  EXPECT_THAT(words("app"), HasSubstr("io_uring"));
}

TEST_F(Ceilings, AQuietHeapExcusesNoNativeLeak) {
  start("app", [](std::uint64_t age, TargetSample& sample) {
    leaks(age, sample);
    has_heap(sample, {.limit = kGiB}, 4 * kMiB);
  });
  run(1h);
  EXPECT_EQ(memory().state, State::leaking);
  EXPECT_THAT(words("app"), HasSubstr("The growth is native memory, outside its Java heap."));
}

TEST_F(Ceilings, AHeapThatLeavesItsCollectorNoRoomIsFull) {
  start("app", [](std::uint64_t age, TargetSample& sample) {
    has_heap(sample, {.level = 61 * kMiB, .checked = 61 * kMiB, .checks = age, .limit = 64 * kMiB}, 64 * kMiB);
  });
  run(20min);
  EXPECT_EQ(target("app").findings.at(0).reason(), FindingReason::heap_full);
  EXPECT_THAT(words("app"), HasSubstr("app has a full Java heap: 61 MiB of its maximum of 64 MiB is alive."));
}

TEST_F(Ceilings, GosLiveHeapLeaksTowardItsSoftLimit) {
  start("app", [](std::uint64_t age, TargetSample& sample) {
    const Bytes alive = age * 20 * kKiB;
    has_heap(sample,
             {.level = alive,
              .checked = alive,
              .checks = age,
              .limit = 160 * kMiB,
              .limit_flag = "GOMEMLIMIT",
              .is_soft = true},
             160 * kMiB, "Go");
  });
  run(1h);
  EXPECT_THAT(words("app"), HasSubstr("app is leaking inside its Go heap"));
  EXPECT_THAT(words("app"), HasSubstr("`GOMEMLIMIT`"));
}

TEST_F(Ceilings, ALeakThatComesOnlyInPeaksIsALeakByTheFourth) {
  constexpr std::array<std::uint64_t, 5> kPeaks{1200, 2340, 4180, 5520, 7560};
  constexpr std::uint64_t kLength = 240;
  start("app", [&](std::uint64_t age, TargetSample& sample) {
    sample.memory->anon = 30 * kMiB;
    sample.limit = 160 * kMiB;
    for (const auto peak : kPeaks) {
      const auto into = std::min(minus_or_zero(age, peak), kLength);
      sample.memory->anon += into * 10 * kMiB / kLength + (into % kLength > 0 ? 20 * kMiB : 0);
    }
  });
  run(Seconds(kPeaks[3] + 3 * kLength));
  for (int minute = 0; minute < 30; ++minute, run(1min)) ASSERT_EQ(memory().state, State::leaking) << minute;
}

TEST_F(Ceilings, APostMortemSaysWhenTheKernelsMemoryTookTheLimit) {
  start("app", [](std::uint64_t /*age*/, TargetSample& sample) { sample.memory->anon = 30 * kMiB; });
  run(30min);
  oom_kill(running_.at("app").identity,
           {.victim = OomVictim{.anon = 30 * kMiB, .page_tables = 96 * kMiB}, .limit = 128 * kMiB});
  pass();
  const auto& accounts = target("app").post_mortem->accounts.value();
  EXPECT_EQ(accounts.anon + accounts.shared + accounts.kernel + accounts.neighbours + accounts.unseen, 128 * kMiB);
  EXPECT_THAT(words("app"), HasSubstr("Page tables filled the limit."));
  EXPECT_THAT(words("app"), Not(HasSubstr("burst")));
}

TEST_F(Ceilings, ATmpfsThatOutlivesItsContainerIsNamedAtEveryKill) {
  start("app", [](std::uint64_t /*age*/, TargetSample& sample) {
    sample.memory->shmem = 90 * kMiB;
    sample.shared_memory =
        std::make_shared<SharedMemoryUse>(SharedMemoryUse{.file_systems = {{"/cache", 90 * kMiB, kGiB}}});
  });
  for (int kill = 0; kill < 4; ++kill) {
    run(1min);
    oom_kill(running_.at("app").identity, {.limit = 200 * kMiB, .shared_under_limit = 100 * kMiB});
    start("app", idles);
    pass();
    EXPECT_THAT(words("app"), HasSubstr("Delete what has piled up in /cache")) << kill;
  }
}

TEST_F(Ceilings, AHeapThatCannotFitIsBlamedForTheKillAndItsAdviceNeverFalls) {
  start("app", [](std::uint64_t age, TargetSample& sample) {
    sample.limit = 280 * kMiB;
    has_heap(sample, {.level = 16 * kMiB, .checked = 16 * kMiB, .checks = 1, .limit = 224 * kMiB},
             30 * kMiB + age * 40 * kKiB);
  });
  run(3min);
  Bytes suggested = 0;
  for (int minute = 0; minute < 55; ++minute, run(1min)) {
    const auto now = std::get<NoHeadroom>(target("app").findings.at(0).figures).suggested_limit;
    ASSERT_GE(now, std::exchange(suggested, now));
  }
  oom_kill(running_.at("app").identity, {.limit = 280 * kMiB});
  pass();
  EXPECT_THAT(words("app"), HasSubstr("Its heap's maximum of 224 MiB could not fit in that limit."));
}

TEST_F(Ceilings, DirectBuffersThatStayReachableAreALeakThoughTheyComeInChunks) {
  constexpr Bytes kChunk = 16 * kMiB;
  start("app", [](std::uint64_t age, TargetSample& sample) {
    has_heap(sample, {.level = 3 * kMiB, .checked = 3 * kMiB, .checks = 1, .limit = 96 * kMiB}, 8 * kMiB);
    const Bytes pooled = (age / 264 + 2) * kChunk;
    auto heap = std::make_shared<RuntimeHeap>(*sample.runtime_heap);
    heap->pools[Bound::direct_memory] = {
        .level = pooled, .checked = pooled, .checks = pooled / kChunk, .limit = 320 * kMiB, .used = pooled};
    sample.runtime_heap = heap;
    sample.memory->anon = 40 * kMiB + pooled;
    sample.limit = 512 * kMiB;
  });
  for (int minute = 1; minute <= 36; ++minute) {
    run(1min);
    EXPECT_THAT(words("app"), Not(HasSubstr("Nothing needs doing"))) << minute;
    if (minute >= 21) {
      EXPECT_GE(target("app").verdicts.at(Resource::heap).state, State::suspect) << minute;
    }
  }
  EXPECT_EQ(gravest_change(), State::leaking);
  EXPECT_THAT(words("app"), HasSubstr("direct buffers"));
}

}  // namespace
}  // namespace memscout::daemon
