#pragma once

#include <bpf/libbpf.h>

#include <cstring>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "agent/probes/program.h"
#include "memscout/result.h"

namespace memscout::probes {

/// Fails where an iterator would leave tasks out.
Result<void> sees_all_tasks(const LoadContext& context);

/// Runs an attached iterator to its end, and returns what it wrote.
Result<std::string> run_iterator(const bpf_link* link);

/// The same for an iterator that writes whole records.
template <typename Record>
Result<std::vector<Record>> read_records(const bpf_link* link) {
  return run_iterator(link).map([](const std::string& bytes) {
    std::vector<Record> records(bytes.size() / sizeof(Record));
    if (!records.empty()) std::memcpy(records.data(), bytes.data(), records.size() * sizeof(Record));
    return records;
  });
}

/// The major and the minor number in the kernel's own dev_t.
inline std::pair<unsigned, unsigned> split_device_number(std::uint64_t number) {
  constexpr unsigned kMinorBits = 20;
  return {static_cast<unsigned>(number >> kMinorBits), static_cast<unsigned>(number % (1U << kMinorBits))};
}

/// The text in a field of fixed size, up to its first NUL.
template <std::size_t kSize>
std::string_view text_in(const char (&field)[kSize]) {
  return {field, ::strnlen(field, kSize)};
}

}  // namespace memscout::probes
