#include "agent/profile/sources/insertions/insertion_ledger.h"

#include <gtest/gtest.h>

#include <set>

namespace memscout::profile::insertions {
namespace {

constexpr int kLeakingLine = 1, kPassingLine = 2, kRemovingLine = 3;

/// A collection whose every write is seen.
class WatchedCollection {
 public:
  Address add(int line) {
    write(line, ++size_, ++last_object_);
    held_.insert(last_object_);
    return last_object_;
  }
  void remove(Address object) {
    write(kRemovingLine, --size_, object);
    held_.erase(object);
  }
  /// As other threads do, unseen.
  void grow_elsewhere(std::uint64_t entries) {
    size_ += entries;
    ++switches_;
  }
  /// As `extend` does: the new entries are in no register.
  void extend(int line) { write(line, size_ += 2, 0); }

  void end_burst() {
    runtimes::InsertionReader::Elements added;
    for (const auto& addition : run_.additions()) added.push_back(find(addition.write->registers.front()));
    if (!run_.writes.empty()) ledger_.add(run_, added, now_);
    run_ = {.before = {.size = size_, .thread_switches = switches_}};
    wait(Seconds(1));
  }

  void wait(Seconds time) {
    now_ = after(now_, time);
    runtimes::InsertionReader::Elements found;
    for (const auto& element : ledger_.elements()) found.push_back(find(element.object));
    ledger_.update(found, now_);
  }

  /// 0 for none.
  [[nodiscard]] int blamed() const {
    std::map<runtimes::RawStack, InsertionLedger::Lines> names;
    for (const auto& stack : ledger_.lasting_stacks(now_))
      names[stack] = {{"serve", "shop.py", static_cast<int>(stack.front().instruction)}};
    const auto lines = ledger_.verdict(names, now_);
    return lines.empty() ? 0 : lines.front().line;
  }

  bool is_ambiguous = false;

 private:
  void write(int line, std::uint64_t size, Address object) {
    run_.writes.push_back({.size = size,
                           .thread_switches = switches_,
                           .registers = {object},
                           .stack = {{1, static_cast<Address>(line)}}});
  }
  [[nodiscard]] std::optional<runtimes::Element> find(Address object) const {
    return held_.contains(object) ? std::optional(runtimes::Element{.object = object, .is_ambiguous = is_ambiguous})
                                  : std::nullopt;
  }

  InsertionLedger ledger_{Seconds(20)};
  WriteRun run_;
  std::set<Address> held_;
  std::uint64_t size_ = 0, switches_ = 0;
  Address last_object_ = 0;
  Clock::time_point now_;
};

TEST(InsertionLedger, BlamesTheLineWhoseEntriesStayOnceTheyHaveLasted) {
  WatchedCollection collection;
  for (int burst = 0; burst < 8; ++burst) {
    for (int passing = 0; passing < 10; ++passing) collection.remove(collection.add(kPassingLine));
    collection.add(kLeakingLine);
    collection.end_burst();
  }
  EXPECT_EQ(collection.blamed(), 0);
  collection.wait(Seconds(20));
  EXPECT_EQ(collection.blamed(), kLeakingLine);
}

TEST(InsertionLedger, NeverBlamesACacheWhoseEntriesOutlastTheProbation) {
  constexpr std::size_t kCached = 500;
  WatchedCollection collection;
  std::vector<Address> cached;
  collection.grow_elsewhere(kCached);
  collection.end_burst();
  for (int burst = 0; burst < 200; ++burst) {
    for (int passing = 0; passing < 10; ++passing) {
      cached.push_back(collection.add(kPassingLine));
      collection.remove(cached.size() > kCached ? cached[cached.size() - kCached - 1] : 0);
    }
    collection.add(kLeakingLine);
    collection.end_burst();
    ASSERT_NE(collection.blamed(), kPassingLine) << burst;
  }
  EXPECT_EQ(collection.blamed(), kLeakingLine);
}

TEST(InsertionLedger, BlamesALineThatKeepsAFewOnlyIfItsEntriesAreCertain) {
  for (const bool is_ambiguous : {false, true}) {
    WatchedCollection collection;
    collection.is_ambiguous = is_ambiguous;
    for (int burst = 0; burst < 40; ++burst) {
      for (const int line : {kLeakingLine, kPassingLine}) collection.remove(collection.add(line));
      collection.add(kLeakingLine);
      collection.end_burst();
    }
    EXPECT_EQ(collection.blamed(), is_ambiguous ? 0 : kLeakingLine);
  }
}

TEST(InsertionLedger, TakesAnAnswerBackWhenItsEntriesGo) {
  WatchedCollection collection;
  std::vector<Address> batch;
  for (int burst = 0; burst < 40; ++burst) {
    batch.push_back(collection.add(kPassingLine));
    collection.end_burst();
  }
  EXPECT_EQ(collection.blamed(), kPassingLine);
  for (const auto object : batch) collection.remove(object);
  collection.end_burst();
  EXPECT_EQ(collection.blamed(), 0);
}

TEST(InsertionLedger, CountsUnknownEntriesOnlyWhileNothingCanHaveBeenRemoved) {
  WatchedCollection collection;
  for (int burst = 0; burst < 40; ++burst) {
    collection.extend(kLeakingLine);
    collection.end_burst();
  }
  EXPECT_EQ(collection.blamed(), kLeakingLine);
  for (int burst = 0; burst < 200; ++burst) {
    collection.grow_elsewhere(100);
    collection.remove(0);
    collection.end_burst();
  }
  EXPECT_EQ(collection.blamed(), 0);
}

}  // namespace
}  // namespace memscout::profile::insertions
