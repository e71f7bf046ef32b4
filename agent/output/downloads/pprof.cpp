// Writes perftools.profiles.Profile, the protocol buffer that `go tool pprof` reads.

#include <map>
#include <protozero/pbf_writer.hpp>
#include <tuple>
#include <vector>

#include "agent/output/downloads/gzip.h"
#include "agent/output/downloads/profile_files.h"

namespace memscout::output {
namespace {

// The field numbers of profile.proto.
namespace pprof {
namespace profile {
enum : std::uint32_t { sample_type = 1, sample, mapping, location, function, string_table };
enum : std::uint32_t { time_nanos = 9, duration_nanos, comment = 13, default_sample_type };
}  // namespace profile
namespace value_type {
enum : std::uint32_t { type = 1, unit };
}
namespace sample {
enum : std::uint32_t { location_id = 1, value, label };
}
namespace label {
enum : std::uint32_t { key = 1, str };
}
namespace mapping {
enum : std::uint32_t { id = 1, memory_limit = 3, filename = 5, build_id, has_functions };
}
namespace location {
enum : std::uint32_t { id = 1, mapping_id, address, line };
}
namespace line {
enum : std::uint32_t { function_id = 1, line };
}
namespace function {
enum : std::uint32_t { id = 1, name, filename = 4 };
}
}  // namespace pprof

class PprofWriter {
 public:
  PprofWriter(const Profile& profile, const StackSet* chosen) {
    text("");  // the format reserves string 0
    for (const auto& set : profile.evidence) add_sample_type(set.kind);
    if (profile.evidence.empty()) add_sample_type({.name = "faults"});  // readers refuse a profile that has none
    for (std::size_t column = 0; column < profile.evidence.size(); ++column) {
      for (const auto& stack : profile.evidence[column].stacks) add_sample(stack, column, profile.evidence.size());
    }
    if (chosen != nullptr) {
      writer_.add_int64(pprof::profile::default_sample_type, text(chosen->kind.name));
    }
    writer_.add_int64(pprof::profile::time_nanos, nanoseconds(profile.started.time_since_epoch()));
    writer_.add_int64(pprof::profile::duration_nanos, nanoseconds(profile.duration));
    const auto summary =
        fmt::format("{}: growth that is still held. Samples lost: {}.", profile.target, profile.lost_samples);
    writer_.add_int64(pprof::profile::comment, text(summary));
    for (const auto& set : profile.evidence) {
      if (set.doubt.empty()) continue;
      const auto warning = fmt::format("{} is no place to start, because {}.", set.kind.name, set.doubt);
      writer_.add_int64(pprof::profile::comment, text(warning));
    }
    for (const auto& note : profile.notes) writer_.add_int64(pprof::profile::comment, text(note));
  }

  [[nodiscard]] const std::string& bytes() const { return bytes_; }

 private:
  static std::int64_t nanoseconds(Seconds time) { return static_cast<std::int64_t>(time.count() * 1e9); }

  /// Fields may come in any order, so each table entry is written when first used. No other message may be open then.
  std::int64_t text(std::string_view value) {
    const auto [entry, added] = strings_.try_emplace(std::string(value), strings_.size());
    if (added) writer_.add_string(pprof::profile::string_table, entry->first);
    return entry->second;
  }

  void add_sample_type(const EvidenceKind& kind) {
    const auto type = text(kind.name);
    const auto unit = text(kind.counts_bytes() ? "bytes" : "count");
    protozero::pbf_writer message(writer_, pprof::profile::sample_type);
    message.add_int64(pprof::value_type::type, type);
    message.add_int64(pprof::value_type::unit, unit);
  }

  std::uint64_t mapping_id(const Frame& frame) {
    const std::pair key{text(frame.module), text(frame.build_id)};
    const auto [entry, added] = mappings_.try_emplace(key, mappings_.size() + 1);
    if (!added) return entry->second;
    protozero::pbf_writer message(writer_, pprof::profile::mapping);
    message.add_uint64(pprof::mapping::id, entry->second);
    message.add_uint64(pprof::mapping::memory_limit, std::uint64_t{1} << 62);  // addresses are offsets in the file
    message.add_int64(pprof::mapping::filename, key.first);
    message.add_int64(pprof::mapping::build_id, key.second);
    message.add_bool(pprof::mapping::has_functions, true);
    return entry->second;
  }

  std::uint64_t function_id(const Frame& frame) {
    const std::pair key{text(frame.label()), text(frame.file)};
    const auto [entry, added] = functions_.try_emplace(key, functions_.size() + 1);
    if (!added) return entry->second;
    protozero::pbf_writer message(writer_, pprof::profile::function);
    message.add_uint64(pprof::function::id, entry->second);
    message.add_int64(pprof::function::name, key.first);
    message.add_int64(pprof::function::filename, key.second);
    return entry->second;
  }

  std::uint64_t location_id(const Frame& frame) {
    const auto mapping = mapping_id(frame);
    const auto function = function_id(frame);
    const auto [entry, added] =
        locations_.try_emplace({mapping, function, frame.offset, frame.line}, locations_.size() + 1);
    if (!added) return entry->second;
    protozero::pbf_writer message(writer_, pprof::profile::location);
    message.add_uint64(pprof::location::id, entry->second);
    message.add_uint64(pprof::location::mapping_id, mapping);
    message.add_uint64(pprof::location::address, frame.offset);
    protozero::pbf_writer line(message, pprof::location::line);
    line.add_uint64(pprof::line::function_id, function);
    line.add_int64(pprof::line::line, frame.line);
    return entry->second;
  }

  void add_sample(const HeldStack& stack, std::size_t column, std::size_t columns) {
    std::vector<std::uint64_t> locations;
    locations.reserve(stack.frames.size());
    for (const auto& frame : stack.frames) locations.push_back(location_id(frame));
    std::vector<std::uint64_t> values(columns);
    values[column] = stack.held;
    const auto key = text("process");
    const auto process = text(stack.process);

    protozero::pbf_writer message(writer_, pprof::profile::sample);
    message.add_packed_uint64(pprof::sample::location_id, locations.begin(), locations.end());
    message.add_packed_uint64(pprof::sample::value, values.begin(), values.end());
    protozero::pbf_writer label(message, pprof::sample::label);
    label.add_int64(pprof::label::key, key);
    label.add_int64(pprof::label::str, process);
  }

  std::string bytes_;
  protozero::pbf_writer writer_{bytes_};
  std::map<std::string, std::int64_t> strings_;
  std::map<std::pair<std::int64_t, std::int64_t>, std::uint64_t> mappings_;
  std::map<std::pair<std::int64_t, std::int64_t>, std::uint64_t> functions_;
  std::map<std::tuple<std::uint64_t, std::uint64_t, std::uint64_t, int>, std::uint64_t> locations_;
};

}  // namespace

std::string profile_pprof(const Profile& profile, std::string_view kind) {
  return gzip(PprofWriter(profile, choose_evidence(profile, kind)).bytes());
}

}  // namespace memscout::output
