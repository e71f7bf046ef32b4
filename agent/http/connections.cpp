#include "agent/http/connections.h"

#include <event2/bufferevent.h>
#include <event2/http.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <set>
#include <utility>

#include "agent/base/descriptor_shares.h"
#include "memscout/units.h"

namespace memscout::http {
namespace {

/// Each can pin about 100 KiB in the kernel, which is charged to the agent.
constexpr std::size_t kMostConnections = 256;

/// Two plain scrapes of 3,000 targets, and more.
constexpr Bytes kMostUnsentBytes = 16 * kMiB;

/// A client gets this long to send its request, or to take more of its answer, even in a crowd.
constexpr std::chrono::milliseconds kLeastPatience{100};

int socket_of(evhttp_connection* connection) {
  return bufferevent_getfd(evhttp_connection_get_bufferevent(connection));
}

std::chrono::milliseconds time_since_data_went(evhttp_connection* connection) {
  tcp_info info{};
  socklen_t size = sizeof info;
  ::getsockopt(socket_of(connection), IPPROTO_TCP, TCP_INFO, &info, &size);
  return std::chrono::milliseconds(info.tcpi_last_data_sent);
}

/// With a reset, or the kernel would keep what is unsent.
void hang_up(evhttp_connection* connection) {
  const linger at_once{.l_onoff = 1, .l_linger = 0};
  ::setsockopt(socket_of(connection), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
  evhttp_connection_free(connection);
}

}  // namespace

Connections::Connections() : most_(std::min(kMostConnections, descriptors_for_clients())) {}

void Connections::arrive(bufferevent* buffers) {
  bufferevent_incref(buffers);
  arrivals_.push_back(buffers);
}

void Connections::admit_arrivals() {
  const auto forget = [](evhttp_connection* closed, void* self) {
    static_cast<Connections*>(self)->open_.erase(closed);
  };
  for (auto* buffers : std::exchange(arrivals_, {})) {
    // libevent 2.1 has no other way to a connection that has made no request: it is the argument of its callbacks.
    void* argument = nullptr;
    bufferevent_getcb(buffers, nullptr, nullptr, nullptr, &argument);
    if (auto* connection = static_cast<evhttp_connection*>(argument)) {
      open_.try_emplace(connection);
      evhttp_connection_set_closecb(connection, forget, this);
    }
    bufferevent_decref(buffers);
  }
}

void Connections::note_waiting(evhttp_connection* connection) {
  if (const auto client = open_.find(connection); client != open_.end()) client->second = {.waiting = true};
}

void Connections::note_answer(evhttp_connection* connection, const std::shared_ptr<const std::string>& body) {
  const auto client = open_.find(connection);
  if (client == open_.end()) return;
  client->second = {.body = body};
  limit_unsent_answers(connection);
}

std::vector<Connections::Quiet> Connections::liveliest_first() const {
  const auto now = Clock::now();
  std::vector<Quiet> clients;
  for (const auto& [connection, client] : open_) {
    if (client.waiting) continue;
    clients.emplace_back(std::min<Clock::duration>(now - client.answered, time_since_data_went(connection)),
                         connection);
  }
  std::ranges::sort(clients, {}, &Quiet::first);
  return clients;
}

void Connections::limit_unsent_answers(evhttp_connection* newest) {
  std::set<const std::string*> counted;
  Bytes bytes = 0;
  const auto fits = [&](const Client& client) {
    const auto body = client.body.lock();
    if (!body || counted.contains(body.get())) return true;
    if (!counted.empty() && bytes + body->size() > kMostUnsentBytes) return false;
    counted.insert(body.get());
    bytes += body->size();
    return true;
  };
  if (std::ranges::all_of(open_, [&](const auto& entry) { return fits(entry.second); })) return;
  counted.clear();
  bytes = 0;
  fits(open_.at(newest));
  for (const auto& [quiet, connection] : liveliest_first()) {
    if (!fits(open_.at(connection))) hang_up(connection);
  }
}

void Connections::make_room() {
  constexpr std::size_t kPartToFree = 4;  // of all places, so that a crowd gets through in few rounds
  if (!full()) return;
  auto clients = liveliest_first();
  for (auto left = most_ / kPartToFree + 1; left > 0 && !clients.empty(); --left, clients.pop_back()) {
    if (clients.back().first >= kLeastPatience) hang_up(clients.back().second);
  }
}

}  // namespace memscout::http
