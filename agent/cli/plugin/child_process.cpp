#include "agent/cli/plugin/child_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <system_error>

namespace memscout::cli {
namespace {

template <typename Number>
Number or_throw(Number result, const char* what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

/// A file and not a pipe, so that writing never waits for the reader.
Descriptor file_holding(const std::string& text) {
  Descriptor file(or_throw(::memfd_create("input", MFD_CLOEXEC), "memfd_create"));
  or_throw(::pwrite(file.get(), text.data(), text.size(), 0), "write");
  return file;
}

}  // namespace

ChildProcess::ChildProcess(std::vector<std::string> arguments, const Options& options) : stop_(options.stop) {
  std::vector<char*> argv(arguments.size() + 1);
  std::ranges::transform(arguments, argv.begin(), [](std::string& argument) { return argument.data(); });
  const auto input = options.input ? file_holding(*options.input) : Descriptor();
  std::array<int, 2> ends{};
  or_throw(::pipe2(ends.data(), O_CLOEXEC), "pipe");
  pipe_ = Descriptor(ends[0]);
  const Descriptor written_end(ends[1]);

  // Not posix_spawn, which cannot tie the child's life to ours: a forgotten tunnel would keep an agent's reports open.
  pid_ = or_throw(::fork(), "fork");
  if (pid_ != 0) return;
  ::prctl(PR_SET_PDEATHSIG, SIGTERM);
  const sigset_t none{};
  ::pthread_sigmask(SIG_SETMASK, &none, nullptr);
  if (input) ::dup2(input.get(), STDIN_FILENO);
  ::dup2(written_end.get(), STDOUT_FILENO);
  if (options.keep_errors) ::dup2(written_end.get(), STDERR_FILENO);
  ::execvp(argv.front(), argv.data());
  ::_exit(kNotFound);
}

ChildProcess::~ChildProcess() {
  if (pid_ < 0) return;
  ::kill(pid_, SIGKILL);
  ::waitpid(pid_, nullptr, 0);
}

Result<bool> ChildProcess::read_more(std::optional<std::chrono::steady_clock::time_point> deadline) {
  int wait_ms = -1;
  if (deadline) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(*deadline - std::chrono::steady_clock::now());
    wait_ms = std::max(static_cast<int>(left.count()), 0);
  }
  std::array<pollfd, 2> watched{{{.fd = stop_, .events = POLLIN}, {.fd = pipe_.get(), .events = POLLIN}}};
  const int ready = ::poll(watched.data(), watched.size(), wait_ms);
  if (ready < 0) return fail_errno("poll");
  if (ready == 0) return tl::unexpected(Error{"timed out", ETIMEDOUT});
  if (watched[0].revents != 0) return tl::unexpected(Error{"interrupted", EINTR});

  std::array<char, 16384> buffer{};
  const auto size = ::read(pipe_.get(), buffer.data(), buffer.size());
  if (size < 0) return fail_errno("read");
  output_.append(buffer.data(), size);
  return size > 0;
}

Result<int> ChildProcess::finish() {
  for (Result<bool> more = true; *more;) {
    more = read_more();
    if (!more) return tl::unexpected(more.error());
  }
  int status = 0;
  if (::waitpid(std::exchange(pid_, -1), &status, 0) < 0) return fail_errno("waitpid");
  constexpr int kEndedBySignal = 128;  // as a shell gives it
  return WIFEXITED(status) ? WEXITSTATUS(status) : kEndedBySignal + WTERMSIG(status);
}

}  // namespace memscout::cli
