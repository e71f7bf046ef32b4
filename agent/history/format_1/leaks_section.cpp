#include <array>
#include <cstdint>
#include <cstring>
#include <protozero/pbf_writer.hpp>
#include <stdexcept>
#include <vector>

#include "agent/history/format_1/migrate.h"

namespace memscout::history::format_1 {
namespace {

using Message = protozero::pbf_writer;
using FieldTag = protozero::pbf_tag_type;

constexpr std::array kStates{"learning", "stable", "suspect", "leaking"};
constexpr std::array kShapes{"unknown", "flat",    "steady", "staircase", "sawtooth", "crash_loop",
                             "warm_up", "plateau", "cache",  "cyclic",    "fixed"};

/// Takes the fields in their stored order, and writes each under its tag. Throws std::out_of_range if they are damaged.
class LeaksSection {
 public:
  explicit LeaksSection(std::string_view bytes) : rest_(bytes) {}

  template <typename T>
  T next() {
    T value{};
    const auto bytes = take(sizeof value);
    std::memcpy(&value, bytes.data(), bytes.size());
    return value;
  }

  void judge(Message out) {
    if (flag()) numbers(out, 1, 1);  // the last pass
    for (const FieldTag live_then_ended : {2U, 3U}) {
      for (auto left = next<std::uint32_t>(); left > 0; --left) {
        Message entry(out, live_then_ended);
        text(entry, 1);
        target({entry, 2});
      }
    }
    if (!rest_.empty()) throw std::out_of_range("bytes are left over");
  }

 private:
  std::string_view take(std::size_t size) {
    const auto taken = rest_.substr(0, size);
    rest_ = rest_.substr(size);
    return taken;
  }
  bool flag() { return next<std::uint8_t>() != 0; }
  void text(Message& out, FieldTag tag) { out.add_string(tag, std::string(take(next<std::uint32_t>()))); }
  void state(Message& out, FieldTag tag) { out.add_string(tag, kStates.at(next<std::uint8_t>())); }
  void shape(Message& out, FieldTag tag) { out.add_string(tag, kShapes.at(next<std::uint8_t>())); }

  /// Doubles, which times and durations are too, under consecutive tags.
  void numbers(Message& out, FieldTag first, FieldTag last) {
    for (auto tag = first; tag <= last; ++tag) out.add_double(tag, next<double>());
  }

  void target(Message out) {
    text(out, 1);                                          // workload
    if (flag()) out.add_uint64(2, next<std::uint64_t>());  // cgroup id
    numbers(out, 3, 4);                                    // first and last seen
    if (flag()) out.add_uint64(5, next<std::uint64_t>());  // OOM kills
    for (const auto& [resource, resolution] : {std::pair("memory", 20U), {"threads", 10U}, {"processes", 10U}}) {
      Message entry(out, 6);
      entry.add_string(1, resource);
      tracker({entry, 2}, resolution);
    }
    floors_by_type({out, 7});
  }

  void tracker(Message out, std::uint32_t resolution) {
    buckets({out, 1}, resolution);
    numbers(out, 2, 8);        // started, relevant since, usual and cleared level, latest time and value, spacing
    out.add_bool(9, flag());   // starting
    out.add_bool(10, flag());  // a leak has ended
    out.add_uint32(11, next<std::uint32_t>());  // restarts
    if (flag()) episode({out, 12});
    if (flag()) earlier_leak({out, 13});
    if (flag()) numbers(out, 14, 14);  // paused since
    resting_shape({out, 15});
    crash_loop({out, 16});
    state(out, 17);
    numbers(out, 18, 18);  // since
  }

  void buckets(Message out, std::uint32_t resolution) {
    std::vector<double> begins;
    std::vector<float> floors;
    std::vector<float> peaks;
    for (auto left = next<std::uint32_t>(); left > 0; --left) {
      begins.push_back(next<double>());
      floors.push_back(next<float>());
      peaks.push_back(next<float>());
    }
    out.add_packed_double(1, begins.begin(), begins.end());
    out.add_packed_float(2, floors.begin(), floors.end());
    out.add_packed_float(3, peaks.begin(), peaks.end());
    out.add_uint32(4, resolution);
  }

  void episode(Message out) {
    state(out, 1);
    numbers(out, 2, 5);  // onset, pace since, base, found rate
    {
      Message trend(out, 6);
      numbers(trend, 1, 9);  // begin, end, base, level, rate, low, high, band, crest
    }
    numbers(out, 7, 8);  // patience, least patience
    if (flag()) {
      Message steps(out, 9);
      numbers(steps, 1, 2);  // period, size
    }
    out.add_bool(10, flag());  // toothed
  }

  void earlier_leak(Message out) {
    numbers(out, 1, 4);  // rate, pause, evidence, ended
    shape(out, 5);
    state(out, 6);            // meanwhile
    out.add_bool(7, flag());  // fixed
  }

  void resting_shape(Message out) {
    shape(out, 1);
    if (flag()) numbers(out, 2, 2);  // plateau's rise
  }

  void crash_loop(Message out) {
    out.add_uint32(1, next<std::uint32_t>());  // kills
    numbers(out, 2, 3);                        // last kill, longest life
  }

  void floors_by_type(Message out) {
    for (auto left = next<std::uint32_t>(); left > 0; --left) {
      Message floors(out, 1);
      numbers(floors, 1, 1);                                                         // begin
      for (FieldTag tag = 2; tag <= 6; ++tag) floors.add_float(tag, next<float>());  // anon, shmem, kernel, swap, cache
    }
  }

  std::string_view rest_;
};

}  // namespace

Result<std::string> migrate_leaks(std::string_view bytes) {
  try {
    LeaksSection section(bytes);
    if (const auto version = section.next<std::uint32_t>(); version != 1) {
      return fail("its leak history is of version {}", version);
    }
    std::string migrated;
    section.judge(Message(migrated));
    return migrated;
  } catch (const std::out_of_range&) {
    return fail("its leak history is damaged");
  }
}

}  // namespace memscout::history::format_1
