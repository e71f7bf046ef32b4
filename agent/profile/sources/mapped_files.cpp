// Where a target's large mapped files lie. Page cache is charged to its first reader, which may be a pod that is long
// gone, so the target's cgroup may know nothing of them. It is no evidence on growth.

#include <algorithm>
#include <utility>

#include "agent/base/text.h"
#include "agent/process/page_nodes.h"
#include "agent/profile/source.h"

namespace memscout::profile {
namespace {

constexpr Bytes kLeastFileMapping = 32 * kMiB;
constexpr std::size_t kMostFileMappingsAsked = 64;
constexpr std::size_t kMostFilesPlaced = 8;

/// Shared memory and huge pages have paths too, and are listed like files: they may be another cgroup's as well.
std::vector<Region> large_file_mappings(const ProcessHandle& process) {
  std::vector<Region> regions;
  const auto maps = process.open_maps();
  if (!maps) return regions;
  each_region(*maps, [&regions](Region region) {
    if (region.inode != 0 && region.readable && region.bytes() >= kLeastFileMapping &&
        regions.size() < kMostFileMappingsAsked)
      regions.push_back(std::move(region));
  });
  return regions;
}

std::vector<MappedFile> place_files(const std::vector<WatchedProcess*>& processes) {
  std::map<std::string, MappedFile> by_path;
  std::size_t asked = 0;
  for (auto* watched : processes) {
    const auto& process = watched->process().handle();
    for (const auto& region : large_file_mappings(process)) {
      auto& file = by_path.try_emplace(region.name, MappedFile{printable(region.name), process.pid()}).first->second;
      if (file.pid != process.pid() || ++asked > kMostFileMappingsAsked) continue;  // workers map the same pages
      for (const auto& [node, bytes] : resident_by_node(process, region).value_or(std::map<int, Bytes>()))
        file.nodes[node] += bytes;
    }
  }
  std::vector<MappedFile> files;
  for (auto& [path, file] : by_path) {
    if (file.resident() >= kLeastFileMapping / 2) files.push_back(std::move(file));
  }
  std::ranges::stable_sort(files, std::greater{}, &MappedFile::resident);
  files.resize(std::min(files.size(), kMostFilesPlaced));
  return files;
}

class MappedFileSource final : public EvidenceSource {
 public:
  explicit MappedFileSource(const Inquiry& inquiry) : files_(place_files(inquiry.processes.readable())) {}

  std::optional<StackSet> report(Draft& draft) override {
    draft.profile.mapped_files = files_;
    return std::nullopt;
  }

 private:
  std::vector<MappedFile> files_;
};

}  // namespace

SourceRow mapped_files_row() {
  return {.kind = {.name = "mapped_files"}, .start = [](const Inquiry& inquiry) -> std::unique_ptr<EvidenceSource> {
            return inquiry.suspect.wants_placement ? std::make_unique<MappedFileSource>(inquiry) : nullptr;
          }};
}

}  // namespace memscout::profile
