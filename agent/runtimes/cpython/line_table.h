#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace memscout::runtimes::cpython {

/// The line of the `unit`-th two bytes of a function's bytecode, from its co_linetable. The format is that of 3.11 and
/// later, in upstream's InternalDocs/code_objects.md. Nothing for an instruction that has no line.
std::optional<int> line_of_unit(std::span<const std::uint8_t> table, int first_line, std::uint64_t unit);

}  // namespace memscout::runtimes::cpython
