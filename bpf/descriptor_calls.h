#pragma once

// What each system call does to descriptors.

#include <asm/unistd.h>

#include "bpf/arch.h"

enum descriptor_call { CALL_OTHER, CALL_OPENS, CALL_OPENS_PIPE, CALL_OPENS_SOCKET_PAIR, CALL_CONTROLS, CALL_CLOSES };

/// `registers` must be an argument of the program.
static __always_inline enum descriptor_call descriptor_call_of(const registers_t* registers) {
  switch (call_number(registers)) {
#ifdef __NR_open  // arm64 has only their successors
    case __NR_pipe:
      return CALL_OPENS_PIPE;
    case __NR_open:
    case __NR_dup2:
    case __NR_creat:
    case __NR_epoll_create:
    case __NR_inotify_init:
    case __NR_eventfd:
#endif
    case __NR_dup:
    case __NR_socket:
    case __NR_accept:
    case __NR_openat:
    case __NR_timerfd_create:
    case __NR_accept4:
    case __NR_signalfd4:
    case __NR_eventfd2:
    case __NR_epoll_create1:
    case __NR_dup3:
    case __NR_inotify_init1:
    case __NR_perf_event_open:
    case __NR_memfd_create:
    case __NR_io_uring_setup:
    case __NR_pidfd_open:
    case __NR_openat2:
      return CALL_OPENS;
    case __NR_pipe2:
      return CALL_OPENS_PIPE;
    case __NR_socketpair:
      return CALL_OPENS_SOCKET_PAIR;
    case __NR_fcntl:
      return CALL_CONTROLS;
    case __NR_close:
      return CALL_CLOSES;
    default:
      return CALL_OTHER;
  }
}
