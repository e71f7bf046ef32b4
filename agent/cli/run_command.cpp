#include "agent/cli/run_command.h"

#include <malloc.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <future>

#include "agent/cli/config_flags.h"
#include "agent/daemon/agent.h"
#include "agent/daemon/event_log.h"
#include "agent/daemon/kubernetes/event_outbox.h"
#include "agent/http/server.h"

namespace memscout::cli {
namespace {

constexpr std::chrono::milliseconds kLongestShutdown{1500};
constexpr std::chrono::milliseconds kLongestWaitForLog{250};

/// Each target keeps its folder open, as far as the limit allows.
void raise_descriptor_limit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

ExitCode run_agent(const daemon::Config& config) {
  // Blocked before any thread starts, so that only the wait below takes them.
  sigset_t endings;
  ::sigemptyset(&endings);
  for (const int signal : {SIGTERM, SIGINT, SIGHUP}) ::sigaddset(&endings, signal);
  ::pthread_sigmask(SIG_BLOCK, &endings, nullptr);
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));  // a client may leave before its answer
  raise_descriptor_limit();
  // malloc_trim gives back the end of the first arena only.
  ::mallopt(M_ARENA_MAX, 1);  // NOLINT(concurrency-mt-unsafe): there is one thread so far

  auto catalogue = host::Catalogue::open(config.roots, config.subtree);
  if (!catalogue) return report_error(catalogue.error(), ExitCode::bad_input);
  std::vector<EventSink> sinks{daemon::log_as_sink};
  if (config.kubernetes.events) {
    const auto sink = daemon::kubernetes_sink(config.kubernetes, daemon::host_name(), daemon::log_as_sink);
    if (!sink) return report_error(sink.error(), ExitCode::bad_input);
    sinks.push_back(*sink);
  }
  auto listener = http::listen_on(config.listen_address);
  if (!listener) return report_error(listener.error(), ExitCode::failed);
  auto state_file = history::StateFile::open(config.state_dir);
  if (!state_file && state_file.error().code == EWOULDBLOCK) return report_error(state_file.error(), ExitCode::failed);

  daemon::log_event(
      daemon::Severity::info, "started",
      {{"version", MEMSCOUT_VERSION}, {"url", listener->url}, {"cgroup", catalogue->hierarchy().v1 ? "v1" : "v2"}});
  daemon::Agent agent(config, std::move(state_file), std::move(sinks));
  const auto answer = [&agent](const http::HttpRequest& request) {
    return agent.routes().answer(request, std::chrono::steady_clock::now());
  };
  const auto tell_problem = [](const std::string& cause, bool raised) {
    daemon::log_as_sink(ProblemChanged{"web", cause, raised});
  };
  const http::HttpServer server(std::move(listener->socket), answer, {http::Routes::lane_of, tell_problem});
  const Descriptor stop(::eventfd(0, EFD_CLOEXEC));
  std::promise<void> finished;
  const std::jthread loop([&] {
    agent.run(std::move(*catalogue), stop.get());
    finished.set_value();
  });

  int signal = 0;
  ::sigwait(&endings, &signal);
  ::eventfd_write(stop.get(), 1);
  if (finished.get_future().wait_for(kLongestShutdown) == std::future_status::timeout) {
    // The state file is replaced atomically, and the kernel detaches every program of a process that ends.
    daemon::log_event(daemon::Severity::warning, "stopped",
                      {{"cause", "the pass under way did not end in time; history is as last saved"}});
    daemon::flush_log(kLongestWaitForLog);
    std::_Exit(static_cast<int>(ExitCode::done));
  }
  daemon::log_event(daemon::Severity::info, "stopped");
  daemon::flush_log(kLongestWaitForLog);
  return ExitCode::done;
}

}  // namespace

Command add_run_command(CLI::App& app) {
  auto* command = app.add_subcommand("run", "Run the agent");
  return {command, [load = add_config_options(*command)] {
            auto config = load();
            if (config) config->source.load_again = load;
            return config ? run_agent(*config) : report_error(config.error(), ExitCode::bad_input);
          }};
}

}  // namespace memscout::cli
