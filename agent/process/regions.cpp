#include "agent/process/regions.h"

#include <algorithm>
#include <charconv>

#include "agent/base/parsing.h"
#include "agent/process/raw_file.h"

namespace memscout {
namespace {

std::uint64_t region_hexadecimal(std::string_view word) {
  std::uint64_t number = 0;
  std::from_chars(word.begin(), word.end(), number, 16);
  return number;
}

}  // namespace

void each_region(const RawFile& maps, const std::function<void(Region)>& visit) {
  maps.each_line([&](std::string_view line, std::uint64_t /*offset*/) {
    Region region;
    region.start = region_hexadecimal(take_until(line, '-'));
    region.end = region_hexadecimal(take_until(line, ' '));
    const auto access = take_until(line, ' ');
    region.offset = region_hexadecimal(take_until(line, ' '));
    region.device = take_until(line, ' ');
    region.inode = parse_number(take_until(line, ' ')).value_or(0);
    region.name = line.substr(std::min(line.find_first_not_of(' '), line.size()));
    if (access.size() != 4 || region.end <= region.start) return;
    for (auto at = region.name.find(kNewlineInMap); at != std::string::npos; at = region.name.find(kNewlineInMap, at)) {
      region.name.replace(at, kNewlineInMap.size(), "\n");
    }
    region.readable = access[0] == 'r';
    region.writable = access[1] == 'w';
    region.executable = access[2] == 'x';
    region.shared = access[3] == 's';
    visit(std::move(region));
  });
}

}  // namespace memscout
