#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <string>
#include <vector>

struct bufferevent;
struct evhttp_connection;

namespace memscout::http {

/// The server's open connections. It bounds their number and the answers that are on their way to them, by hanging up
/// on those that have taken nothing for longest. For the server's thread.
class Connections {
 public:
  Connections();
  Connections(const Connections&) = delete;
  Connections& operator=(const Connections&) = delete;

  [[nodiscard]] std::size_t most() const { return most_; }
  [[nodiscard]] bool full() const { return arrivals_.size() + open_.size() >= most_; }

  /// libevent shows a new client's buffers before it has made its connection. Call `admit_arrivals` once it has.
  void arrive(bufferevent* buffers);
  void admit_arrivals();

  /// It is not hung up on while its answer is being made.
  void note_waiting(evhttp_connection* connection);
  void note_answer(evhttp_connection* connection, const std::shared_ptr<const std::string>& body);

  /// Frees some places, if any client has been quiet for long enough.
  void make_room();

 private:
  using Clock = std::chrono::steady_clock;

  struct Client {
    bool waiting = false;
    Clock::time_point answered = Clock::now();
    std::weak_ptr<const std::string> body;  ///< Of its last answer, for as long as anyone is being sent it.
  };
  using Quiet = std::pair<Clock::duration, evhttp_connection*>;

  /// Those that are not waiting, with how long each has taken nothing, the shortest first.
  [[nodiscard]] std::vector<Quiet> liveliest_first() const;
  void limit_unsent_answers(evhttp_connection* newest);

  std::size_t most_;
  std::vector<bufferevent*> arrivals_;
  std::map<evhttp_connection*, Client> open_;
};

}  // namespace memscout::http
