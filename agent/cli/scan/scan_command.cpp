#include "agent/cli/scan/scan_command.h"

#include <unistd.h>

#include <algorithm>
#include <memory>
#include <thread>

#include "agent/cli/config_flags.h"
#include "agent/cli/parsed_flags.h"
#include "agent/cli/scan/connection_flags.h"
#include "agent/cli/scan/scan_output.h"
#include "agent/cli/user_output.h"
#include "agent/http/prometheus_client.h"

namespace memscout::cli {
namespace {

/// The detector judges nothing shorter, and looks back no further.
constexpr Seconds kShortestScan = std::chrono::minutes(10);
constexpr Seconds kLongestScan = std::chrono::days(60);

/// Four times the answer for a batch. A larger one is asked for in parts, which bounds a scan's memory.
constexpr Bytes kMostAnswerBytes = 32 * kMiB;

struct ScanFlags {
  std::string url;
  std::set<std::string> namespaces;
  std::set<std::string> clusters;
  std::optional<Seconds> since = std::chrono::days(3);
  std::optional<Seconds> timeout = std::chrono::minutes(1);
  std::optional<State> fail_on;
  OutputFormat format = OutputFormat::text;
  std::string html_file;
  bool all = false;
  ConfigLoader load_config;
  RequestLoader load_request;
};

/// One line that changes on a terminal, and a line for each tenth elsewhere.
ScanProgress progress_on_stderr() {
  return [shown_tenth = std::optional<std::size_t>()](std::size_t done, std::size_t pods) mutable {
    const auto text = fmt::format("memscout: scanned {} of {} pods", done, pods);
    if (::isatty(STDERR_FILENO) == 1) {
      fmt::print(stderr, "\x1b[K{}\r", done < pods ? text : "");
    } else if (std::exchange(shown_tenth, 10 * done / pods) != 10 * done / pods) {
      fmt::print(stderr, "{}\n", text);
    }
  };
}

Result<http::PrometheusClient> connect_to_prometheus(const ScanFlags& flags) {
  auto request = flags.load_request();
  if (!request) return tl::unexpected(request.error());
  request->url = flags.url;
  request->timeout = *flags.timeout;
  request->most_bytes = kMostAnswerBytes;
  request->compressed = true;
  auto client = http::PrometheusClient::open(std::move(*request), [](Seconds wait, const std::string& why) {
    print_note(fmt::format("{}; asking again in {:g} s", why, wait.count()));
    std::this_thread::sleep_for(wait);
  });
  if (!client) return fail("--prometheus: {}", client.error().message);
  if (client->url_has_password()) print_note("other users may see a password in a URL; use --basic-auth-file");
  return client;
}

Result<void> write_scan(const ClusterScan& scan, const ScanFlags& flags, std::string_view server) {
  Result<void> written;
  if (flags.html_file != "-") {
    written = write_result(
        "-", flags.format == OutputFormat::json ? scan_json(scan) : scan_text(scan, flags.all, paragraph_columns()));
  }
  return written && !flags.html_file.empty() ? write_result(flags.html_file, scan_page(scan, server)) : written;
}

ExitCode run_scan(const ScanFlags& flags) {
  const auto config = flags.load_config();
  if (!config) return report_error(config.error(), ExitCode::bad_input);
  auto client = connect_to_prometheus(flags);
  if (!client) return report_error(client.error(), ExitCode::bad_input);

  const long now = std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
  const series::Scope scope{now - static_cast<long>(flags.since->count()), now, flags.namespaces, flags.clusters};
  const auto ask = [&client](std::string_view route, const auto& parameters) { return client->ask(route, parameters); };
  fmt::print(stderr, "memscout: listing the pods in {}\n", printable(client->address()));
  const auto scan = scan_cluster(ask, scope, config->leaks, progress_on_stderr());
  if (!scan) return report_error({fmt::format("{}: {}", client->address(), scan.error().message)}, ExitCode::failed);

  std::ranges::for_each(scan->notes, print_note);
  for (const auto& warning : scan->warnings) print_note("the answer is partial: " + warning);
  if (const auto written = write_scan(*scan, flags, client->address()); !written) {
    return report_error(written.error(), ExitCode::failed);
  }
  const auto fails = [&flags](const ScannedWorkload& workload) {
    return workload.running && workload.outcome.verdict.state >= *flags.fail_on;
  };
  if (flags.fail_on && std::ranges::any_of(scan->workloads, fails)) return ExitCode::fail_on_matched;
  // A check must not pass on what it could not see.
  const bool incomplete = scan->unread_pods > 0 || (flags.fail_on && !scan->warnings.empty());
  return incomplete ? ExitCode::failed : ExitCode::done;
}

}  // namespace

Command add_scan_command(CLI::App& app) {
  auto flags = std::make_shared<ScanFlags>();
  auto& command =
      *app.add_subcommand("scan", "Rank a cluster's workloads from its Prometheus; needs no agent and no root");
  command.add_option("--prometheus", flags->url, "The server, with any path prefix, such as http://localhost:9090")
      ->type_name("URL")
      ->required();
  command.add_option("-n,--namespace", flags->namespaces, "Only these namespaces; may be repeated")
      ->type_name("NAME")
      ->delimiter(',');
  command.add_option("--cluster", flags->clusters, "Only these values of the cluster label; may be repeated")
      ->type_name("NAME")
      ->delimiter(',');
  const auto scan_length = [](const std::string& text) {
    const auto duration = positive_duration(text);
    return duration >= kShortestScan && duration <= kLongestScan ? duration : std::nullopt;
  };
  add_parsed_flag(command, "--since", flags->since, scan_length, "a duration from 10m to 60d",
                  "How far to look back (default 3d)")
      ->type_name("DURATION");
  add_fail_on_flag(command, flags->fail_on);
  command.add_option("--html", flags->html_file, "Also write a report with charts")->type_name("FILE");
  command.add_flag("--all", flags->all, "List the healthy workloads too");
  add_output_option(command, flags->format);
  flags->load_config = add_config_options(command, kSeriesSettings);
  flags->load_request = add_connection_options(command);
  add_parsed_flag(command, "--timeout", flags->timeout, positive_duration, "a duration such as 30s or 5m",
                  "How long one request may take (default 1m)")
      ->type_name("DURATION");
  return {&command, [flags] { return run_scan(*flags); }};
}

}  // namespace memscout::cli
