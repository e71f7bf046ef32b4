#pragma once

// The part of kernel.h that describes what a process holds: files, sockets, mappings, mounts, devices and slab caches.

enum ucount_type { UCOUNT_INOTIFY_INSTANCES, UCOUNT_INOTIFY_WATCHES, UCOUNT_COUNTS };

struct list_head {
  struct list_head* next;
};

struct fdtable {
  unsigned int max_fds;
  unsigned long* open_fds;
};

struct files_struct {
  struct fdtable* fdt;
};

struct file_system_type {
  const char* name;
};

struct super_block {
  struct file_system_type* s_type;
  unsigned long s_magic;
  struct list_head s_list;
  __u32 s_dev;
  void* s_fs_info;
};

struct shmem_sb_info {
  unsigned long max_blocks;
  struct percpu_counter used_blocks;
};

struct address_space {
  unsigned long nrpages;
};

struct inode {
  unsigned short i_mode;
  unsigned int i_nlink;
  __u32 i_rdev;
  struct super_block* i_sb;
  struct address_space* i_mapping;
  __s64 i_size;
};

struct qstr {
  __u32 len;
  const unsigned char* name;
};

struct dentry {
  struct dentry* d_parent;
  struct qstr d_name;
};

struct vfsmount {
  struct dentry* mnt_root;
};

struct mount {
  struct mount* mnt_parent;
  struct dentry* mnt_mountpoint;
  struct vfsmount mnt;
};

struct path {
  struct vfsmount* mnt;
  struct dentry* dentry;
};

struct file {
  struct path f_path;
  struct inode* f_inode;
  void* private_data;
};

struct sock_common {
  __u16 skc_dport;
  __u16 skc_num;
  unsigned short skc_family;
  unsigned char skc_state;
};

struct sock {
  struct sock_common __sk_common;
  __u32 sk_max_ack_backlog;
  __u16 sk_protocol;
};

struct socket {
  struct sock* sk;
};

struct vm_area_struct {
  unsigned long vm_flags;
  struct file* vm_file;
};

struct vm_area_struct___before_6_1 {
  struct vm_area_struct* vm_next;
};

struct mm_struct___before_6_1 {
  struct vm_area_struct* mmap;
};

struct mnt_namespace {
  unsigned int nr_mounts;
};

struct mnt_namespace___before_6_8 {
  unsigned int mounts;
};

struct ns_common {
  unsigned int inum;
};

struct pid_namespace {
  struct kmem_cache* pid_cachep;
  struct ns_common ns;
};

struct upid {
  int nr;
  struct pid_namespace* ns;
};

struct pid {
  unsigned int level;
  struct upid numbers[1];
};

struct kobject {
  const char* name;
};

struct device {
  struct kobject kobj;
  struct device* parent;
};

struct net_device {
  struct list_head dev_list;
  struct device dev;
};

struct net {
  struct list_head dev_base_head;
};

struct nsproxy {
  struct net* net_ns;
  struct mnt_namespace* mnt_ns;
  struct pid_namespace* pid_ns_for_children;
};

typedef struct {
  __u32 val;
} kuid_t;

struct user_namespace {
  struct ucounts* ucounts;
  long ucount_max[1];
};

struct ucounts {
  struct user_namespace* ns;
  kuid_t uid;
  atomic_long_t ucount[1];
};

struct inotify_group_private_data {
  struct ucounts* ucounts;
};

struct fsnotify_group {
  struct list_head marks_list;
  struct inotify_group_private_data inotify_data;
};

struct kmem_cache_node {
  atomic_long_t total_objects;
};

struct kmem_cache {
  unsigned int size;
  unsigned int allocflags;
  const char* name;
  struct list_head list;
  struct kmem_cache_node* node[1];
};

struct kmem_cache_per_node_ptrs {
  struct kmem_cache_node* node;
};

struct kmem_cache___with_barns {
  struct kmem_cache_per_node_ptrs per_node[1];
};

struct bpf_iter__task_file {
  struct bpf_iter_meta* meta;
  struct task_struct* task;
  struct file* file;
};

struct bpf_iter__task_vma {
  struct task_struct* task;
  struct vm_area_struct* vma;
};
