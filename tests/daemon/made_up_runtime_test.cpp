// A runtime that the product does not have, added as one row, gets its verdict, its holder and its advice.

#include <gmock/gmock.h>

#include <atomic>
#include <thread>

#include "agent/heaps/gauges/process_gauge.h"
#include "agent/output/words/profile_words.h"
#include "tests/daemon/scripted_reporter.h"
#include "tests/support/declared_session.h"

namespace memscout::daemon {
namespace {

/// Its whole heap is one table of rows.
constexpr Bytes kBytesOfRow = kKiB;
std::atomic<std::uint64_t> rows_in_table = 0;

struct TableGauge : runtimes::HeapGauge {
  Result<runtimes::GaugeReading> read(runtimes::GaugedProcess& /*process*/) override {
    const Bytes used = rows_in_table * kBytesOfRow;
    return runtimes::GaugeReading{.pools = {{Bound::heap, {.used = used, .survived = used, .limit = kGiB}}}};
  }
};

struct TableReader : runtimes::HeapReader {
  Result<runtimes::Census> take_census(Memory& /*memory*/) override {
    const std::uint64_t rows = rows_in_table += 1000;
    const runtimes::TypeAmount type{"Row", static_cast<double>(rows), static_cast<double>(rows * kBytesOfRow)};
    return runtimes::Census{
        .types = {type},
        .holders = {{"the namespace variable", "::shop::orders", "table", rows, {type}, "Row", type.bytes}}};
  }
};

const runtimes::Runtime& tickle() {
  if (runtimes::runtime_named("Tickle") == nullptr) {
    runtimes::define_runtime(
        {.name = "Tickle",
         .programs = {"ticklesh"},
         .next_step = "Compare two results of `memory info`.",
         .make_gauge = []() -> std::unique_ptr<runtimes::HeapGauge> { return std::make_unique<TableGauge>(); },
         .limit_flags = {{Bound::heap, "--table-size"}},
         .open_reader = [](Memory& memory) -> Result<std::unique_ptr<runtimes::HeapReader>> {
           return memory.library("ticklesh") != nullptr ? std::make_unique<TableReader>() : nullptr;
         }});
  }
  return *runtimes::runtime_named("Tickle");
}

using MadeUpRuntime = ScriptedReporter;

TEST_F(MadeUpRuntime, GetsAVerdictOnItsHeap) {
  heaps::ProcessGauge gauge(ProcessHandle::open("/proc", ::getpid()).value(), "/proc", tickle(), {});
  start("app", [&gauge](std::uint64_t age, TargetSample& sample) {
    rows_in_table = 10'000 + age * 100;
    gauge.read(1, nullptr);
    sample.runtime_heap = std::make_shared<RuntimeHeap>(gauge.state().value());
    sample.heap = sample.runtime_heap->pools.at(Bound::heap).level;
  });
  run(std::chrono::minutes(50));
  EXPECT_THAT(words("app"), ::testing::AllOf(::testing::HasSubstr("app is leaking inside its Tickle heap"),
                                             ::testing::HasSubstr("`--table-size`")));
}

TEST_F(MadeUpRuntime, GetsItsAdviceUntilItHasAHolder) {
  tickle();
  profile::DeclaredTarget declared;
  declared.run("/usr/bin/ticklesh8.6", 10 * kMiB);
  declared.tree.write("proc/41/mem", "");
  const std::vector<profile::SourceRow> no_sources;
  EXPECT_EQ(profile::Session(declared.suspect, declared.bench, no_sources).report().value().next_step,
            "Compare two results of `memory info`.");

  profile::Workbench bench({}, {.procfs = declared.tree / "proc", .speedup = 1000}, {});
  const auto is_objects = [](const profile::SourceRow& row) { return row.kind.name == "objects"; };
  const std::vector rows{*std::ranges::find_if(profile::evidence_sources(), is_objects)};
  profile::Session session(declared.suspect, bench, rows);
  auto found = session.report().value();
  for (int tries = 0; tries < 600 && !has_answer(found); ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    found = session.report().value();
  }
  EXPECT_THAT(output::profile_headline(found),
              ::testing::HasSubstr("of the growth is held by the namespace variable ::shop::orders, a table"));
}

}  // namespace
}  // namespace memscout::daemon
