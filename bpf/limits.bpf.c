// What each process holds, how near it is to its limits on descriptors, mappings and mounts, and how near each user is
// to those on inotify.
//
// A function that is not static is verified once and by itself, so loops can nest through such functions.

#include "bpf/pids.h"
#include "bpf/resident.h"
#include "memscout/bpf_holdings.h"

enum {
  LIMIT_ON_FILES = 7,  // RLIMIT_NOFILE
  CHUNK_WORDS = 128,
  MOST_CHUNKS = 256,  // two million descriptors
  MOST_USER_NAMESPACES = 8,
  WATCHES_PER_STEP = 256,
  ANONYMOUS_INODES = 0x09041934,  // ANON_INODE_FS_MAGIC
};

// The agent runs one iterator at a time.
__u64 chunk[CHUNK_WORDS] = {};
__u64 next_watch = 0;

__u64 dropped = 0;  ///< Tables of descriptors that could not be counted.

static __always_inline __u64 bits_set(__u64 word) {
  word -= word >> 1 & 0x5555555555555555;
  word = (word & 0x3333333333333333) + (word >> 2 & 0x3333333333333333);
  return ((word + (word >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56;
}

__noinline int count_chunk(__u64 address, __u64 words) {
  if (words > CHUNK_WORDS) words = CHUNK_WORDS;
  barrier_var(words);
  bpf_probe_read_kernel(chunk, words * sizeof *chunk, (void*)address);
  int count = 0;
  for (__u64 i = 0; i < CHUNK_WORDS && i < words; i++) count += (int)bits_set(chunk[i]);
  return count;
}

/// Counts the bits of the table's map of open descriptors.
__noinline int count_descriptors(__u64 address) {
  struct files_struct* files = (void*)address;
  struct fdtable* table = BPF_CORE_READ(files, fdt);
  __u64 words = BPF_CORE_READ(table, max_fds) / 64;
  const __u64 bitmap = (__u64)BPF_CORE_READ(table, open_fds);
  if (words > MOST_CHUNKS * CHUNK_WORDS) return NOT_COUNTED;
  int count = 0;
  for (__u64 done = 0; done < MOST_CHUNKS * CHUNK_WORDS; done += CHUNK_WORDS) {
    barrier_var(words);  // so that the loop keeps its constant bound, which old verifiers need
    if (done >= words) break;
    count += count_chunk(bitmap + done * sizeof *chunk, words - done);
  }
  // A table that was outgrown meanwhile may have been freed.
  return BPF_CORE_READ(files, fdt) == table ? count : NOT_COUNTED;
}

static __always_inline __u32 count_mounts(struct mnt_namespace* namespace) {
  if (bpf_core_field_exists(namespace->nr_mounts)) return BPF_CORE_READ(namespace, nr_mounts);
  return BPF_CORE_READ((struct mnt_namespace___before_6_8*)namespace, mounts);
}

SEC("iter/task")
int visit_process(struct bpf_iter__task* ctx) {
  struct task_struct* task = ctx->task;
  if (!task || task->flags & KERNEL_THREAD) return 0;
  // A process is seen through its first thread, or through all the others once that has ended.
  if (task->pid != task->tgid && !task->group_leader->exit_state) return 0;
  struct files_struct* files = BPF_CORE_READ(task, files);
  struct mm_struct* mm = task->mm;
  struct mnt_namespace* namespace = BPF_CORE_READ(task, nsproxy, mnt_ns);
  if (!files || !mm || !namespace) return 0;

  struct process_usage usage = {
      .cgroup = typed_task_cgroup_id(task),
      .start_time_ns = task->group_leader->start_time,
      .mount_namespace = (__u64) namespace,
      .descriptor_limit = task->signal->rlim[LIMIT_ON_FILES].rlim_cur,
      .anon_pages = resident_pages(mm, RSS_ANON) + resident_pages(mm, RSS_SWAP),
      .shmem_pages = resident_pages(mm, RSS_SHMEM),
      .pinned_pages = mm->pinned_vm.counter,
      .file_pages = resident_pages(mm, RSS_FILE),
      .hugetlb_pages = bpf_core_field_exists(mm->hugetlb_usage) ? mm->hugetlb_usage.counter : 0,
      .pid = pid_of(task),
      .descriptors = count_descriptors((__u64)files),
      .mappings = mm->map_count,
      .mounts = count_mounts(namespace)};
  if (usage.descriptors == NOT_COUNTED) dropped++;
  usage.runs_parents_program = mm->exe_file->f_inode == task->real_parent->mm->exe_file->f_inode;
  BPF_CORE_READ_STR_INTO(&usage.command, task, group_leader, comm);
  bpf_seq_write(ctx->meta->seq, &usage, sizeof usage);
  return 0;
}

/// Goes on from `next_watch`, and returns how many it passed before it came to `head`.
__noinline int count_some_watches(__u64 head) {
  int count = 0;
  for (; count < WATCHES_PER_STEP && next_watch && next_watch != head; count++) {
    next_watch = read_word((void*)next_watch);
  }
  return count;
}

static __always_inline int count_watches(struct fsnotify_group* group) {
  const __u64 head = (__u64)group + bpf_core_field_offset(struct fsnotify_group, marks_list);
  next_watch = read_word((void*)head);
  int count = 0;
  for (int step = 0; step < MOST_WATCHES_COUNTED / WATCHES_PER_STEP && next_watch != head; step++) {
    count += count_some_watches(head);
  }
  return count;
}

/// The low half of an entry of one of the arrays of counts, whose entries are 32 or 64 bits wide, by kernel.
#define COUNT_OF(object, array, type)                            \
  ((__u32)read_word(                                             \
      (void*)(object) + bpf_core_field_offset((object)->array) + \
      bpf_core_enum_value(enum ucount_type, type) *              \
          (bpf_core_field_size((object)->array) / bpf_core_enum_value(enum ucount_type, UCOUNT_COUNTS))))

SEC("iter/task_file")
int visit_inotify(struct bpf_iter__task_file* ctx) {
  struct task_struct* task = ctx->task;
  struct file* file = ctx->file;
  if (!task || !file || !bpf_core_enum_value_exists(enum ucount_type, UCOUNT_INOTIFY_WATCHES)) return 0;
  if (file->f_inode->i_sb->s_magic != ANONYMOUS_INODES) return 0;
  const union {
    char letters[8];
    __u64 word;
  } inotify = {"inotify"};
  if (read_word(BPF_CORE_READ(file, f_path.dentry, d_name.name)) != inotify.word) return 0;

  struct fsnotify_group* group = BPF_CORE_READ(file, private_data);
  // What is made in a user namespace is also charged to the user who made that, and theirs is the limit that binds.
  struct ucounts* account = BPF_CORE_READ(group, inotify_data.ucounts);
  for (int depth = 0; depth < MOST_USER_NAMESPACES; depth++) {
    struct ucounts* outer = BPF_CORE_READ(account, ns, ucounts);
    if (!outer) break;
    account = outer;
  }
  struct user_namespace* namespace = BPF_CORE_READ(account, ns);
  struct inotify_instance instance = {.cgroup = task_cgroup_id(task),
                                      .identity = (__u64)group,
                                      .user = BPF_CORE_READ(account, uid.val),
                                      .watches = NOT_COUNTED,
                                      .user_instances = COUNT_OF(account, ucount, UCOUNT_INOTIFY_INSTANCES),
                                      .user_watches = COUNT_OF(account, ucount, UCOUNT_INOTIFY_WATCHES),
                                      .most_instances = COUNT_OF(namespace, ucount_max, UCOUNT_INOTIFY_INSTANCES),
                                      .most_watches = COUNT_OF(namespace, ucount_max, UCOUNT_INOTIFY_WATCHES)};
  if (instance.user_watches >= instance.most_watches / 2) instance.watches = count_watches(group);
  bpf_seq_write(ctx->meta->seq, &instance, sizeof instance);
  return 0;
}

char LICENSE[] SEC("license") = "Dual BSD/GPL";
