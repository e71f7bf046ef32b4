#include "agent/host/node/numa_reader.h"

#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "agent/base/files.h"
#include "agent/host/kubelet/checkpoint.h"

namespace memscout::host {
namespace {

Result<std::uint64_t> read_sysfs_count(const std::filesystem::path& path) {
  const auto text = read_file(path);
  if (!text) return tl::unexpected(text.error());
  if (const auto number = parse_number(*text)) return *number;
  return fail("{}: not a number", path.string());
}

/// The kubelet's name for huge pages of a size.
std::string huge_page_resource(std::uint64_t size_kib) {
  constexpr std::array kUnits{"Ki", "Mi", "Gi", "Ti"};
  std::size_t unit = 0;
  for (; size_kib % 1024 == 0 && unit + 1 < kUnits.size(); ++unit) size_kib /= 1024;
  return fmt::format("hugepages-{}{}", size_kib, kUnits[unit]);
}

Result<void> read_node_memory(const std::filesystem::path& folder, NumaNode& node) {
  const auto text = read_file(folder / "meminfo");
  if (!text) return tl::unexpected(text.error());
  std::string rows;
  for (std::string_view rest = *text; !rest.empty();) {
    auto line = take_until(rest, '\n');
    take_until(line, ' ');  // "Node"
    take_until(line, ' ');  // its number
    rows.append(line).push_back('\n');
  }
  const KeyedNumbers bytes(rows);
  if (!bytes["MemTotal"] || !bytes["MemFree"]) return fail("{}: no MemTotal or MemFree", (folder / "meminfo").string());
  node.total = *bytes["MemTotal"];
  node.free = *bytes["MemFree"];
  for (const auto* row : {"Active(file)", "Inactive(file)", "SReclaimable"}) {
    node.reclaimable += bytes[row].value_or(0);
  }

  for (const auto& [size_kib, pool] : numbered_entries(folder / "hugepages", "hugepages-", "kB")) {
    const auto total = read_sysfs_count(pool / "nr_hugepages");
    const auto free = read_sysfs_count(pool / "free_hugepages");
    if (!total || !free) return tl::unexpected(total ? free.error() : total.error());
    node.huge_pages[huge_page_resource(size_kib)] = {*total * size_kib * kKiB, *free * size_kib * kKiB};
  }
  return {};
}

/// The file has one number for each online node, in order, whatever their ids.
std::map<int, int> read_node_distances(const std::filesystem::path& folder, const NumaNodes& nodes) {
  const auto text = read_file(folder / "distance").value_or("");
  std::vector<int> numbers;
  for (std::string_view rest = text; !rest.empty();) {
    if (const auto number = parse_number(take_until(rest, ' '))) numbers.push_back(static_cast<int>(*number));
  }
  std::map<int, int> distances;
  if (numbers.size() != nodes.size()) return distances;
  auto number = numbers.begin();
  for (const auto& [id, node] : nodes) distances[id] = *number++;
  return distances;
}

template <typename T>
CheckpointFile<T> to_checkpoint_file(const std::string& path, const Result<std::string>& text,
                                     Result<T> (*parse)(std::string_view)) {
  if (!text && text.error().code == ENOENT) return {path, CheckpointState::missing};
  if (!text) return {path, CheckpointState::unreadable, nullptr, text.error().message};
  auto content = parse(*text);
  if (content) return {path, CheckpointState::read, std::make_shared<const T>(std::move(*content))};
  return {path, CheckpointState::malformed, nullptr,
          fmt::format("{} is not a valid kubelet checkpoint: {}", path, content.error().message)};
}

}  // namespace

Result<NumaNodes> read_numa_nodes(const Roots& roots) {
  const auto folders = numbered_entries(roots.sysfs / "devices/system/node", "node", "");
  NumaNodes nodes;
  for (const auto& [id, folder] : folders) nodes[static_cast<int>(id)];

  double capacity = 0;
  for (auto& [id, node] : nodes) {
    const auto& folder = folders.at(id);
    if (const auto read = read_node_memory(folder, node); !read) return tl::unexpected(read.error());
    const auto list = read_file(folder / "cpulist");
    if (!list) return tl::unexpected(list.error());
    auto cpus = parse_id_list(*list);
    if (!cpus) return fail("{}: {}", (folder / "cpulist").string(), cpus.error().message);
    node.cpus = std::move(*cpus);
    node.distances = read_node_distances(folder, nodes);
    capacity += static_cast<double>(node.total);
  }

  // The kernel shares its reserve out by size. /proc/zoneinfo is exact, but grows with nodes times CPUs.
  const auto reserve =
      static_cast<double>(read_sysfs_count(roots.procfs / "sys/vm/min_free_kbytes").value_or(0) * kKiB);
  for (auto& [id, node] : nodes) {
    if (node.total > 0) node.kernel_reserve = static_cast<Bytes>(reserve * static_cast<double>(node.total) / capacity);
  }
  return nodes;
}

Result<void> read_named_checkpoint(const std::filesystem::path& path, NumaSample& sample) {
  const auto text = read_file(path);
  const bool of_cpus = text && text->find("defaultCpuSet") != std::string::npos;
  if (of_cpus) {
    sample.cpu_checkpoint = to_checkpoint_file(path, text, parse_cpu_checkpoint);
  } else {
    sample.memory_checkpoint = to_checkpoint_file(path, text, parse_memory_checkpoint);
  }
  const auto& error = of_cpus ? sample.cpu_checkpoint.error : sample.memory_checkpoint.error;
  if (!error.empty()) return fail("{}", error);
  return {};
}

template <typename T>
const CheckpointFile<T>& NumaReader::refresh(Watched<T>& watched, const char* name,
                                             Result<T> (*parse)(std::string_view)) const {
  const auto path = roots_.kubelet / name;
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) {
    const auto failure = fail_errno(path.string());
    watched = {to_checkpoint_file<T>(path, failure, parse)};
    if (::access(roots_.kubelet.c_str(), F_OK) != 0 && errno == ENOENT)
      watched.file.state = CheckpointState::not_visible;
    return watched.file;
  }
  const decltype(watched.stamp) stamp({status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec});
  if (stamp != watched.stamp || watched.file.state == CheckpointState::unreadable) {
    watched = {to_checkpoint_file(path, read_file(path), parse), stamp};
  }
  return watched.file;
}

NumaSample NumaReader::read() {
  NumaSample sample{.page_size = static_cast<Bytes>(::sysconf(_SC_PAGESIZE)),
                    .memory_checkpoint = refresh(memory_, "memory_manager_state", parse_memory_checkpoint),
                    .cpu_checkpoint = refresh(cpu_, "cpu_manager_state", parse_cpu_checkpoint)};
  if (auto nodes = read_numa_nodes(roots_)) {
    sample.nodes = std::move(*nodes);
  } else {
    sample.error = nodes.error().message;
  }
  if (sample.nodes.size() < 2) return sample;
  constexpr std::uint64_t kBalancesSockets = 1;  // NUMA_BALANCING_NORMAL; the other bit only promotes from a tier
  sample.balancing =
      (read_sysfs_count(roots_.procfs / "sys/kernel/numa_balancing").value_or(0) & kBalancesSockets) != 0;
  sample.zone_reclaim = read_sysfs_count(roots_.procfs / "sys/vm/zone_reclaim_mode").value_or(0) != 0;
  return sample;
}

}  // namespace memscout::host
