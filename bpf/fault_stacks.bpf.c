// The stacks that first write to a profiled cgroup's pages. Every fault on the node comes through here, so most must
// leave before any map is looked up.

#include "bpf/hook_meter.h"

char LICENSE[] SEC("license") = "Dual BSD/GPL";

enum { RECENT_REGIONS = 64 };

struct recent_region {
  __u64 id;
  __u64 first_page;  ///< Of the fault that opened it; 0 once a second page has faulted.
};

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, RECENT_REGIONS);
  __type(key, __u32);
  __type(value, struct recent_region);
} recent_regions SEC(".maps");

/// Set by the agent for each profiled cgroup.
bool slot_is_watched[1 << CGROUP_SLOT_BITS] = {};

static __always_inline bool may_be_watched(void) {
  if (!memory_on_v1) return slot_is_watched[cgroup_slot(bpf_get_current_cgroup_id())];
  // Without this helper, finding the cgroup costs more than all that it would save.
  if (!bpf_core_enum_value_exists(enum bpf_func_id, BPF_FUNC_get_current_task_btf)) return true;
  return slot_is_watched[cgroup_slot(typed_task_cgroup_id(bpf_get_current_task_btf()))];
}

enum region_news { REGION_KNOWN, REGION_OPENED, REGION_HAS_SMALL_PAGES };

static __always_inline __u64 region_of(__u64 page) { return page << page_bits >> REGION_BITS; }

/// One fault can bring in a huge page, which sampling by page would miss or count as small. The hook runs too early
/// to know, so it reports each fault that may be a region's first, and then any second one, which rules that out.
static __always_inline enum region_news note_region(__u32 pid, __u64 page) {
  const __u64 region = region_of(page);
  const __u32 slot = (region + pid) % RECENT_REGIONS;
  struct recent_region* recent = bpf_map_lookup_elem(&recent_regions, &slot);
  if (!recent) return REGION_KNOWN;
  const __u64 id = region ^ ((__u64)pid << 40);
  if (recent->id != id || region_of(page - 1) != region || page == recent->first_page) {
    recent->id = id;
    recent->first_page = page;
    return REGION_OPENED;
  }
  if (recent->first_page == 0) return REGION_KNOWN;
  recent->first_page = 0;
  return REGION_HAS_SMALL_PAGES;
}

/// Reading only brings in a file's page or the shared page of zeros. `registers` is NULL where the hook does not give
/// those of user mode.
static __always_inline int on_write_fault(__u64 address, const registers_t* registers) {
  if (!may_be_watched()) return 0;
  const __u32 pid = current_pid();
  const __u64 page = address >> page_bits;
  const enum region_news news = note_region(pid, page);
  if (news == REGION_KNOWN && !is_sampled(pid, page, least_page_shift(page_bits))) return 0;
  const struct stack_watch* watch = current_watch();
  if (!watch) return 0;
  if (!registers) registers = entry_registers();
  if (news != REGION_KNOWN) {
    send_if_sampled(watch, STREAM_REGIONS, region_of(page), page, news == REGION_OPENED ? registers : 0);
  }
  send_if_sampled(watch, STREAM_PAGES, page, page, registers);
  return 0;
}

#ifdef FAULTS_ARE_PERF_EVENTS
SEC("perf_event")
int fault_stack(struct bpf_perf_event_data* event) {
  meter_pass();
  const registers_t* at = (void*)event;
  const __u64 address = event->addr;
  return is_user_address(address) && fault_is_write(at->REG_INSTRUCTION) ? on_write_fault(address, 0) : 0;
}
#else
SEC("tp_btf/page_fault_user")
int BPF_PROG(user_fault_stack, __u64 address, registers_t* registers, __u64 error_code) {
  meter_pass();
  return fault_is_write(error_code) ? on_write_fault(address, registers) : 0;
}

/// read() and its kin fill fresh pages from inside the kernel.
SEC("tp_btf/page_fault_kernel")
int BPF_PROG(call_fault_stack, __u64 address, void* kernel_registers, __u64 error_code) {
  (void)kernel_registers;
  meter_pass();
  return is_user_address(address) && fault_is_write(error_code) ? on_write_fault(address, 0) : 0;
}
#endif
