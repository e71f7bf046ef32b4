#pragma once

// The layout that bpf/exits.bpf.c and the agent share. This is both C and C++.

#include "memscout/bpf_shared.h"

struct exit_event {
  __u64 cgroup;
  __u64 parent_cgroup;  ///< Some runtimes keep a container's processes one level down.
  __u64 started_ns;     ///< On the monotonic clock, like the next.
  __u64 ended_ns;
  __s64 status;  ///< As wait() gives it.
  __u32 pid;
  __u32 is_child;  ///< Its parent is in the same cgroup.
};

static_assert(sizeof(struct exit_event) == 48, "shared layout");
