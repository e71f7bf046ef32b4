#include "agent/output/words/pile_words.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "agent/base/text.h"
#include "agent/output/words/tellers.h"

namespace memscout::output {
namespace {

constexpr std::size_t kMostPilesTold = 3;

/// Less than this, or than a tenth of all the growth, may be a pile's usual coming and going.
constexpr std::int64_t kLeastToldCount = 5;
constexpr std::int64_t kLeastToldBytes = kMiB;

std::vector<Pile> piles_that_grew(const Piles& piles, Resource resource) {
  const auto least = std::max(resource->unit == Unit::bytes ? kLeastToldBytes : kLeastToldCount, piles.growth / 10);
  std::vector<Pile> grown;
  for (const auto& pile : piles.largest) {
    if (piles.growth > 0 && pile.growth >= least && grown.size() < kMostPilesTold) grown.push_back(pile);
  }
  return grown;
}

std::string socket_words(const PileName& name) {
  auto words = name.type.empty() ? "other sockets" : name.type + " sockets";
  if (!name.state.empty()) words += " in " + name.state;
  if (name.local_port) words += fmt::format(" on local port {}", *name.local_port);
  if (name.remote_port) words += fmt::format(" to remote port {}", *name.remote_port);
  return words;
}

std::string file_words(const char* adjective, const std::string& path) {
  if (path.empty()) return fmt::format("{}files in many folders", adjective);
  return fmt::format(fmt::runtime(path.find('*') == std::string::npos ? "the {}file {}" : "{}files at {}"), adjective,
                     path);
}

std::string special_words(const PileName& name) {
  if (name.type.empty()) return "other special files";
  if (name.type == "memfd") return "memfds named " + name.path;
  if (name.type == "inotify" || name.type == "epoll" || name.type == "io_uring") return name.type + " instances";
  return name.type.ends_with("fd") || name.type.ends_with("segment") ? name.type + "s" : name.type;
}

Paragraph largest_piles_words(const Piles& piles, const std::string& holder) {
  auto largest = piles.largest;
  std::ranges::stable_sort(largest, std::greater{}, &Pile::amount);
  std::vector<std::string> parts;
  for (const auto& pile : largest) {
    if (parts.size() == kMostPilesTold || pile.amount < piles.amount / 10) break;
    parts.push_back(fmt::format("{} ({})", pile_words(pile.name), pile.amount));
  }
  if (parts.empty()) return {};
  return say("The most common{} are {}.", holder, fmt::to_string(fmt::join(parts, "; ")));
}

Paragraph socket_advice(const PileName& name) {
  if (name.state == "CLOSE_WAIT" || (name.state == "CLOSE" && (name.local_port || name.remote_port))) {
    return "The other end has closed these connections, and the program never did: look for an error path that "
           "skips the close, or a response whose body is never closed.";
  }
  if (name.state != "ESTABLISHED") return "Look for sockets that are not closed when connecting or a request fails.";
  if (name.local_port)
    return "Its clients keep these connections open: find which, or give the server an idle timeout.";
  return "Look for a client or pool that is made for each request and never closed.";
}

}  // namespace

std::string pile_amount(Resource resource, double amount) {
  return resource->unit == Unit::bytes ? format_bytes(amount) : fmt::format("{:.0f}", amount);
}

std::string pile_words(const PileName& name) {
  switch (name.kind) {
    case PileKind::socket:
      return socket_words(name);
    case PileKind::pipe:
      return "pipes";
    case PileKind::special:
      return special_words(name);
    case PileKind::file:
      return file_words("", name.path);
    case PileKind::deleted_file:
      return file_words("deleted ", name.path);
    case PileKind::anonymous:
      return name.type == "---" ? "anonymous guard or reserved areas"
                                : fmt::format("anonymous memory with {} access", name.type);
    case PileKind::mount:
      return fmt::format("{} mounts at {}", name.type, name.path);
    case PileKind::cgroup:
      return "cgroups that were removed under " + name.path;
    case PileKind::slab:
      return name.type.empty() ? "slab memory outside the known caches" : "the slab cache " + name.type;
    case PileKind::per_cpu:
      return "per-CPU memory";
    case PileKind::vmalloc:
      break;
  }
  return "vmalloc memory";
}

Paragraph piles_paragraph(const ByResource<Piles>& all, Resource resource) {
  if (!all.contains(resource)) return {};
  const auto& piles = all.at(resource);
  const auto holder = piles.pid ? fmt::format(" in process {} ({})", *piles.pid, piles.command) : "";
  std::vector<std::string> parts;
  for (const auto& pile : piles_that_grew(piles, resource)) {
    parts.push_back(fmt::format("{} (+{}, now {})", pile_words(pile.name),
                                pile_amount(resource, static_cast<double>(pile.growth)),
                                pile_amount(resource, static_cast<double>(pile.amount))));
  }
  if (!parts.empty()) {
    return say("What piled up{} over {}: {}.", holder, format_duration(piles.duration),
               fmt::to_string(fmt::join(parts, "; ")));
  }
  // The kernel's largest caches are large on any node, so only growth singles one out.
  return resource->unit == Unit::bytes ? "No part of it stands out yet." : largest_piles_words(piles, holder);
}

Paragraph piles_advice(const ByResource<Piles>& all, Resource resource) {
  const auto grown = all.contains(resource) ? piles_that_grew(all.at(resource), resource) : std::vector<Pile>();
  if (grown.empty() || resource != Resource::descriptors) return {};
  const auto& name = grown.front().name;
  if (name.kind == PileKind::socket) return socket_advice(name);
  if (name.kind == PileKind::pipe) return "Pipes are usually left by child processes whose streams are never closed.";
  if (name.kind == PileKind::deleted_file) return "Deleted files also keep their disk space until they are closed.";
  if (name.type == "inotify") return "Look for a file watcher that is made anew at each reload.";
  if (name.kind == PileKind::special) return "Look for an event loop, timer or client that is made and never closed.";
  return {};
}

void tell_piles(const Subject& subject, Explanation& explanation) {
  const auto& target = subject.target;
  for (const auto& [resource, verdict] : verdicts_worst_first(target.verdicts)) {
    if (verdict->state < State::suspect) continue;
    const auto words = piles_paragraph(target.piles, resource);
    explanation.add(Topic::piles, verdict->explained_by ? Paragraph::detail(words) : words);
  }
  for (const auto& [resource, piles] : target.piles) {
    const auto words = is_suspected(target.verdicts, resource) ? Paragraph() : piles_paragraph(target.piles, resource);
    if (!words.empty())
      explanation.add(Topic::piles, say("Its {} were growing when it last ended.", resource->many) + words);
  }
}

}  // namespace memscout::output
