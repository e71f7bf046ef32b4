#include <poll.h>
#include <sys/signalfd.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <nlohmann/json.hpp>
#include <random>

#include "agent/base/parsing.h"
#include "agent/base/text.h"
#include "agent/cli/explain_output.h"
#include "agent/cli/plugin/plugin.h"
#include "agent/cli/plugin/pod_search.h"
#include "agent/cli/plugin/profile_job.h"
#include "agent/cli/profile_handover.h"
#include "agent/cli/user_output.h"
#include "agent/http/agent_client.h"
#include "agent/output/json/answers.h"

namespace memscout::cli {
namespace {

constexpr int kMillisecondsBetweenLooks = 1000;

/// While this lasts, what would end the program makes a descriptor readable, and then ends it when this is over.
class PostponedEnding {
 public:
  PostponedEnding() {
    sigset_t endings;
    ::sigemptyset(&endings);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) ::sigaddset(&endings, signal);
    ::pthread_sigmask(SIG_BLOCK, &endings, &before_);
    signals_ = Descriptor(::signalfd(-1, &endings, SFD_CLOEXEC));
  }
  PostponedEnding(const PostponedEnding&) = delete;
  PostponedEnding& operator=(const PostponedEnding&) = delete;
  ~PostponedEnding() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

  [[nodiscard]] int descriptor() const { return signals_.get(); }

