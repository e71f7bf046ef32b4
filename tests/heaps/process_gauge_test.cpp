#include "agent/heaps/gauges/process_gauge.h"

#include <gmock/gmock.h>

#include <future>
#include <stdexcept>

#include "tests/support/descriptor_shortage.h"

namespace memscout::heaps {
namespace {

/// A gauge on the test program, whose heap's level is a variable. `before_reading` stands for what goes wrong.
class GaugeOnItself : public ::testing::Test {
 protected:
  static inline const Bytes level = 7 * kMiB;
  static inline std::function<void()> before_reading;

  struct OwnGauge : runtimes::HeapGauge {
    Result<runtimes::GaugeReading> read(runtimes::GaugedProcess& process) override {
      if (before_reading) before_reading();
      Bytes used = 0;
      return process.refresh(reinterpret_cast<Address>(on_heap.data()), std::as_writable_bytes(std::span(&used, 1)))
          .map([&] {
            return runtimes::GaugeReading{.pools = {{Bound::heap, {.used = used}}}};
          });
    }
    std::vector<Bytes> on_heap{level};
  };

  GaugeOnItself() { before_reading = nullptr; }

  RuntimeHeap after_readings(int count) {
    for (; count > 0; --count) gauge.read(1, nullptr);
    return gauge.state().value();
  }

  const runtimes::Runtime row{.name = "Java", .make_gauge = []() -> std::unique_ptr<runtimes::HeapGauge> {
                                return std::make_unique<OwnGauge>();
                              }};
  ProcessGauge gauge{ProcessHandle::open("/proc", ::getpid()).value(), "/proc", row, {}};
};

TEST_F(GaugeOnItself, ComesBackFromAShortageOfDescriptorsAtItsStart) {
  {
    const memscout::testing::DescriptorShortage shortage;
    EXPECT_EQ(after_readings(8).blind_spot.value().why, "the agent is short of descriptors");
    EXPECT_FALSE(gauge.has_ended());
  }
  EXPECT_EQ(after_readings(1).pools.at(Bound::heap).level, level);
}

TEST_F(GaugeOnItself, AnExceptionIsABlindSpot) {
  before_reading = [] { throw std::out_of_range("index"); };
  EXPECT_EQ(after_readings(8).blind_spot.value().why, "its reader failed (index)");
}

TEST_F(GaugeOnItself, AReadThatDoesNotReturnIsABlindSpotAtOnceAndOnlyWhileItLasts) {
  EXPECT_FALSE(after_readings(1).blind_spot);
  std::promise<void> answer;
  before_reading = [waiting = answer.get_future().share()] { waiting.wait(); };
  EXPECT_THAT(after_readings(1).blind_spot.value().why, ::testing::HasSubstr("does not return"));
  answer.set_value();
  while (gauge.is_stuck()) std::this_thread::yield();
  EXPECT_FALSE(after_readings(1).blind_spot);
}

}  // namespace
}  // namespace memscout::heaps
