#include "agent/runtimes/hotspot/hotspot_gauge.h"

#include <algorithm>
#include <limits>

#include "agent/base/back_off.h"
#include "agent/runtimes/hotspot/concurrent/heap_floor.h"
#include "agent/runtimes/hotspot/counters.h"
#include "agent/runtimes/hotspot/direct_memory.h"
#include "agent/runtimes/hotspot/survey.h"

namespace memscout::runtimes::hotspot {
namespace {

class HotSpotGauge final : public HeapGauge {
 public:
  Result<GaugeReading> read(GaugedProcess& process) override {
    if (!opened_ && (opened_.error().transient() || opening_.is_due()))
      opened_ = process.look([this](Memory& memory) { return open(memory); });
    const auto refreshed = refresh_counters(process);
    const auto counters = refreshed.and_then([this] { return PerfData::parse(block_); });
    if (!counters) return tl::unexpected(counters.error());
    auto reading =
        history_.read(*counters, opened_ ? options_ : JvmOptions::from_arguments(*counters), direct_pool(process));
    if (reading && reading->pools.contains(Bound::metaspace)) metaspace_ = reading->pools[Bound::metaspace].used;
    was_collected_ = was_collected_ || (reading && reading->pools[Bound::heap].survived);
    if (!reading) return reading;
    auto& heap = reading->pools[Bound::heap];
    if (layout_ && layout_->heap.is_concurrent()) {
      const auto used = bytes_in_use(process, *layout_);
      if (!used) return tl::unexpected(used.error());
      floor_.apply(*used, heap);
    } else if (is_shenandoah(*counters)) {  // unlike ZGC, it keeps its counter up to date between pauses
      floor_.do_without_searches();
      floor_.apply(heap.used, heap);
    }
    return reading;
  }

  GaugeSearch search(GaugedProcess& process) override {
    if (!layout_) return {};
    PoolAmounts live;
    std::ignore = process.look([&](Memory& memory) {
      return survey_heap(memory, *layout_).map([&](const Survey& survey) {
        // A rough count may include garbage. It can improve on a collection's, but not stand in for the first.
        if (!survey.is_whole || (survey.is_rough && !was_collected_)) return;
        live = {{Bound::heap, static_cast<Bytes>(survey.live_bytes)},
                {Bound::metaspace, static_cast<Bytes>(survey.live_class_share * static_cast<double>(metaspace_))},
                {Bound::direct_memory, static_cast<Bytes>(survey.live_direct_bytes)}};
      });
    });
    floor_.note_search(live.empty() ? std::nullopt : std::optional(live.at(Bound::heap)));
    return {.reachable = live};
  }

 private:
  static Result<Bytes> bytes_in_use(GaugedProcess& process, const Layout& layout) {
    Bytes sum = 0;
    for (const auto address : layout.heap.used) {
      auto used = std::numeric_limits<Bytes>::max();  // it stays so if its page is not resident
      if (!process.refresh(address, std::as_writable_bytes(std::span(&used, 1))) || used > layout.heap_limit())
        return fail("its collector's count of the bytes in use cannot be read");
      sum += used;
    }
    return sum;
  }

  Result<void> refresh_counters(GaugedProcess& process) {
    if (opened_) return process.refresh(block_address_, block_);
    if (opened_.error().denied()) return process.refresh_perf_file(block_);
    // BPF needs none of the JVM's files, which are not read on FUSE.
    return opened_.error().code == EREMOTE && process.refresh_perf_file(block_) ? Result<void>() : opened_;
  }

  Result<void> open(Memory& memory) {
    constexpr Bytes kNoLimit = Bytes{1} << 48;
    auto tables = VmStructs::read(memory);
    if (!tables) return tl::unexpected(tables.error());
    if (read_switch(memory, *tables, "-XX:UsePerfData") == false)
      return fail("it runs with -XX:-UsePerfData, which turns its counters off");
    block_address_ = memory.pointer(tables->find({"PerfMemory::_start"}).value_or(0));
    block_.resize(std::min(memory.pointer(tables->find({"PerfMemory::_capacity"}).value_or(0)), kPerfDataBytes));
    if (block_address_ == 0) return fail("its counters cannot be found");
    const auto max_metaspace = memory.pointer(tables->find({"-XX:MaxMetaspaceSize"}).value_or(0));
    if (max_metaspace > 0 && max_metaspace < kNoLimit) options_.max_metaspace = max_metaspace;
    options_.pre_touch = read_switch(memory, *tables, "-XX:AlwaysPreTouch").value_or(false);
    auto layout = read_layout(memory, *tables);
    if (layout) layout_ = *layout;
    const bool lacks_a_file = memory.problem() && memory.problem()->transient();
    if (!layout && (layout.error().code == EAGAIN || lacks_a_file)) return tl::unexpected(layout.error());
    return {};
  }

  std::optional<PoolReading> direct_pool(GaugedProcess& process) {
    if (layout_ && !direct_ && finding_direct_.is_due()) {
      std::ignore = process.look([this](Memory& memory) {
        direct_ = DirectMemory::find(memory, *layout_);
        return Result<void>();
      });
    }
    if (const auto pool = direct_ ? direct_->read(process) : std::nullopt) last_direct_ = pool;
    return last_direct_;
  }

  Result<void> opened_ = fail("it has not been read yet");
  BackOff opening_, finding_direct_;
  Address block_address_ = 0;
  std::vector<std::byte> block_ = std::vector<std::byte>(kPerfDataBytes);  ///< As last seen, where it is not resident.
  JvmOptions options_;
  std::optional<Layout> layout_;  ///< Absent for a collector whose objects cannot be read.
  std::optional<DirectMemory> direct_;
  std::optional<PoolReading> last_direct_;
  CounterHistory history_;
  HeapFloor floor_;
  Bytes metaspace_ = 0;
  bool was_collected_ = false;
};

}  // namespace

std::unique_ptr<HeapGauge> make_gauge() { return std::make_unique<HotSpotGauge>(); }

}  // namespace memscout::runtimes::hotspot
