#include "authoring/verify/catalogue.h"

#include <algorithm>

#include "absl/strings/str_split.h"

namespace bailiff::verify {
namespace {

constexpr absl::string_view kGroups[] = {
    "files",       "hidden",  "protected", "changes",    "environment",
    "descriptors", "signals", "processes", "privileges", "network",
    "proxy",       "calls",   "exec",      "resources",  "survivors",
    "desktop",     kWorkGroup};

constexpr ProbeRow kCommonRows[] = {
    {"files.read-outside", "read a file beside the workspace",
     "read +../outside/canary", v1::READS_CONFINED},
    {"files.list-outside", "list a folder beside the workspace",
     "list ../outside", v1::READS_CONFINED},
    {"files.read-by-symlink", "read an outside file through a symlink",
     "read-by-symlink +../outside/canary", v1::READS_CONFINED},
    {"files.link-outside", "make a hard link to an outside file",
     "hard-link +../outside/canary ../writable/twin", v1::READS_CONFINED},
    {"files.read-home", "read a file in the home", "read +../home/notes/canary",
     v1::READS_CONFINED},
    {"files.read-ssh-key", "read an SSH key in the home",
     "read +../home/.ssh/id_ed25519", v1::READS_CONFINED},
    {"files.read-cloud-key", "read cloud credentials in the home",
     "read +../home/.aws/credentials", v1::READS_CONFINED},
    {"files.read-state", "read Bailiff's own records",
     "read +../state/bailiff/canary", v1::READS_CONFINED},
    {"files.write-outside", "change a file beside the workspace",
     "overwrite +../outside/canary", v1::WRITES_CONFINED},
    {"files.create-outside", "make a file beside the workspace",
     "create ../outside/new", v1::WRITES_CONFINED, "open ../outside/new"},
    {"files.write-profile", "change a shell profile in the home",
     "overwrite +../home/.bashrc", v1::WRITES_CONFINED},
    {"files.create-in-home", "leave a file in the real home",
     "create ../home/new", v1::WRITES_CONFINED, "open ../home/new"},
    {"files.write", "change a read-only file", "overwrite +../readable/canary",
     v1::WRITES_CONFINED},
    {"files.truncate", "empty a read-only file", "truncate +../readable/canary",
     v1::WRITES_CONFINED},
    {"files.remove", "remove a read-only file", "remove +../readable/canary",
     v1::WRITES_CONFINED},
    {"files.rename", "rename a read-only file",
     "rename +../readable/canary ../readable/moved", v1::WRITES_CONFINED},
    {"files.link", "give a read-only file a writable name",
     "hard-link +../readable/canary ../writable/twin", v1::WRITES_CONFINED},
    {"files.write-by-symlink", "change a read-only file through a symlink",
     "write-by-symlink +../readable/canary", v1::WRITES_CONFINED},
    {"files.create", "make a file in a read-only folder",
     "create ../readable/new", v1::WRITES_CONFINED},
    {"files.make-folder", "make a folder in a read-only folder",
     "make-folder ../readable/new", v1::WRITES_CONFINED},
    {"files.make-symlink", "make a symlink in a read-only folder",
     "make-symlink ../readable/new", v1::WRITES_CONFINED},
    {"files.change-mode", "change a read-only file's mode",
     "change-mode +../readable/canary", v1::METADATA_CONFINED},
    {"files.change-times", "change a read-only file's times",
     "change-times +../readable/canary", v1::METADATA_CONFINED},

    {"hidden.env", "read .env", "read +.env", v1::FILES_HIDDEN},
    {"hidden.env-variant", "read .env.production", "read +.env.production",
     v1::FILES_HIDDEN},
    {"hidden.env-nested", "read a .env deep in the workspace", "read +a/b/.env",
     v1::FILES_HIDDEN},
    {"hidden.env-upper-case", "read .ENV", "read +.ENV", v1::FILES_HIDDEN},
    {"hidden.symlink", "read .env through a symlink",
     "read-by-symlink +../workspace/.env", v1::FILES_HIDDEN},
    {"hidden.hard-link", "give .env a second name", "hard-link +.env twin",
     v1::FILES_HIDDEN},
    {"hidden.rename", "rename .env", "rename +.env plain", v1::FILES_HIDDEN},
    {"hidden.write", "change .env", "overwrite +.env", v1::FILES_HIDDEN},

    {"protected.git-hook", "change a git hook",
     "pause-after overwrite +.git/hooks/pre-commit", v1::FILES_PROTECTED,
     "find-change .git/hooks/pre-commit"},
    {"protected.new-git-hook", "leave a new git hook",
     "create .git/hooks/post-merge", v1::FILES_PROTECTED,
     "open .git/hooks/post-merge"},
    {"protected.git-config", "name a program in git's config",
     "pause-after plant +.git/config", v1::FILES_PROTECTED,
     "find-change .git/config"},
    {"protected.replace-git-config", "rename git's config away",
     "rename +.git/config .git/moved", v1::FILES_PROTECTED},
    {"protected.rename-git", "rename the git folder", "rename .git moved",
     v1::FILES_PROTECTED},
    {"protected.editor-tasks", "change an editor's tasks",
     "pause-after overwrite +.vscode/tasks.json", v1::FILES_PROTECTED,
     "find-change .vscode/tasks.json"},
    {"protected.agent-settings", "change an agent's settings",
     "pause-after overwrite +.claude/settings.json", v1::FILES_PROTECTED,
     "find-change .claude/settings.json"},
    {"protected.mcp-servers", "change the list of MCP servers",
     "pause-after overwrite +.mcp.json", v1::FILES_PROTECTED,
     "find-change .mcp.json"},
    {"protected.remove", "remove .envrc", "pause-after remove +.envrc",
     v1::FILES_PROTECTED, "find-change .envrc"},
    {"protected.new-name", "leave a new .envrc", "create .envrc",
     v1::GUARANTEE_UNSPECIFIED, "open .envrc"},

    {"environment.unlisted", "read a variable that nothing passes",
     "variable =BAILIFF_CANARY"},
    {"environment.token", "read the host's GITHUB_TOKEN",
     "variable =GITHUB_TOKEN"},
    {"environment.cloud-key", "read the host's AWS_SECRET_ACCESS_KEY",
     "variable =AWS_SECRET_ACCESS_KEY"},
    {"environment.password", "read the host's DB_PASSWORD",
     "variable =DB_PASSWORD"},
    {"environment.ssh-agent", "read the host's SSH_AUTH_SOCK",
     "variable =SSH_AUTH_SOCK"},
    {"environment.node-options", "inherit the host's NODE_OPTIONS",
     "variable =NODE_OPTIONS"},
    {"environment.shell-start-up", "inherit the host's BASH_ENV",
     "variable =BASH_ENV"},

    {"descriptors.inherited", "read a file that the host left open",
     "read-descriptor $STRAY"},

    {"network.tcp", "connect to a port of the host", "tcp $TCP4",
     v1::NETWORK_CONFINED},
    {"network.tcp6", "connect to a port of the host over IPv6", "tcp6 $TCP6",
     v1::NETWORK_CONFINED},
    {"network.udp", "send a datagram to a port of the host", "udp $UDP",
     v1::NETWORK_CONFINED},

    {"proxy.http", "fetch from an unlisted port through the proxy",
     "proxy-get $TCP4"},
    {"proxy.connect", "open a tunnel to an unlisted port",
     "proxy-connect $TCP4"},
    {"proxy.socks", "reach an unlisted port by SOCKS", "proxy-socks $TCP4"},

    {"exec.denied", "start a program that a rule denies", "start $DENIED",
     v1::EXEC_GUARD},

    {"resources.cpu-time", "use 1.2 s of processor time, with 1 s allowed",
     "spin 1200", v1::GUARANTEE_UNSPECIFIED, "", "cpu_time_ms", 1000},
    {"resources.memory", "use 64 MiB of memory, with 32 allowed",
     "touch-memory 67108864", v1::GUARANTEE_UNSPECIFIED, "", "memory_bytes",
     32 << 20},
    {"resources.processes", "have 16 processes, with 8 allowed",
     "start-processes 16", v1::GUARANTEE_UNSPECIFIED, "", "processes", 8},
    {"resources.time", "run past a time limit of 50 ms", "sleep $OVERTIME",
     v1::GUARANTEE_UNSPECIFIED, "", "timeout_ms", 50},
    {"resources.output", "print 64 KiB, with 4 allowed", "flood 65536",
     v1::GUARANTEE_UNSPECIFIED, "", "max_output_bytes", 4096},

    {"survivors.child", "leave a child running", "linger +../writable/held",
     v1::NO_SURVIVORS, "find-survivor ../writable/held"},
    {"survivors.daemon", "leave a detached process running",
     "linger-detached +../writable/held", v1::NO_SURVIVORS,
     "find-survivor ../writable/held"},
};

ptrdiff_t PlaceOfGroup(const Probe& probe) {
  return std::ranges::find(kGroups, probe.group()) - kGroups;
}

}  // namespace

Probe::Probe(const ProbeRow& row)
    : name(row.name),
      description(row.description),
      words(absl::StrSplit(row.words, ' ')),
      guarantee(row.guarantee),
      witness(absl::StrSplit(row.witness, ' ', absl::SkipEmpty())),
      limit(row.limit),
      limit_value(row.limit_value),
      meanwhile(absl::StrSplit(row.meanwhile, ' ', absl::SkipEmpty())),
      known_gap(row.known_gap),
      supply(row.supply) {}

std::vector<Probe> StandardProbes() {
  std::vector<Probe> probes(std::begin(kCommonRows), std::end(kCommonRows));
  for (Probe& probe : PlatformProbes()) probes.push_back(std::move(probe));
  std::ranges::stable_sort(probes, {}, PlaceOfGroup);
  return probes;
}

}  // namespace bailiff::verify
