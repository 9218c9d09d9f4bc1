#include "sandbox/linux/launcher/descendants.h"

#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/file.h"
#include "sandbox/linux/launcher/calls/caller.h"

namespace bailiff {
namespace {

// Only pid 1 of a namespace that Bailiff made: the launcher is never pid 1, and
// init is its child.
bool HasOwnPidNamespace() { return getpid() == 1; }

struct Relatives {
  pid_t parent = 0;
  pid_t group = 0;
  char state = 0;
};

Relatives RelativesOf(pid_t pid) {
  const std::string line =
      ReadFile(absl::StrCat("/proc/", pid, "/stat"), 4096).value_or("");
  // The program's name comes first, and may hold brackets of its own.
  const size_t after_name = line.rfind(')');
  Relatives relatives;
  if (after_name != std::string::npos) {
    std::sscanf(&line[after_name], ") %c %d %d", &relatives.state,
                &relatives.parent, &relatives.group);
  }
  return relatives;
}

// Newest first, to catch a process that keeps forking and exiting.
std::vector<pid_t> AllPids() {
  std::vector<pid_t> pids;
  if (const auto entries = ListDirectory("/proc"); entries.ok()) {
    for (const DirectoryEntry& entry : *entries) {
      if (pid_t pid = 0; absl::SimpleAtoi(entry.name, &pid)) {
        pids.push_back(pid);
      }
    }
  }
  std::ranges::sort(pids, std::greater());
  return pids;
}

// Parents before their children.
void VisitTree(absl::FunctionRef<void(pid_t, const Relatives&)> visit) {
  std::multimap<pid_t, pid_t> children;
  for (const pid_t pid : AllPids()) {
    children.emplace(RelativesOf(pid).parent, pid);
  }
  for (std::vector<pid_t> parents = {getpid()}; !parents.empty();) {
    const pid_t parent = parents.back();
    parents.pop_back();
    while (const auto child = children.extract(parent)) {
      // Checked again, since the pid may have been given out anew.
      const Relatives now = RelativesOf(child.mapped());
      if (now.parent != parent && now.parent != getpid()) continue;
      visit(child.mapped(), now);
      parents.push_back(child.mapped());
    }
  }
}

// A child's pid and group stay its own until it is reaped. The command began a
// session, so any group but init's holds descendants alone.
void KillChildren() {
  for (const pid_t pid : AllPids()) {
    const Relatives relatives = RelativesOf(pid);
    if (relatives.parent != getpid()) continue;
    if (relatives.group > 1 && relatives.group != getpgrp()) {
      kill(-relatives.group, SIGKILL);
    }
    kill(pid, SIGKILL);
  }
}

// Each init is a child of the launcher. Bailiff's own processes have its name
// until they become a command.
bool IsNeighbour(pid_t pid) {
  if (ReadProcessFile(pid, "comm").starts_with("bailiff-")) return false;
  for (pid_t at = pid; at > 1 && at != getpid();) {
    const Relatives relatives = RelativesOf(at);
    if (relatives.state != 0 && relatives.parent == getppid()) return at != pid;
    at = relatives.parent;
  }
  return false;
}

}  // namespace

bool SignalNeighbours(pid_t targets, int signal) {
  constexpr int kPassedOn[] = {0,       SIGHUP,  SIGINT, SIGKILL,
                               SIGTERM, SIGCONT, SIGSTOP};
  if (targets == 0 || std::ranges::count(kPassedOn, signal) == 0) return false;
  bool any = false;
  for (const pid_t pid : targets > 0 ? std::vector{targets} : AllPids()) {
    // First, so that the process that is looked at is the one that gets it.
    const Handle process(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
    if ((targets >= -1 || -RelativesOf(pid).group == targets) &&
        IsNeighbour(pid)) {
      any |= syscall(SYS_pidfd_send_signal, process.get(), signal, nullptr,
                     0) == 0;
    }
  }
  return any;
}

pid_t Descendants::ReapOne(pid_t which, int options) {
  int status = 0;
  rusage usage{};
  const pid_t pid = wait4(which, &status, options | __WALL, &usage);
  if (pid == command_ && !wait_status_) {
    wait_status_ = status;
    command_usage_ = usage;
  }
  return pid;
}

bool Descendants::Reap() {
  pid_t pid = 0;
  while ((pid = ReapOne(-1, WNOHANG)) > 0) {
  }
  return pid == 0;
}

void Descendants::Signal(int signal) const {
  if (HasOwnPidNamespace()) {
    kill(-1, signal);
  } else {
    VisitTree([&](pid_t pid, const Relatives&) { kill(pid, signal); });
  }
}

std::vector<std::pair<pid_t, pid_t>> Descendants::WithParents() const {
  std::vector<std::pair<pid_t, pid_t>> pids;
  VisitTree([&](pid_t pid, const Relatives& one) {
    pids.emplace_back(pid, one.parent);
  });
  return pids;
}

std::optional<std::map<std::string, uint64_t>> Descendants::Sleepers() const {
  std::map<std::string, uint64_t> sleepers;
  bool busy = false;
  VisitTree([&](pid_t pid, const Relatives&) {
    if (busy) return;
    for (const DirectoryEntry& thread :
         ListDirectory(ProcessPath(pid, "task"))
             .value_or(std::vector<DirectoryEntry>())) {
      const std::string status =
          ReadProcessFile(pid, "task/" + thread.name + "/status");
      busy = busy || absl::StrContains(status, "\nState:\tR") ||
             absl::StrContains(status, "\nState:\tD");
      sleepers[thread.name] =
          StatusField(status, "voluntary_ctxt_switches", 10).value_or(0);
    }
  });
  return busy ? std::nullopt : std::optional(std::move(sleepers));
}

std::vector<std::string> Descendants::CommandLines() const {
  constexpr size_t kMostNamed = 10;
  std::vector<std::string> lines;
  VisitTree([&](pid_t pid, const Relatives& one) {
    if (one.state == 'Z' || lines.size() == kMostNamed) return;
    lines.push_back(ReadProcessFile(pid, "cmdline"));
  });
  return lines;
}

void Descendants::KillAll() {
  if (!HasOwnPidNamespace()) return KillTree();
  while (Reap()) {
    kill(-1, SIGKILL);
    ReapOne(-1, 0);
  }
}

void Descendants::KillTree() {
  while (Reap()) KillChildren();
}

}  // namespace bailiff
