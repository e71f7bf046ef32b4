#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <string>
#include <string_view>
#include <system_error>
#include <tl/expected.hpp>
#include <utility>

namespace memscout {

struct Error {
  std::string message;  ///< For the user: names the cause, and the path where there is one.
  int code = 0;         ///< errno, where a system call failed.

  /// The cgroup or process ended while it was being read, which is routine.
  [[nodiscard]] bool gone() const { return code == ENOENT || code == ENODEV || code == ESRCH; }

  /// A shortage or a wait that may be over soon. Such an error is never a reason to stop trying.
  [[nodiscard]] bool transient() const {
    return code == EMFILE || code == ENFILE || code == ENOMEM || code == ETIMEDOUT;
  }

  [[nodiscard]] bool denied() const { return code == EACCES || code == EPERM; }
};

template <typename T>
using Result = tl::expected<T, Error>;

template <typename... Args>
tl::unexpected<Error> fail(fmt::format_string<Args...> text, Args&&... args) {
  return tl::unexpected(Error{fmt::format(text, std::forward<Args>(args)...)});
}

/// "WHAT: reason" for a failed system call.
inline tl::unexpected<Error> fail_errno(std::string_view what, int code = errno) {
  return tl::unexpected(Error{fmt::format("{}: {}", what, std::generic_category().message(code)), code});
}

}  // namespace memscout