 private:
  sigset_t before_{};
  Descriptor signals_;
};

/// The kubelet would go on trying until the Job's time is up.
std::string why_it_cannot_start(const nlohmann::json& pod) {
  const auto reason = text_at(pod, "/status/containerStatuses/0/state/waiting/reason");
  if (reason.empty() || reason == "ContainerCreating" || reason == "PodInitializing") return "";
  return fmt::format("{} {}", reason, text_at(pod, "/status/containerStatuses/0/state/waiting/message"));
}

/// The node refused or evicted it, or its program was killed.
std::string how_it_failed(const nlohmann::json& pod) {
  if (auto message = text_at(pod, "/status/message"); !message.empty()) return message;
  const nlohmann::json::json_pointer ending("/status/containerStatuses/0/state/terminated");
  if (!pod.contains(ending)) return "it failed";
  return fmt::format("it ended with code {} ({})", pod[ending].value("exitCode", 0), text_at(pod[ending], "/reason"));
}

/// For a pod that has ended. The last error in its log says why it has no profile.
std::string why_no_profile(std::string_view log, const nlohmann::json& pod) {
  constexpr std::string_view kRemark = "memscout: ";
  std::string cause;
  while (!log.empty()) {
    const auto line = take_until(log, '\n');
    if (line.starts_with(kRemark) && !line.starts_with("memscout: note: ")) cause = line.substr(kRemark.size());
  }
  if (cause.find(kHandoverFlag) != std::string::npos)
    return "its image is older than the plugin; name a newer with --image";
  if (!cause.empty()) return cause;
  return text_at(pod, "/status/phase") == "Failed" ? how_it_failed(pod) : "it ended before the profile was fetched";
}

/// Nothing while the pod is still starting or at work.
Result<std::optional<Profile>> profile_from(const ClusterFlags& cluster, const nlohmann::json& pod) {
  if (const auto why = why_it_cannot_start(pod); !why.empty()) return fail("the debug pod cannot start: {}", why);
  const auto phase = text_at(pod, "/status/phase");
  const bool has_ended = phase == "Succeeded" || phase == "Failed";
  if (!has_ended && phase != "Running") return std::nullopt;
  const auto name = text_at(pod, "/metadata/name");
  const auto pod_namespace = text_at(pod, "/metadata/namespace");
  const auto log = cluster.kubectl.run({"logs", name, "--namespace=" + pod_namespace, "--container=memscout"});
  // One that the node refused has no log.
  if (has_ended) return fail("the debug pod gave no profile: {}", why_no_profile(log.value_or(""), pod));
  if (!log) return tl::unexpected(log.error());
  const auto port = handover_port(*log);
  if (!port) return std::nullopt;
  const auto body =
      cluster.kubectl.forward(pod_namespace, name, *port, cluster.timeout).and_then([&](const Tunnel& tunnel) {
        return ask_through(cluster, tunnel, kHandoverRoute);
      });
  auto answer = http::read_answer<output::ProfileAnswer>(body, "a profile");
  if (!answer) return fail("the debug pod's profile could not be fetched: {}", answer.error().message);
  return std::move(answer->profile);
}

Result<Profile> run_job(const ClusterFlags& cluster, const std::string& job, const AgentPod& agent,
                        const ProfileRequest& request) {
  const auto& kubectl = cluster.kubectl;
  const auto in_namespace = "--namespace=" + agent.pod_namespace;
  const auto created = kubectl.run({"create", "--filename=-", in_namespace}, profile_job(job, agent, request));
  if (!created) return tl::unexpected(created.error());
  const auto deadline = std::chrono::steady_clock::now() + job_lifetime(request);
  while (std::chrono::steady_clock::now() < deadline) {
    const auto pods = kubectl.get({"pods", in_namespace, "-l", "app.kubernetes.io/instance=" + job});
    if (!pods) return tl::unexpected(pods.error());
    for (const auto& pod : list_at(*pods, "/items")) {
      auto profile = profile_from(cluster, pod);
      if (!profile) return tl::unexpected(profile.error());
      if (*profile) return std::move(**profile);
    }
    pollfd stop{.fd = kubectl.stop, .events = POLLIN};
    if (::poll(&stop, 1, kMillisecondsBetweenLooks) > 0) return fail("interrupted");
  }
  return fail("the debug pod did not finish within {}; `kubectl get events {}` may say why",
              format_duration(job_lifetime(request)), in_namespace);
}

Result<Profile> profile_in_debug_pod(const ClusterFlags& cluster, const AgentPod& agent,
                                     const ProfileRequest& request) {
  // Named here, so that it can be removed even if the answer to its creation is lost.
  const auto job = fmt::format("memscout-profile-{:08x}", std::random_device()());
  print_note(fmt::format("profiling {} for {}, in the Job {}/{} on {}", request.target,
                         format_duration(request.duration), agent.pod_namespace, job, agent.node));
  const PostponedEnding ending;
  auto interruptible = cluster;
  interruptible.kubectl.stop = ending.descriptor();
  auto profile = run_job(interruptible, job, agent, request);
  const auto removed = cluster.kubectl.run({"delete", "job", job, "--namespace=" + agent.pod_namespace,
                                            "--ignore-not-found", "--wait=false", "--request-timeout=15s"});
  if (!removed) print_note("if the Job was made, the cluster removes it by itself once its time is up");
  return profile;
}

Result<void> profile_pod(const ClusterFlags& cluster, const PodFlags& pod, ProfileRequest request,
                         const ExplainOutput& output) {
  if (!pod.node.empty() && (pod.name.empty() || pod.name == kTheNode))
    return tl::unexpected(Error{"name a target on that node: the node itself has no profile", EINVAL});
  const auto found = find_pod(cluster, pod);
  if (!found) return tl::unexpected(found.error());
  request.target = found->name;
  const auto profile = profile_in_debug_pod(cluster, found->agent, request);
  if (!profile) return tl::unexpected(profile.error());
  const auto ask = [&](const Tunnel& tunnel) { return ask_through(cluster, tunnel, report_route(profile->target)); };
  return show_profile(output, *profile, found->tunnel.and_then(ask));
}

}  // namespace

Command add_profile_pod_command(CLI::App& app, const SharedClusterFlags& cluster) {
  auto* command = app.add_subcommand("profile", "Find what holds a pod's growth, from a short-lived pod on its node");
  command->footer("That pod has SYS_ADMIN and can read any process on the node. The agents are granted nothing.");
  const auto pod = std::make_shared<PodFlags>();
  const auto request = std::make_shared<ProfileRequest>();
  const auto output = std::make_shared<ExplainOutput>();
  add_pod_options(*command, *pod);
  add_duration_option(*command, "--duration", request->duration, "How long to watch");
  command->add_flag("--uprobes", request->uprobes, "Also probe malloc and free, which slows the target down");
  command->add_option("--image", request->image, "Another memscout image than the agent's")->type_name("IMAGE");
  add_explain_output_options(*command, *output);
  return {command, [=] { return exit_code_for(profile_pod(*cluster, *pod, *request, *output)); }};
}

}  // namespace memscout::cli
