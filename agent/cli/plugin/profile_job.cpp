#include "agent/cli/plugin/profile_job.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "agent/cli/profile_handover.h"

namespace memscout::cli {
namespace {

using Manifest = nlohmann::json;

constexpr Seconds kTimeToStartAndFinish = std::chrono::minutes(3);
constexpr int kSecondsToReadTheLog = 60;

/// Of the chart's volumes. It gets no token, no history, and not the kubelet's folder with its secrets.
constexpr std::array<std::string_view, 4> kVolumesToProfile{"config", "container-names", "pod-names", "cgroup"};

/// Before Kubernetes 1.30.
constexpr const char* kAppArmorAnnotation = "container.apparmor.security.beta.kubernetes.io/memscout";

Manifest fields_of(const Manifest& object, std::initializer_list<const char*> keys) {
  auto picked = Manifest::object();
  for (const auto* key : keys) {
    if (object.contains(key)) picked[key] = object[key];
  }
  return picked;
}

Manifest volumes_to_profile(const Manifest& volumes) {
  auto kept = Manifest::array();
  for (const auto& volume : volumes) {
    if (std::ranges::count(kVolumesToProfile, text_at(volume, "/name")) > 0) kept.push_back(volume);
  }
  return kept;
}

/// The kubelet expands $(NAME) in an argument, and reads $$ as $.
std::string as_literal_argument(std::string_view text) {
  std::string argument;
  for (const char letter : text) argument.append(letter == '$' ? 2 : 1, letter);
  return argument;
}

Manifest profiler_arguments(const Manifest& agent, const ProfileRequest& request) {
  Manifest arguments{"explain", fmt::format("--profile={:g}s", request.duration.count()), kHandoverFlag};
  if (request.uprobes) arguments.push_back("--uprobes");
  for (const std::string flag : list_at(agent, "/args")) {
    const bool says_where =
        flag.starts_with("--config.file=") || flag.starts_with("--path.") || flag.starts_with("--cgroup.");
    if (says_where && flag.find('=') != std::string::npos) arguments.push_back(flag);
  }
  arguments.push_back("--");
  arguments.push_back(as_literal_argument(request.target));
  return arguments;
}

Manifest profiler_container(const Manifest& agent, const ProfileRequest& request) {
  auto container = fields_of(agent, {"name", "image", "imagePullPolicy", "securityContext"});
  if (!request.image.empty()) container["image"] = request.image;
  container["args"] = profiler_arguments(agent, request);
  container["securityContext"]["capabilities"] = {
      {"drop", {"ALL"}},
      {"add", {"BPF", "PERFMON", "SYS_RESOURCE", "SYS_PTRACE", "DAC_READ_SEARCH", "SYS_NICE", "SYS_ADMIN"}}};
  container["volumeMounts"] = volumes_to_profile(list_at(agent, "/volumeMounts"));
  // It requests nothing, so that a full node admits it, and it is the first to go if memory runs short.
  container["resources"] = {{"requests", {{"cpu", "0"}, {"memory", "0"}}}, {"limits", {{"memory", "512Mi"}}}};
  return container;
}

Manifest profiler_pod(const Manifest& agent, const ProfileRequest& request) {
  auto spec = fields_of(agent.at("spec"), {"nodeName", "hostPID", "hostNetwork", "securityContext", "imagePullSecrets",
                                           "serviceAccountName", "tolerations"});
  spec.update({{"restartPolicy", "Never"},
               {"automountServiceAccountToken", false},
               {"enableServiceLinks", false},
               {"terminationGracePeriodSeconds", 1},
               {"volumes", volumes_to_profile(list_at(agent, "/spec/volumes"))}});
  for (const auto& container : list_at(agent, "/spec/containers")) {
    if (text_at(container, "/name") == "memscout") spec["containers"].push_back(profiler_container(container, request));
  }
  return spec;
}

}  // namespace

Seconds job_lifetime(const ProfileRequest& request) { return request.duration + kTimeToStartAndFinish; }

std::string profile_job(const std::string& name, const AgentPod& agent, const ProfileRequest& request) {
  // Not the agents' labels, or their DaemonSet would adopt it and Prometheus scrape it.
  const Manifest labels{{"app.kubernetes.io/name", "memscout-profile"}, {"app.kubernetes.io/instance", name}};
  const auto annotations =
      fields_of(agent.manifest->at("metadata").value("annotations", Manifest()), {kAppArmorAnnotation});
  const Manifest job{{"apiVersion", "batch/v1"},
                     {"kind", "Job"},
                     {"metadata", {{"name", name}, {"namespace", agent.pod_namespace}, {"labels", labels}}},
                     {"spec",
                      {{"backoffLimit", 0},
                       {"activeDeadlineSeconds", std::lround(job_lifetime(request).count())},
                       {"ttlSecondsAfterFinished", kSecondsToReadTheLog},
                       {"template",
                        {{"metadata", {{"labels", labels}, {"annotations", annotations}}},
                         {"spec", profiler_pod(*agent.manifest, request)}}}}}};
  return job.dump();
}

}  // namespace memscout::cli
