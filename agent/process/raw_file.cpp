#include "agent/process/raw_file.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

namespace memscout {

std::size_t read_at(const Descriptor& file, std::uint64_t offset, std::span<std::byte> into) {
  const auto count = ::pread(file.get(), into.data(), into.size(), static_cast<off_t>(offset));
  return count < 0 ? 0 : static_cast<std::size_t>(count);
}

RawFile::RawFile(Descriptor descriptor) : descriptor_(std::make_shared<const Descriptor>(std::move(descriptor))) {
  reader_ = [file = descriptor_](std::uint64_t offset, std::span<std::byte> into) {
    return read_at(*file, offset, into);
  };
  ::fstat(fd(), &status_);
}

std::string RawFile::read_name(std::uint64_t offset) const {
  constexpr std::size_t kLongestName = 1024;
  const auto text = read_some<char>(offset, kLongestName);
  return {text.begin(), std::ranges::find_if(text, [](char next) { return next == '\0' || next == '\n'; })};
}

void RawFile::each_line(const LineVisitor& visit, std::uint64_t from, std::uint64_t until) const {
  constexpr std::size_t kLongestLine = std::size_t{2} * PATH_MAX;
  std::array<char, 4 * kLongestLine> piece;
  std::string line;
  auto line_start = from;
  for (auto offset = from; offset < until;) {
    std::string_view rest(piece.data(), read_bytes(offset, piece.data(), std::min(piece.size(), until - offset)));
    if (rest.empty()) break;
    offset += rest.size();
    for (auto end = rest.find('\n');; end = rest.find('\n')) {
      line += rest.substr(0, std::min(end, kLongestLine - line.size()));
      if (end == std::string_view::npos) break;
      visit(line, line_start);
      line.clear();
      rest.remove_prefix(end + 1);
      line_start = offset - rest.size();
    }
  }
  if (!line.empty()) visit(line, line_start);
}

}  // namespace memscout
