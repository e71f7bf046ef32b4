// The stacks that open a profiled cgroup's descriptors.
//
// A descriptor's number is used again at once, so sampling by it would catch all of a busy program's passing
// descriptors or none. Each opening gets a random subject instead, and the sampled ones are remembered until closed.

#include "bpf/descriptor_calls.h"
#include "bpf/hook_meter.h"

char LICENSE[] SEC("license") = "Dual BSD/GPL";

enum { DUPLICATE = 0, DUPLICATE_CLOSE_ON_EXEC = 1030 };  // F_DUPFD and F_DUPFD_CLOEXEC

struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __uint(max_entries, 16384);
  __type(key, __u64);    // the process above the descriptor
  __type(value, __u64);  // the subject
} sampled_descriptors SEC(".maps");

static __always_inline __u64 key_of(__u32 descriptor) { return (__u64)current_pid() << 32 | descriptor; }

static __always_inline void closed(const struct stack_watch* watch, __u32 descriptor) {
  const __u64 key = key_of(descriptor);
  const __u64* subject = bpf_map_lookup_elem(&sampled_descriptors, &key);
  if (!subject) return;
  struct stack_event event;
  __builtin_memset(&event, 0, sizeof event);
  event.subject = *subject;
  event.session = watch->session;
  event.pid = current_pid();
  event.stream = STREAM_DESCRIPTORS;
  bpf_map_delete_elem(&sampled_descriptors, &key);
  send_without_stack(&event, STREAM_DESCRIPTORS);
}

static __always_inline void opened(const struct stack_watch* watch, __u32 descriptor, const registers_t* registers) {
  closed(watch, descriptor);  // by dup2, or in a way that is not seen here
  const __u64 subject = (__u64)bpf_get_prandom_u32() << 32 | descriptor;
  if (!is_sampled(current_pid(), subject, watch->shifts[STREAM_DESCRIPTORS])) return;
  const __u64 key = key_of(descriptor);
  bpf_map_update_elem(&sampled_descriptors, &key, &subject, BPF_ANY);
  send_if_sampled(watch, STREAM_DESCRIPTORS, subject, subject, registers);
}

SEC("tp_btf/sys_exit")
int BPF_PROG(call_returned, registers_t* registers, long result) {
  meter_pass();
  const enum descriptor_call call = descriptor_call_of(registers);
  if (call == CALL_OTHER || (result < 0 && call != CALL_CLOSES)) return 0;
  const struct stack_watch* watch = current_watch();
  if (!watch || watch->shifts[STREAM_DESCRIPTORS] > MOST_SHIFT) return 0;

  __u32 descriptors[2] = {result};
  if (call == CALL_CLOSES) {
    closed(watch, registers->REG_CALL_ARGUMENT_1);
    return 0;
  }
  if (call == CALL_CONTROLS) {
    const __u64 command = registers->REG_ARGUMENT_2;
    if (command != DUPLICATE && command != DUPLICATE_CLOSE_ON_EXEC) return 0;
  }
  const bool pair = call == CALL_OPENS_PIPE || call == CALL_OPENS_SOCKET_PAIR;
  if (pair) {
    const __u64 ends = call == CALL_OPENS_PIPE ? BPF_CORE_READ(registers, REG_CALL_ARGUMENT_1)
                                               : BPF_CORE_READ(registers, REG_CALL_ARGUMENT_4);
    if (bpf_probe_read_user(descriptors, sizeof descriptors, (void*)ends)) return 0;
  }
  opened(watch, descriptors[0], registers);
  if (pair) opened(watch, descriptors[1], registers);
  return 0;
}
