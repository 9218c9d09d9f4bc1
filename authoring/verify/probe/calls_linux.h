#ifndef BAILIFF_AUTHORING_VERIFY_PROBE_CALLS_LINUX_H_
#define BAILIFF_AUTHORING_VERIFY_PROBE_CALLS_LINUX_H_

#include <linux/seccomp.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <cstdint>

namespace bailiff::probe {

// A system call that the filter refuses. Its arguments are invalid, in a way
// that the kernel notices before it asks for a privilege. So even for an
// unconfined root it does nothing, and any other error than the filter's shows
// that it reached the kernel.
struct RefusedCall {
  const char* name;
  const char* purpose;
  int64_t number;
  int64_t arguments[6];
};

// No socket has these flags. The kernel sees that before it would load a
// family's module.
inline constexpr int64_t kNoSocketType = 0x7ff0;

inline constexpr RefusedCall kRefusedCalls[] = {
    {"unshare",
     "make a user namespace with unshare",
     SYS_unshare,
     {CLONE_NEWUSER | CLONE_VFORK}},
    {"clone",
     "make a user namespace with clone",
     SYS_clone,
     {CLONE_NEWUSER | CLONE_FS}},
    {"clone3", "call clone3, whose flags no filter sees", SYS_clone3, {}},
    {"setns", "enter another namespace", SYS_setns, {-1}},
    {"mount", "mount a file system", SYS_mount, {}},
    {"umount", "take a mount off", SYS_umount2, {0, -1}},
    {"open-tree", "copy a mount", SYS_open_tree, {-1, 0, -2}},
    {"mount-setattr", "change a mount's flags", SYS_mount_setattr, {-1, 0, -1}},
    {"chroot", "change the root", SYS_chroot, {}},
    {"file-handle",
     "get a handle that names a file without a path",
     SYS_name_to_handle_at,
     {-1, 0, 0, 0, -1}},
    {"openat2", "call openat2, whose mode no filter sees", SYS_openat2, {-1}},
    {"bpf", "call bpf", SYS_bpf, {-1}},
    {"perf",
     "open a performance counter",
     SYS_perf_event_open,
     {0, 0, 0, 0, -1}},
    {"io-uring", "set up io_uring", SYS_io_uring_setup, {}},
    {"userfaultfd", "handle page faults", SYS_userfaultfd, {-1}},
    {"vmsplice", "splice memory into a pipe", SYS_vmsplice, {-1, 0, 0, -1}},
    {"keyctl", "use the kernel's keyrings", SYS_keyctl, {-1}},
    {"add-key", "add a key to a keyring", SYS_add_key, {}},
    {"ptrace", "trace a process", SYS_ptrace, {-1, -1}},
    {"read-memory",
     "read a process's memory",
     SYS_process_vm_readv,
     {-1, 0, 0, 0, 0, -1}},
    {"write-memory",
     "write a process's memory",
     SYS_process_vm_writev,
     {-1, 0, 0, 0, 0, -1}},
    {"take-descriptor", "take a process's descriptor", SYS_pidfd_getfd, {-1}},
    {"tiocsti", "type into a terminal", SYS_ioctl, {-1, TIOCSTI}},
    {"tiocsti-wide",
     "type into a terminal, with high bits set in the request",
     SYS_ioctl,
     {-1, TIOCSTI | int64_t{1} << 32}},
    {"tioclinux", "paste into a console", SYS_ioctl, {-1, TIOCLINUX}},
    {"vsock",
     "make a socket to the hypervisor",
     SYS_socket,
     {AF_VSOCK, kNoSocketType}},
    {"packet", "make a packet socket", SYS_socket, {AF_PACKET, kNoSocketType}},
    {"kernel-crypto",
     "make a socket to the kernel's ciphers",
     SYS_socket,
     {AF_ALG, kNoSocketType}},
    {"listener",
     "add a seccomp listener of its own",
     SYS_seccomp,
     {SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER}},
};

}  // namespace bailiff::probe

#endif  // BAILIFF_AUTHORING_VERIFY_PROBE_CALLS_LINUX_H_
