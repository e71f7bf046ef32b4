#include "agent/runtimes/v8/isolate_choice.h"

#include <gtest/gtest.h>

namespace memscout::runtimes::v8 {
namespace {

/// A main thread with a large limit, and a worker with a small one.
struct TwoIsolates {
  static constexpr Address kWorker = 1, kMain = 2;

  Address collect(Address heap, Bytes survived_mib) {
    ++records[heap].collections;
    records[heap].survived = survived_mib * kMiB;
    return wait(1);
  }
  Address wait(int readings) {
    for (; readings > 1; --readings) choice.choose(records, kMain);
    return choice.choose(records, kMain);
  }

  std::map<Address, HeapRecord> records{{kWorker, {.limit = 64 * kMiB}}, {kMain, {.limit = 4 * kGiB}}};
  IsolateChoice choice;
};

TEST(IsolateChoice, AFullerWorkerThatIsLevelDoesNotHideTheMainThread) {
  TwoIsolates process;
  for (const Bytes survived : {20, 21, 20, 20, 21})
    EXPECT_EQ(process.collect(TwoIsolates::kWorker, survived), TwoIsolates::kMain);
}

TEST(IsolateChoice, AWorkerIsFollowedForAsLongAsItGrows) {
  TwoIsolates process;
  for (const Bytes survived : {100, 110, 120}) process.collect(TwoIsolates::kMain, survived);
  for (const Bytes survived : {10, 20}) process.collect(TwoIsolates::kWorker, survived);
  EXPECT_EQ(process.collect(TwoIsolates::kWorker, 30), TwoIsolates::kWorker);
  EXPECT_EQ(process.wait(5), TwoIsolates::kWorker);
  EXPECT_EQ(process.wait(20), TwoIsolates::kMain) << "it was only warming up";
}

TEST(IsolateChoice, AWorkerThatHasEndedIsLeft) {
  TwoIsolates process;
  for (const Bytes survived : {10, 20, 30}) process.collect(TwoIsolates::kWorker, survived);
  process.records.erase(TwoIsolates::kWorker);
  EXPECT_EQ(process.wait(1), TwoIsolates::kMain);
}

}  // namespace
}  // namespace memscout::runtimes::v8
