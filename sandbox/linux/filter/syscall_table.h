#ifndef BAILIFF_SANDBOX_LINUX_FILTER_SYSCALL_TABLE_H_
#define BAILIFF_SANDBOX_LINUX_FILTER_SYSCALL_TABLE_H_

#include "absl/strings/string_view.h"

namespace bailiff {

// Each list is names between blanks. One that the architecture lacks is
// ignored.

inline constexpr absl::string_view kOrdinaryCalls[] = {
    // Files and folders. Mounts and Landlock decide which.
    R"(access chdir chown faccessat faccessat2 fchdir fchown fchownat fstat
       fstatfs futimesat getcwd getdents getdents64 lchown link linkat lstat
       mkdir mkdirat newfstatat readlink readlinkat rename renameat renameat2
       rmdir stat statfs statx symlink symlinkat truncate umask unlink unlinkat
       utime utimensat utimes fgetxattr flistxattr fremovexattr fsetxattr
       getxattr lgetxattr listxattr llistxattr lremovexattr lsetxattr
       removexattr setxattr inotify_add_watch inotify_init inotify_init1
       inotify_rm_watch)",
    // Open descriptors.
    R"(close close_range copy_file_range dup dup2 dup3 fadvise64 fallocate fcntl
       fdatasync flock fsync ftruncate lseek pipe pipe2 pread64 preadv preadv2
       pwrite64 pwritev pwritev2 read readahead readv sendfile splice sync
       sync_file_range syncfs tee write writev io_cancel io_destroy io_getevents
       io_pgetevents io_setup io_submit)",
    // Waiting.
    R"(epoll_create epoll_create1 epoll_ctl epoll_pwait epoll_pwait2 epoll_wait
       eventfd eventfd2 futex futex_waitv pause poll ppoll pselect6 select)",
    // Memory.
    R"(brk get_mempolicy madvise mbind membarrier memfd_create mincore mlock
       mlock2 mlockall mmap mprotect mremap msync munlock munlockall munmap
       pkey_alloc pkey_free pkey_mprotect set_mempolicy)",
    // Processes and threads.
    R"(arch_prctl exit exit_group fork get_robust_list getcpu getpgid getpgrp
       getpid getppid getpriority getrlimit getrusage getsid gettid ioprio_get
       ioprio_set pidfd_open restart_syscall rseq sched_get_priority_max
       sched_get_priority_min sched_getaffinity sched_getattr sched_getparam
       sched_getscheduler sched_rr_get_interval sched_setaffinity sched_setattr
       sched_setparam sched_setscheduler sched_yield set_robust_list
       set_tid_address setpgid setpriority setrlimit setsid times vfork wait4
       waitid)",
    // Identity. Without capabilities these can only keep or lose it.
    R"(capget capset getegid geteuid getgid getgroups getresgid getresuid getuid
       setfsgid setfsuid setgid setgroups setregid setresgid setresuid setreuid
       setuid)",
    // A program may confine itself further.
    "landlock_add_rule landlock_create_ruleset landlock_restrict_self",
    // Signals.
    R"(rt_sigpending rt_sigprocmask
       rt_sigqueueinfo rt_sigreturn rt_sigsuspend rt_sigtimedwait
       rt_tgsigqueueinfo sigaltstack signalfd signalfd4 tgkill tkill)",
    // Time.
    R"(alarm clock_getres clock_gettime clock_nanosleep getitimer gettimeofday
       nanosleep setitimer time timer_create timer_delete timer_getoverrun
       timer_gettime timer_settime timerfd_create timerfd_gettime
       timerfd_settime)",
    // Sockets that exist. Making one depends on its family.
    R"(accept accept4 bind connect getpeername getsockname getsockopt listen
       recvfrom recvmmsg recvmsg sendmmsg sendmsg sendto setsockopt shutdown)",
    "getrandom sysinfo uname",
};

// These set a file's mode, and are allowed without the set-user-ID bit.
struct ModeCall {
  const char* name;
  unsigned mode_argument;
  // The flags before the mode say whether the mode counts.
  bool opens = false;
};
inline constexpr ModeCall kModeCalls[] = {
    {"chmod", 1}, {"creat", 1},   {"fchmod", 1},     {"fchmodat", 2},
    {"mknod", 1}, {"mknodat", 2}, {"open", 2, true}, {"openat", 3, true}};

// These name processes or IPC objects that only a namespace keeps apart.
inline constexpr absl::string_view kNamespacedCalls = R"(
    mq_getsetattr mq_notify mq_open mq_timedreceive mq_timedsend mq_unlink msgctl
    msgget msgrcv msgsnd semctl semget semop semtimedop shmat shmctl
    shmdt shmget)";

inline constexpr absl::string_view kDebuggerCalls =
    "kcmp personality process_vm_readv process_vm_writev ptrace";

// Programs try these and go on without them.
inline constexpr absl::string_view kRoutinelyTriedCalls = R"(
    io_uring_setup keyctl name_to_handle_at perf_event_open userfaultfd vmsplice)";

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_FILTER_SYSCALL_TABLE_H_
