#include "agent/series/table/memory_columns.h"

#include <algorithm>

#include "agent/series/formats.h"
#include "agent/series/table/headings.h"

namespace memscout::series {
namespace {

using Columns = std::vector<std::size_t>;

/// What speaks for a column being memory in use, from nothing to the most.
enum class MemoryLikeness {
  none,
  possible,  ///< Its heading says nothing.
  sized,     ///< Nor does this one's, but it has a unit of bytes.
  by_heading,
};

MemoryLikeness memory_likeness(const TableSample& sample, std::size_t column) {
  const Heading heading(sample.headings[column]);
  const auto numbers = sample.numbers_in(column);
  const auto in_other_unit = [](const Number& number) {
    return !number.unit.empty() && !file_bytes_per_unit(number.unit);
  };
  const bool row_numbers = sample.header_width > 0 && column == 0 && sample.headings[column].empty();
  const bool other_cells = numbers.empty() ? heading.is_remark() : std::ranges::all_of(numbers, in_other_unit);
  if (other_cells || row_numbers || sample.units[column] == "%") return MemoryLikeness::none;

  const auto measure = heading.measure();
  if (measure == Measure::memory_in_use) return MemoryLikeness::by_heading;
  if (measure != Measure::unknown) return MemoryLikeness::none;
  const bool sized = heading.bytes_per_unit() || Heading("(" + sample.units[column] + ")").bytes_per_unit() ||
                     std::ranges::any_of(numbers, [](const Number& number) { return !number.unit.empty(); });
  return sized ? MemoryLikeness::sized : MemoryLikeness::possible;
}

/// Several columns whose headings say nothing are one measure of several workloads if they look like bytes.
Result<void> take_as_workloads(const TableSample& sample, const Columns& columns, MemoryLikeness likeness,
                               std::vector<std::string>& notes) {
  const auto is_in_bytes = [&](std::size_t column) {
    const auto is_small = [](const Number& number) { return number.value > 0 && number.value < kLeastRawBytes; };
    return std::ranges::none_of(sample.numbers_in(column), is_small);
  };
  const bool stated = likeness == MemoryLikeness::sized || sample.from_grafana;
  if (sample.header_width == 0 || (!stated && !std::ranges::all_of(columns, is_in_bytes))) {
    return fail("nothing says which of {} is memory in use; name it with --column", sample.list(columns));
  }
  if (!stated) notes.push_back(fmt::format("took {} as memory (--column)", sample.list(columns)));
  return {};
}

}  // namespace

Result<Columns> find_memory_columns(const TableSample& sample, const std::vector<bool>& taken,
                                    std::vector<std::string>& notes) {
  Columns candidates;
  std::vector<MemoryLikeness> likeness(taken.size(), MemoryLikeness::none);
  auto best = MemoryLikeness::possible;
  for (std::size_t column = 0; column < taken.size(); ++column) {
    const auto kind = sample.kinds[column];
    const bool beyond_header = sample.header_width > 0 && column >= sample.header_width;
    if (taken[column] || beyond_header || (kind != CellKind::number && kind != CellKind::empty)) continue;
    candidates.push_back(column);
    likeness[column] = memory_likeness(sample, column);
    if (kind == CellKind::number) best = std::max(best, likeness[column]);
  }

  const bool headed_by_names = best < MemoryLikeness::by_heading && std::ranges::count(likeness, best) > 0;
  Columns chosen;
  Columns left_out;
  for (const auto column : candidates) {
    // A panel's series are of one kind, and a column that is empty so far may be a series that starts late.
    const bool as_the_others = sample.from_grafana || sample.kinds[column] == CellKind::empty;
    const bool named_cache = headed_by_names && sample.headings[column] == "cache";  // among "cart" and "db"
    if (likeness[column] >= (as_the_others ? MemoryLikeness::possible : best) || named_cache) {
      chosen.push_back(column);
    } else if (sample.kinds[column] == CellKind::number) {
      left_out.push_back(column);
    }
  }

  if (chosen.empty() && left_out.empty()) {
    return fail("no column of memory sizes among {}; name it with --column, or the separator with --separator",
                sample.list_all());
  }
  if (chosen.empty()) {
    return fail("none of {} is memory in use, such as RSS; export that, or name a column with --column",
                sample.list(left_out));
  }
  const auto is_filled = [&](std::size_t column) { return sample.kinds[column] == CellKind::number; };
  if (std::ranges::count_if(chosen, is_filled) > 1 && best < MemoryLikeness::by_heading) {
    if (auto alike = take_as_workloads(sample, chosen, best, notes); !alike) return tl::unexpected(alike.error());
  }
  if (!left_out.empty())
    notes.push_back(fmt::format("left out {} as not memory in use (--column)", sample.list(left_out)));
  return chosen;
}

}  // namespace memscout::series
