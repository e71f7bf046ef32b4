#pragma once

// The name that survives restarts and redeploys, worked out from a pod's name alone.

#include <string>
#include <string_view>

namespace memscout {

/// The `kind` of a target that is a whole pod inside gVisor or a virtual machine. Its processes are the sandbox's own.
inline constexpr std::string_view kSandboxKind = "k8s_sandbox";

/// A pod's name less what controllers generate: "cart" for "cart-7d9f6c5b84-x2k9p". Not for a static pod, whose name
/// ends in its node's and never changes.
std::string pod_base_name(std::string_view pod);

/// Whether one target can have replaced another of the same workload. Pods with different numbers cannot: `proxy-80`
/// and `proxy-443` are two programs, and a StatefulSet's pod or an indexed Job's comes back with its own number.
bool may_replace(std::string_view workload, std::string_view one, std::string_view other);

/// The kubelet gives a static pod a hash for a UID, where the API server gives a UUID.
bool is_static_pod_uid(std::string_view uid);

/// Today's name for the workload that an earlier release stored beside a target's name.
std::string current_workload(std::string_view target, std::string_view stored);

}  // namespace memscout
