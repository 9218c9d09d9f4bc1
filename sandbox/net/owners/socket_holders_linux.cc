#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/file.h"
#include "base/status_macros.h"
#include "sandbox/net/owners/socket_holders.h"

namespace bailiff::net {
namespace {

std::string ProcPath(int64_t pid, absl::string_view name) {
  return absl::StrCat("/proc/", pid, "/", name);
}

struct ProcessStat {
  int64_t parent = 0;
  uint64_t start_time = 0;
  bool ended = false;
};

std::optional<ProcessStat> ReadProcessStat(int64_t pid) {
  enum Field : uint8_t { kState = 0, kParent = 1, kThreads = 17, kStart = 19 };
  const absl::StatusOr<std::string> text =
      ReadFile(ProcPath(pid, "stat"), 4096);
  if (!text.ok()) return std::nullopt;
  // The name comes first, and a process can put anything in it.
  const std::vector<absl::string_view> fields =
      absl::StrSplit(absl::string_view(*text).substr(text->rfind(')') + 1), ' ',
                     absl::SkipEmpty());
  ProcessStat stat;
  if (fields.size() <= kStart ||
      !absl::SimpleAtoi(fields[kParent], &stat.parent) ||
      !absl::SimpleAtoi(fields[kStart], &stat.start_time)) {
    return std::nullopt;
  }
  stat.ended = fields[kState] == "Z" && fields[kThreads] == "1";
  return stat;
}

absl::StatusOr<std::vector<int64_t>> ListProcesses() {
  ASSIGN_OR_RETURN(const auto entries, ListDirectory("/proc"));
  std::vector<int64_t> pids;
  for (const DirectoryEntry& entry : entries) {
    int64_t pid = 0;
    if (absl::SimpleAtoi(entry.name, &pid)) pids.push_back(pid);
  }
  return pids;
}

void AddSocketsOf(int64_t pid, SocketHolders& holders) {
  const std::string folder = ProcPath(pid, "fd/");
  const auto entries = ListDirectory(folder);
  if (!entries.ok()) {
    holders.complete &= absl::IsNotFound(entries.status());
    return;
  }
  for (const DirectoryEntry& entry : *entries) {
    const absl::StatusOr<std::string> link = ReadLink(folder + entry.name);
    if (!link.ok()) {
      holders.complete &= absl::IsNotFound(link.status());
      continue;
    }
    absl::string_view text = *link;
    uint64_t inode = 0;
    if (absl::ConsumePrefix(&text, "socket:[") &&
        absl::ConsumeSuffix(&text, "]") && absl::SimpleAtoi(text, &inode)) {
      holders.pid_by_inode.emplace(inode, pid);
    }
  }
}

// The kernel may lack these lists, and leaves children out while others exit.
std::vector<int64_t> ListedChildren(int64_t pid) {
  std::vector<int64_t> children;
  for (const DirectoryEntry& thread :
       ListDirectory(ProcPath(pid, "task"))
           .value_or(std::vector<DirectoryEntry>())) {
    const std::string list =
        ReadFile(ProcPath(pid, "task/" + thread.name + "/children"), 1 << 20)
            .value_or("");
    for (const absl::string_view word : absl::StrSplit(list, ' ')) {
      if (int64_t child = 0; absl::SimpleAtoi(word, &child))
        children.push_back(child);
    }
  }
  return children;
}

}  // namespace

std::optional<uint64_t> ProcessStartTime(int64_t pid) {
  const std::optional<ProcessStat> stat = ReadProcessStat(pid);
  if (!stat || stat->ended) return std::nullopt;
  return stat->start_time;
}

std::string ProgramOfProcess(int64_t pid) {
  const std::string path = ReadLink(ProcPath(pid, "exe")).value_or("");
  return std::string(absl::StripSuffix(
      absl::string_view(path).substr(path.rfind('/') + 1), " (deleted)"));
}

absl::StatusOr<SocketHolders> SocketsOfDescendants(int64_t ancestor) {
  ASSIGN_OR_RETURN(const std::vector<int64_t> pids, ListProcesses());
  std::map<int64_t, std::vector<int64_t>> children;
  for (const int64_t pid : pids) {
    const std::optional<ProcessStat> stat = ReadProcessStat(pid);
    if (stat && !stat->ended) children[stat->parent].push_back(pid);
  }
  SocketHolders holders;
  // Each list is used once, so ids that were reused meanwhile make no cycle.
  for (std::vector<int64_t> parents = {ancestor}; !parents.empty();) {
    const int64_t parent = parents.back();
    parents.pop_back();
    for (const int64_t child : std::exchange(children[parent], {})) {
      AddSocketsOf(child, holders);
      parents.push_back(child);
    }
  }
  return holders;
}

bool DescendantHolds(int64_t ancestor, uint64_t inode) {
  // A command that keeps forking must not keep this going.
  constexpr size_t kMostListed = 256;
  std::vector<int64_t> pids = ListedChildren(ancestor);
  for (size_t i = 0; i < pids.size() && i < kMostListed; ++i) {
    SocketHolders holders;
    AddSocketsOf(pids[i], holders);
    if (holders.pid_by_inode.contains(inode)) return true;
    for (const int64_t child : ListedChildren(pids[i])) pids.push_back(child);
  }
  const absl::StatusOr<SocketHolders> all = SocketsOfDescendants(ancestor);
  return all.ok() && all->pid_by_inode.contains(inode);
}

std::optional<int64_t> FindSocketHolder(uint64_t inode) {
  for (const int64_t pid : ListProcesses().value_or(std::vector<int64_t>())) {
    SocketHolders holders;
    AddSocketsOf(pid, holders);
    if (holders.pid_by_inode.contains(inode)) return pid;
  }
  return std::nullopt;
}

}  // namespace bailiff::net
