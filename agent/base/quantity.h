#pragma once
// How people write sizes and durations, in flags, configuration and exported files.

#include <optional>
#include <string>
#include <string_view>

#include "memscout/result.h"
#include "memscout/units.h"

namespace memscout {

std::string lower_case(std::string_view text);

/// "Mi" and "MiB" are 2^20 to everybody, and "MB" is 10^6. The rest depends on who wrote it.
enum class SizeUnits {
  kubernetes,  ///< "kB" is 1000, and "M" is 10^6.
  tools,       ///< As in /proc, ps and top: "kB" is 1024, and "M" is 2^20.
};

/// Bytes in one `unit`, in any case, short ("MiB") or in full ("mebibytes").
std::optional<double> bytes_per_unit(std::string_view unit, SizeUnits convention = SizeUnits::kubernetes);

/// Removes a leading number without sign or exponent from `text`, and the spaces around it.
std::optional<double> take_decimal(std::string_view& text);

/// "2Gi", "512MiB", "1.5 GB", "1024".
Result<Bytes> parse_bytes(std::string_view text);

/// "10s", "5m", "1h30m", "14d". A unit is required.
Result<Seconds> parse_duration(std::string_view text);

}  // namespace memscout
