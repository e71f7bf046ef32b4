#pragma once

// The debug pod. It is a Job's, because only a Job is removed by the cluster itself when nobody is left to ask.

#include <string>

#include "agent/cli/plugin/agents.h"

namespace memscout::cli {

struct ProfileRequest {
  std::string target;
  Seconds duration{30};
  bool uprobes = false;
  std::string image;  ///< Empty for the agent's.
};

/// From the Job's creation until the cluster ends it: the duration, and time to pull an image and resolve symbols.
Seconds job_lifetime(const ProfileRequest& request);

/// The manifest of a Job beside `agent`, whose pod has the label app.kubernetes.io/instance=`name` and prints a profile
/// as JSON. It has the agent's image, confinement and view of the node, and the capabilities of every kind of profile.
std::string profile_job(const std::string& name, const AgentPod& agent, const ProfileRequest& request);

}  // namespace memscout::cli
