#pragma once

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <chrono>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>

#include "agent/http/listener.h"

namespace memscout::daemon {

/// An API server that the test works by hand: a request waits until the test takes it, and again for its answer.
class MockApiServer {
 public:
  struct Request {
    Descriptor connection;
    std::string head;
    nlohmann::json event;

    void answer(int status, const std::string& body = "{}") const {
      const auto text = fmt::format("HTTP/1.1 {} X\r\nContent-Length: {}\r\n\r\n{}", status, body.size(), body);
      ::send(connection.get(), text.data(), text.size(), MSG_NOSIGNAL);
    }
  };

  [[nodiscard]] const std::string& url() const { return listener_.url; }

  [[nodiscard]] bool is_called_within(std::chrono::milliseconds time) const {
    pollfd waiting{.fd = listener_.socket.get(), .events = POLLIN};
    return ::poll(&waiting, 1, static_cast<int>(time.count())) > 0;
  }

  [[nodiscard]] Request take() const {
    if (!is_called_within(std::chrono::minutes(1))) throw std::runtime_error("no request came");
    Descriptor connection(::accept(listener_.socket.get(), nullptr, nullptr));
    std::string text;
    while (true) {
      std::array<char, 4096> buffer{};
      const auto size = ::read(connection.get(), buffer.data(), buffer.size());
      if (size <= 0) throw std::runtime_error("the request broke off: " + text);
      text.append(buffer.data(), size);
      const auto end = text.find("\r\n\r\n");
      if (end != std::string::npos && nlohmann::json::accept(text.substr(end)))
        return {std::move(connection), text.substr(0, end + 2), nlohmann::json::parse(text.substr(end))};
    }
  }

 private:
  http::Listener listener_ = http::listen_on({"127.0.0.1", 0}).value();
};

}  // namespace memscout::daemon
