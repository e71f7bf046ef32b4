#include "agent/daemon/log_queue.h"

#include <fcntl.h>
#include <gmock/gmock.h>

#include <array>

#include "agent/base/descriptor.h"

namespace memscout::daemon {
namespace {

std::string told_gap(std::uint64_t lines) { return "gap " + std::to_string(lines) + "\n"; }

TEST(LogQueue, AReaderThatStopsHoldsNobodyUpAndIsToldWhatItMissed) {
  constexpr std::uint64_t kLines = 20'000;
  std::array<int, 2> ends{};
  ASSERT_EQ(::pipe(ends.data()), 0);
  const Descriptor reading(ends[0]);
  const Descriptor writing(ends[1]);
  LogQueue queue(writing.get(), told_gap);
  const auto line = std::string(99, 'x') + "\n";
  for (std::uint64_t added = 0; added < kLines; ++added) queue.add(line);
  queue.flush(std::chrono::milliseconds(1));
  EXPECT_GT(queue.dropped(), 0);

  std::uint64_t whole = 0;
  std::uint64_t missed = 0;
  FILE* const log = ::fdopen(::dup(reading.get()), "r");
  for (std::array<char, 200> read{}; whole + missed < kLines && std::fgets(read.data(), read.size(), log) != nullptr;) {
    if (read.data() == line) {
      ++whole;
    } else {
      missed += std::stoull(std::string(read.data()).substr(4));
    }
  }
  EXPECT_EQ(std::fclose(log), 0);
  EXPECT_EQ(whole + missed, kLines);
  EXPECT_EQ(missed, queue.dropped());
}

TEST(LogQueue, CountsWhatAFullDiskRefuses) {
  const Descriptor full(::open("/dev/full", O_WRONLY | O_CLOEXEC));
  LogQueue queue(full.get(), told_gap);
  queue.add("one\n");
  queue.add("two\n");
  queue.flush(std::chrono::minutes(1));
  EXPECT_EQ(queue.dropped(), 2);
}

}  // namespace
}  // namespace memscout::daemon
