#include "agent/http/listener.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <charconv>

#include "agent/base/owned.h"

namespace memscout::http {
namespace {

std::string host_and_port(const std::string& host, int port) {
  return fmt::format(fmt::runtime(host.find(':') == std::string::npos ? "{}:{}" : "[{}]:{}"), host, port);
}

/// Each client's socket inherits these. Left alone, the kernel holds megabytes for one that never reads.
void limit_kernel_buffers(const Descriptor& socket) {
  constexpr int kMostUnsent = 16 * 1024;
  constexpr int kSendBuffer = 128 * 1024;  // with what is on the wire; the kernel doubles it, like the next
  constexpr int kReceiveBuffer = 16 * 1024;
  constexpr int kLongestStallMs = 30'000;  // it holds after the agent has closed the socket, too
  ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NOTSENT_LOWAT, &kMostUnsent, sizeof(int));
  ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDBUF, &kSendBuffer, sizeof(int));
  ::setsockopt(socket.get(), SOL_SOCKET, SO_RCVBUF, &kReceiveBuffer, sizeof(int));
  ::setsockopt(socket.get(), IPPROTO_TCP, TCP_USER_TIMEOUT, &kLongestStallMs, sizeof(int));
}

Result<Listener> listen_on_host(const std::string& host, std::uint16_t port) {
  const auto what = "cannot listen on " + host_and_port(host, port);
  const addrinfo wanted{.ai_flags = AI_PASSIVE | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = ::getaddrinfo(host.c_str(), std::to_string(port).c_str(), &wanted, &found)) {
    return fail("{}: {}", what, ::gai_strerror(error));
  }
  const Owned<addrinfo, ::freeaddrinfo> address(found);
  Descriptor socket(::socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!socket) return fail_errno(what);
  const int yes = 1;
  const int no = 0;
  ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  if (address->ai_family == AF_INET6) ::setsockopt(socket.get(), IPPROTO_IPV6, IPV6_V6ONLY, &no, sizeof no);
  limit_kernel_buffers(socket);
  if (::bind(socket.get(), address->ai_addr, address->ai_addrlen) != 0 || ::listen(socket.get(), SOMAXCONN) != 0) {
    if (errno != EADDRINUSE) return fail_errno(what);
    const auto advice = ": the port is already in use; end what has it, or choose another with --web.listen-address";
    return tl::unexpected(Error{what + advice, EADDRINUSE});
  }
  sockaddr_in6 bound{};  // both families keep the port in the same place
  socklen_t size = sizeof bound;
  ::getsockname(socket.get(), reinterpret_cast<sockaddr*>(&bound), &size);
  return Listener{std::move(socket), "http://" + host_and_port(host, ntohs(bound.sin6_port))};
}

std::string_view without_brackets(std::string_view host) {
  return host.starts_with('[') && host.ends_with(']') ? host.substr(1, host.size() - 2) : host;
}

}  // namespace

Result<ListenAddress> parse_listen_address(std::string_view text) {
  const auto colon = text.rfind(':');
  const auto digits = text.substr(colon + 1);
  std::uint16_t port = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), port);
  if (colon == std::string_view::npos || error != std::errc{} || end != digits.data() + digits.size()) {
    return fail("'{}' is not an address and a port, such as 127.0.0.1:9477 or :9477", text);
  }
  return ListenAddress{std::string(without_brackets(text.substr(0, colon))), port};
}

Result<Listener> listen_on(const ListenAddress& address) {
  if (!address.host.empty()) return listen_on_host(address.host, address.port);
  auto both_families = listen_on_host("::", address.port);
  if (both_families || both_families.error().code == EADDRINUSE) return both_families;
  return listen_on_host("0.0.0.0", address.port);
}

bool is_loopback(const std::string& host) {
  const std::string bare(without_brackets(host));
  in_addr four{};
  if (::inet_pton(AF_INET, bare.c_str(), &four) == 1) return ntohl(four.s_addr) >> 24U == IN_LOOPBACKNET;
  in6_addr six{};
  if (::inet_pton(AF_INET6, bare.c_str(), &six) != 1) return bare == "localhost";
  return IN6_IS_ADDR_LOOPBACK(&six) || (IN6_IS_ADDR_V4MAPPED(&six) && six.s6_addr[12] == IN_LOOPBACKNET);
}

}  // namespace memscout::http
