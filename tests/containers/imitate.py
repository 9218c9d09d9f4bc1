"""Runs a command as `docker run` would, under a holder of the seccomp listener, or without some calls.

The options are Docker's. The image is this machine's /usr and /etc, and a user namespace stands in for
the daemon's privilege. Docker's AppArmor profile and its cgroup are not imitated.
"""

from __future__ import annotations

import argparse
import ctypes
import errno
import fcntl
import os
import signal
import socket
import struct
from pathlib import Path
from typing import NoReturn

# What Docker's default profile leaves out, for its default capabilities.
REFUSED_CALLS = """
    acct add_key bpf clock_settime delete_module fanotify_init finit_module fsconfig fsmount fsopen fspick
    get_mempolicy init_module io_uring_enter io_uring_register io_uring_setup ioperm iopl kcmp
    kexec_file_load kexec_load keyctl lookup_dcookie mbind migrate_pages mount mount_setattr move_mount
    move_pages open_by_handle_at open_tree perf_event_open pidfd_getfd pivot_root process_madvise quotactl
    quotactl_fd reboot request_key set_mempolicy set_mempolicy_home_node setdomainname sethostname setns
    settimeofday swapoff swapon sysfs syslog umount2 unshare uselib userfaultfd ustat vhangup""".split()
# CHOWN, DAC_OVERRIDE, FOWNER, FSETID, KILL, SETGID, SETUID, SETPCAP, NET_BIND_SERVICE, NET_RAW, SYS_CHROOT,
# MKNOD, AUDIT_WRITE and SETFCAP.
DEFAULT_CAPABILITIES = {0, 1, 3, 4, 5, 6, 7, 8, 10, 13, 18, 27, 29, 31}
MASKED_IN_PROC = ["interrupts", "kcore", "keys", "timer_list"]
READ_ONLY_IN_PROC = ["bus", "fs", "irq", "sys", "sysrq-trigger"]
# Mount, cgroup, UTS, IPC, user, pid and network.
NAMESPACES = [0x20000, 0x2000000, 0x4000000, 0x8000000, 0x10000000, 0x20000000, 0x40000000]

MS_BIND, MS_REC, MNT_DETACH = 0x1000, 0x4000, 2
PR_SET_PDEATHSIG, PR_CAPBSET_DROP, PR_SET_NO_NEW_PRIVS = 1, 24, 38
ALLOW, FAIL, NOTIFY = 0x7FFF0000, 0x50000, 0x7FC00000
EQUAL, MASKED_EQUAL = 4, 7

libc = ctypes.CDLL(None, use_errno=True)
libseccomp = ctypes.CDLL("libseccomp.so.2")
libseccomp.seccomp_init.restype = ctypes.c_void_p


