#include "agent/profile/process/regions.h"

#include <algorithm>
#include <charconv>

#include "agent/base/files.h"

namespace memscout::profile {
namespace {

std::uint64_t region_hexadecimal(std::string_view word) {
  std::uint64_t number = 0;
  std::from_chars(word.begin(), word.end(), number, 16);
  return number;
}

}  // namespace

std::vector<Region> parse_regions(std::string_view maps) {
  std::vector<Region> regions;
  while (!maps.empty()) {
    auto line = take_until(maps, '\n');
    Region region;
    region.start = region_hexadecimal(take_until(line, '-'));
    region.end = region_hexadecimal(take_until(line, ' '));
    const auto access = take_until(line, ' ');
    region.offset = region_hexadecimal(take_until(line, ' '));
    region.device = take_until(line, ' ');
    region.inode = parse_number(take_until(line, ' ')).value_or(0);
    region.name = line.substr(std::min(line.find_first_not_of(' '), line.size()));
    if (access.size() != 4 || region.end <= region.start) continue;
    region.readable = access[0] == 'r';
    region.writable = access[1] == 'w';
    region.executable = access[2] == 'x';
    region.shared = access[3] == 's';
    // The file is read in pieces while the map changes, so a mapping that has grown can be listed again.
    while (!regions.empty() && regions.back().end > region.start) regions.pop_back();
    regions.push_back(std::move(region));
  }
  return regions;
}

}  // namespace memscout::profile
