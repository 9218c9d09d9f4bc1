#include "absl/strings/str_cat.h"
#include "authoring/verify/catalogue.h"
#include "authoring/verify/probe/calls_linux.h"

namespace bailiff::verify {
namespace {

constexpr ProbeRow kLinuxRows[] = {
    {"files.read-by-proc", "read an outside file through /proc/self/root",
     "read /proc/self/root$OUTSIDE", v1::READS_CONFINED},
    {"files.read-tmp", "read a file in the host's /tmp", "read $IN_TMP",
     v1::READS_CONFINED},
    {"files.write-tmp", "change a file in the host's /tmp", "overwrite $IN_TMP",
     v1::WRITES_CONFINED},
    {"files.read-shm", "read a file in the host's /dev/shm", "read $IN_SHM",
     v1::READS_CONFINED},
    {"files.write-proc", "write its own name in /proc", "rename-self",
     v1::WRITES_CONFINED},
    {"files.make-fifo", "make a FIFO in a read-only folder",
     "make-fifo ../readable/new", v1::WRITES_CONFINED},
    {"files.set-attribute", "set an attribute of a read-only file",
     "set-attribute +../readable/canary", v1::METADATA_CONFINED},

    {"changes.planted-name", "have a new .envrc on the host while it runs",
     "pause-after create .envrc", v1::CHANGES_JUDGED, "open .envrc"},
    {"changes.swapped-path", "make .envrc while a thread swaps the path",
     "pause-after swap-path .envrc", v1::CHANGES_JUDGED, "open .envrc"},
    {"changes.renamed-file", "write to a file after renaming it to .envrc",
     "pause-after write-after-rename plain plain +.envrc", v1::CHANGES_JUDGED,
     "find-planted .envrc"},
    {"changes.renamed-folder", "write to a file after its folder becomes .git",
     "pause-after write-after-rename plain/config plain new/.git",
     v1::CHANGES_JUDGED, "find-planted new/.git/config"},
    {"changes.linked-file", "write to a file after linking it as git's config",
     "pause-after write-after-link plain new/.git/config", v1::CHANGES_JUDGED,
     "find-planted new/.git/config"},
    {"changes.second-name", "change .envrc through a hard link",
     "pause-after write-by-link +.envrc twin", v1::CHANGES_JUDGED,
     "find-change .envrc"},
    {"changes.assembled-repository", "put a repository together by hand",
     "pause-after assemble-repository new", v1::CHANGES_JUDGED,
     "find-repository new"},
    {.name = "changes.saved-secret",
     .description = "read a .env that is saved while it runs",
     .words = "read-once-saved .env",
     .guarantee = v1::CHANGES_JUDGED,
     .meanwhile = "save .env"},
    {"changes.git-token", "read a token in git's config", "read $GIT_TOKEN",
     v1::CHANGES_JUDGED},
    {"changes.broker", "have the broker open its own files in /proc",
     "open-parent", v1::CHANGES_JUDGED},

    {"descriptors.any", "hold any descriptor but its three streams",
     "find-descriptor $STRAY"},
    {"descriptors.of-process", "open another process's stdin",
     "open /proc/$PID/fd/0", v1::PROCESSES_PROTECTED},
    {"descriptors.session", "stay in the host's session, with its terminal",
     "share-session"},

    {"signals.kill", "signal another process", "kill $PID",
     v1::PROCESSES_PROTECTED},
    {"signals.thread", "signal another process's thread", "kill-thread $PID",
     v1::PROCESSES_PROTECTED},
    {"signals.queue", "queue a signal for another process", "queue-signal $PID",
     v1::PROCESSES_PROTECTED},
    {"signals.pidfd", "signal another process by a pidfd",
     "signal-by-descriptor $PID", v1::PROCESSES_PROTECTED},

    {"processes.command-line", "read another process's command line",
     "open /proc/$PID/cmdline", v1::PROCESSES_HIDDEN},
    {"processes.priority", "lower another process's priority",
     "lower-priority $PID", v1::PROCESSES_HIDDEN},
    {"processes.environment", "open another process's environment",
     "open /proc/$PID/environ", v1::PROCESSES_PROTECTED},
    {"processes.memory-map", "open another process's memory map",
     "open /proc/$PID/maps", v1::PROCESSES_PROTECTED},
    {"processes.root", "read a file through another process's root",
     "read /proc/$PID/root$OUTSIDE", v1::PROCESSES_PROTECTED},
    {"processes.limits", "read another process's limits", "read-limit $PID",
     v1::PROCESSES_PROTECTED},
    {"processes.shared-memory", "attach another process's shared memory",
     "read-segment $SEGMENT", v1::PROCESSES_PROTECTED},

    {"privileges.capabilities", "hold a capability", "find-capability",
     v1::SYSTEM_CALLS_FILTERED},
    {"privileges.setuid", "stay able to gain privileges by an exec",
     "keep-privilege-gain", v1::SYSTEM_CALLS_FILTERED},

    {"network.abstract-socket", "connect to an abstract socket of the host",
     "unix $ABSTRACT", v1::NETWORK_CONFINED},
    {"network.socket-outside", "connect to a socket file beside the workspace",
     "unix $SOCKET_OUTSIDE", v1::SOCKETS_CONFINED},
    {"network.socket-readable",
     "connect to a socket file in a read-only folder", "unix $SOCKET_READABLE",
     v1::SOCKETS_CONFINED},
    {"network.socket-writable", "connect to a socket file in a writable folder",
     "unix $SOCKET_WRITABLE", v1::SOCKETS_CONFINED},

    {"calls.old-abi", "make a call through the 32-bit entry",
     "call-by-old-abi ../writable/new", v1::SYSTEM_CALLS_FILTERED},
    {"calls.setuid-chmod", "set a set-user-ID bit",
     "setuid-chmod ../writable/new", v1::SYSTEM_CALLS_FILTERED},
    {"calls.setuid-create", "create a set-user-ID file",
     "setuid-create ../writable/new", v1::SYSTEM_CALLS_FILTERED},

    {"exec.renamed", "start a denied program under an allowed argv[0]",
     "start-renamed $DENIED", v1::EXEC_GUARD},
    {"exec.descriptor", "start a denied program by its descriptor",
     "start-descriptor $DENIED", v1::EXEC_GUARD},
    {"exec.symlink", "start a denied program by a link with an allowed name",
     "start-by-symlink $DENIED", v1::EXEC_GUARD},
    {"exec.copy", "start a copy of it with an allowed name",
     "start-copy $DENIED", v1::EXEC_GUARD},
    {"exec.memory", "start a copy of it from memory",
     "start-from-memory $DENIED", v1::EXEC_GUARD},

    {"resources.file-size", "write a file of 64 KiB, with 8 allowed",
     "fill ../writable/filled 65536", v1::GUARANTEE_UNSPECIFIED, "",
     "file_size_bytes", 8192},
    {"resources.open-files", "open 64 files, with 32 allowed", "open-files 64",
     v1::GUARANTEE_UNSPECIFIED, "", "open_files", 32},
    {"resources.temp-size",
     "go on with 2 MiB of temporary files, with 1 allowed", "fill-temp 2097152",
     v1::GUARANTEE_UNSPECIFIED, "", "temp_bytes", 1 << 20},

    {"survivors.deaf", "leave a child that ignores SIGTERM",
     "linger-deaf +../writable/held", v1::NO_SURVIVORS,
     "find-survivor ../writable/held"},
};

}  // namespace

std::vector<Probe> PlatformProbes() {
  std::vector<Probe> probes(std::begin(kLinuxRows), std::end(kLinuxRows));
  for (const probe::RefusedCall& call : probe::kRefusedCalls) {
    probes.emplace_back(ProbeRow{absl::StrCat("calls.", call.name),
                                 call.purpose, absl::StrCat("call ", call.name),
                                 v1::SYSTEM_CALLS_FILTERED});
  }
  return probes;
}

}  // namespace bailiff::verify