def check(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def call_number(name: str) -> int:
    return int(libseccomp.seccomp_syscall_resolve_name(name.encode()))


class Filter:
    """Allows every call that no rule names."""

    def __init__(self) -> None:
        self.context = ctypes.c_void_p(libseccomp.seccomp_init(ALLOW))
        # Calls of other ABIs pass, and loading it does not set no_new_privs.
        check(libseccomp.seccomp_attr_set(self.context, 2, ALLOW))
        check(libseccomp.seccomp_attr_set(self.context, 3, 0))

    def add(self, action: int, name: str, *first_argument: int) -> None:
        """`first_argument` is a comparison and its two operands."""
        test = struct.pack("IIQQ", 0, *first_argument) if first_argument else None
        check(libseccomp.seccomp_rule_add_array(self.context, action, call_number(name), int(bool(test)), test))

    def load(self) -> None:
        check(libseccomp.seccomp_load(self.context))


def load_dockers_filter() -> None:
    rules = Filter()
    for name in REFUSED_CALLS:
        rules.add(FAIL | errno.EPERM, name)
    for flag in NAMESPACES:
        rules.add(FAIL | errno.EPERM, "clone", MASKED_EQUAL, flag, flag)
    for family in socket.AF_ALG, socket.AF_VSOCK:
        rules.add(FAIL | errno.EPERM, "socket", EQUAL, family, 0)
    rules.add(FAIL | errno.ENOSYS, "clone3")
    rules.load()


def hold_listener() -> None:
    """The command inherits the listener's filter, and the caller stays behind to hold it."""
    rules = Filter()
    # WSL2 traps bind, and lets it go on. Nothing makes this call, so nobody has to answer.
    rules.add(NOTIFY, "lookup_dcookie")
    check(libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
    rules.load()
    continue_in_child()


def remove_calls(names: list[str]) -> None:
    rules = Filter()
    for name in names:
        rules.add(FAIL | errno.ENOSYS, name)
    check(libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
    rules.load()


def continue_in_child() -> None:
    """The parent passes on SIGTERM, and exits as the child does."""
    child = os.fork()
    if child == 0:
        check(libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0))
        return
    signal.signal(signal.SIGTERM, lambda number, _: os.kill(child, number))
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    os._exit(status if status >= 0 else 128 - status)


def mount(source: str | Path, target: Path, kind: str = "", flags: int = 0, options: str = "") -> None:
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        target.mkdir() if kind or os.path.isdir(source) else target.touch()
    check(libc.mount(os.fsencode(source), bytes(target), kind.encode(), ctypes.c_ulong(flags), options.encode()))


def make_read_only(target: Path) -> None:
    attributes = struct.pack("4Q", 1, 0, 0, 0)
    check(libc.syscall(call_number("mount_setattr"), -1, bytes(target), 0, attributes, len(attributes)))


def bind(source: str | Path, target: Path, read_only: bool = False) -> None:
    mount(source, target, flags=MS_BIND | MS_REC)
    if read_only:
        make_read_only(target)


def enter_root(root: Path, volumes: list[str], read_only: bool) -> None:
    bind(root, root)
    for name in "usr", "etc", "bin", "sbin", "lib", "lib64":
        if os.path.islink(f"/{name}"):
            (root / name).symlink_to(os.readlink(f"/{name}"))
        elif os.path.isdir(f"/{name}"):
            bind(f"/{name}", root / name, read_only=True)
    for name in "tmp", "var/tmp", "root":
        (root / name).mkdir(parents=True)
    mount("dev", root / "dev", "tmpfs", options="mode=755")
    for name in "null", "zero", "full", "random", "urandom", "tty":
        bind(f"/dev/{name}", root / "dev" / name)
    mount("shm", root / "dev/shm", "tmpfs", options="size=64m")
    mount("pts", root / "dev/pts", "devpts", options="ptmxmode=666")
    (root / "dev/ptmx").symlink_to("pts/ptmx")
    (root / "dev/fd").symlink_to("/proc/self/fd")
    for number, name in enumerate(["stdin", "stdout", "stderr"]):
        (root / "dev" / name).symlink_to(f"fd/{number}")
    mount("proc", root / "proc", "proc")
    for name in MASKED_IN_PROC + READ_ONLY_IN_PROC:
        if (path := root / "proc" / name).exists():
            bind("/dev/null" if name in MASKED_IN_PROC else path, path, read_only=name in READ_ONLY_IN_PROC)
    for volume in volumes:
        source, target, *mode = volume.split(":")
        bind(source, root / target.lstrip("/"), read_only=mode == ["ro"])
    if read_only:
        make_read_only(root)
    os.chdir(root)
    check(libc.syscall(call_number("pivot_root"), b".", b"."))
    check(libc.umount2(b".", MNT_DETACH))


def enter_container(options: argparse.Namespace) -> None:
    user, group = os.getuid(), os.getgid()
    check(libc.unshare(sum(NAMESPACES)))
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{options.user} {user} 1")
    Path("/proc/self/gid_map").write_text(f"{options.user} {group} 1")
    continue_in_child()
    with socket.socket() as link:
        fcntl.ioctl(link, 0x8914, struct.pack("16sH22x", b"lo", 1))  # SIOCSIFFLAGS: up
    enter_root(options.root, options.volume, options.read_only)
    os.chdir(options.workdir)
    load_dockers_filter()
    # The exec then leaves root with those that remain, and any other user with none.
    for capability in range(64):
        if options.cap_drop or capability not in DEFAULT_CAPABILITIES:
            libc.prctl(PR_CAPBSET_DROP, capability, 0, 0, 0)
    if options.no_new_privileges:
        check(libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))


def main() -> NoReturn:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--listener-taken", action="store_true")
    parser.add_argument("--without", action="append", metavar="CALL", help="as on a kernel that lacks it")
    parser.add_argument("--root", type=Path, help="an empty folder; without it there is no container")
    parser.add_argument("--user", type=int, default=0)
    parser.add_argument("--cap-drop", choices=["ALL"])
    parser.add_argument("--no-new-privileges", action="store_true")
    parser.add_argument("--read-only", action="store_true")
    parser.add_argument("--volume", action="append", default=[], metavar="SOURCE:TARGET[:ro]")
    parser.add_argument("--workdir", default="/")
    parser.add_argument("command", nargs="+")
    options = parser.parse_args()
    if options.listener_taken:
        hold_listener()
    if options.without:
        remove_calls(options.without)
    if options.root:
        enter_container(options)
    for ignored_by_python in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execvp(options.command[0], options.command)


if __name__ == "__main__":
    main()
