// census PID [TIMES [SECONDS]]: prints what each heap reader finds in a process, with what that cost.

#include <fmt/core.h>

#include <cstdio>
#include <span>
#include <thread>

#include "agent/base/files.h"
#include "agent/process/live_memory.h"
#include "agent/runtimes/core/reader.h"
#include "agent/runtimes/runtimes.h"

namespace {

using namespace memscout;
using namespace memscout::runtimes;

void print(const Census& census) {
  constexpr std::size_t kMostTypes = 25;
  for (const auto& [name, value] : {std::pair{"used", census.used_bytes},
                                    {"kept_free", census.kept_free_bytes},
                                    {"limit", census.limit_bytes},
                                    {"unproven", census.unproven_bytes}}) {
    if (value) fmt::print("{}\t{}\n", name, *value);
  }
  for (const auto& type : std::span(census.types).first(std::min(census.types.size(), kMostTypes))) {
    fmt::print("type\t{:.0f}\t+-{:.0f}\t{:.0f}\t{}\n", type.bytes, type.error_bytes, type.count, type.name);
  }
  for (const auto& holder : census.holders) {
    fmt::print("holder\t{}\t{}\t{}\t{}\t{:.0f}", holder.entries, holder.root, holder.path, holder.type, holder.bytes);
    for (const auto& type : holder.contents) fmt::print("\t{}", type.name);
    fmt::print("\n");
    if (!holder.entry.empty()) fmt::print("entry\t{}\t{}\n", holder.path, holder.entry);
  }
  for (const auto& note : census.notes) fmt::print("note\t{}\n", note);
}

/// False if the process has no such heap, or it could not be read.
bool take_and_print(const Runtime& row, std::unique_ptr<HeapReader>& reader, Memory& memory) {
  if (row.open_reader == nullptr) return false;
  const auto cpu_before = thread_cpu_time();
  auto ready = memory.begin();
  if (ready && !reader) ready = row.open_reader(memory).map([&](auto opened) { reader = std::move(opened); });
  if (ready && !reader) return false;
  const auto census = ready.and_then([&] { return reader->take_census(memory); });
  fmt::print("heap\t{}\t{:.1f} ms\t{} KiB read{}\n", row.name, Seconds(thread_cpu_time() - cpu_before).count() * 1e3,
             memory.bytes_read() / kKiB, memory.spent() ? "\tbudget spent" : "");
  if (census) {
    print(*census);
  } else {
    fmt::print("error\t{}\n", census.error().message);
  }
  return census.has_value();
}

}  // namespace

int main(int argc, char** argv) {
  const auto argument = [&](int index) { return index < argc ? parse_number(argv[index]) : 1; };
  if (argc < 2 || !argument(1) || !argument(2) || !argument(3)) {
    fmt::print(stderr, "usage: census PID [TIMES [SECONDS]]\n");
    return 2;
  }
  const auto memory = ProcessHandle::open("/proc", static_cast<int>(*argument(1))).map(live_memory);
  if (!memory) {
    fmt::print(stderr, "{}\n", memory.error().message);
    return 1;
  }
  std::vector<std::unique_ptr<HeapReader>> readers(all_runtimes().size());
  bool any = false;
  for (std::uint64_t round = 0; round < argument(2); ++round) {
    if (round > 0) std::this_thread::sleep_for(std::chrono::seconds(argument(3).value_or(1)));
    for (std::size_t index = 0; index < readers.size(); ++index) {
      any = take_and_print(all_runtimes()[index], readers[index], **memory) || any;
    }
    std::ignore = std::fflush(stdout);
  }
  return any ? 0 : 1;
}
