#include "agent/probes/pile_names.h"

#include <netinet/in.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <string>

#include "agent/base/files.h"
#include "agent/base/text.h"
#include "agent/probes/iterator.h"

namespace memscout::probes {
namespace {

std::string socket_type(const pile_key& key) {
  switch (key.family) {
    case AF_UNSPEC:
      return "";
    case AF_UNIX:
      return "Unix";
    case AF_NETLINK:
      return "netlink";
    case AF_PACKET:
      return "packet";
    case AF_INET:
      break;
    default:
      return fmt::format("family {}", key.family);
  }
  if (key.protocol == IPPROTO_TCP) return "TCP";
  return key.protocol == IPPROTO_UDP ? "UDP" : fmt::format("IP protocol {}", key.protocol);
}

PileName socket_pile(const pile_key& key) {
  // By the kernel's numbers, as netstat spells them.
  constexpr std::array kTcpStates{"",          "ESTABLISHED", "SYN_SENT",   "SYN_RECV", "FIN_WAIT1", "FIN_WAIT2",
                                  "TIME_WAIT", "CLOSE",       "CLOSE_WAIT", "LAST_ACK", "LISTEN",    "CLOSING"};
  PileName name{.kind = PileKind::socket, .type = socket_type(key)};
  if (key.state < kTcpStates.size()) name.state = kTcpStates[key.state];
  if (key.port != 0) (key.accepted != 0 ? name.local_port : name.remote_port) = key.port;
  return name;
}

PileName special_pile(std::string_view name) {
  if (name.starts_with("memfd:")) {
    take_until(name, ':');
    return {.kind = PileKind::special, .type = "memfd", .path = printable(name)};
  }
  if (name.starts_with("SYSV")) name = "System V segment";
  if (name == "dev/zero") name = "shared memory";
  if (name == "[eventpoll]") name = "epoll";
  if (name == "pidfs") name = "pidfd";
  if (name.starts_with('[') && name.ends_with(']')) name = name.substr(1, name.size() - 2);
  return {.kind = PileKind::special, .type = printable(name)};
}

std::string path_of_pile(const pile_key& key, const pile_count& pile) {
  if (key.dentry == 0) return "";
  std::string path;
  std::string_view names(pile.names, std::min<std::size_t>(pile.names_bytes, sizeof pile.names));
  while (!names.empty()) {
    const auto step = take_until(names, '\0');
    if (step != "/") path.insert(0, "/" + printable(step));
  }
  if (pile.whole == 0) path.insert(0, "...");
  for (int level = 0; level < key.level; ++level) path += "/*";
  return path.empty() ? "/" : path;
}

std::string access_of(unsigned bits) {
  return {(bits & PROT_READ) != 0 ? 'r' : '-', (bits & PROT_WRITE) != 0 ? 'w' : '-',
          (bits & PROT_EXEC) != 0 ? 'x' : '-'};
}

}  // namespace

PileName name_of_pile(const pile_key& key, const pile_count& pile) {
  switch (key.kind) {
    case PILE_SOCKET:
      return socket_pile(key);
    case PILE_PIPE:
      return {.kind = PileKind::pipe};
    case PILE_SPECIAL:
      return special_pile(text_in(key.name));
    case PILE_ANONYMOUS:
      return {.kind = PileKind::anonymous, .type = access_of(key.state)};
    case PILE_DELETED_FILE:
      return {.kind = PileKind::deleted_file, .path = path_of_pile(key, pile)};
    default:
      return {.kind = PileKind::file, .path = path_of_pile(key, pile)};
  }
}

}  // namespace memscout::probes
