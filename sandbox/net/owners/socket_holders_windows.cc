#include <span>

#include "base/path.h"
#include "base/status_macros.h"
#include "base/win32.h"
#include "sandbox/net/owners/socket_holders.h"

namespace bailiff::net {
namespace {

// The processes in the job object that a `win32::TreeId` names.
absl::StatusOr<std::vector<DWORD>> ProcessesOfTree(int64_t tree) {
  const Handle host = win32::OpenLiveProcess(tree >> 32, PROCESS_DUP_HANDLE);
  HANDLE copy = nullptr;
  if (!host.valid() ||
      !DuplicateHandle(win32::Raw(host), LongToHandle(tree & INT32_MAX),
                       GetCurrentProcess(), &copy, JOB_OBJECT_QUERY, FALSE,
                       0)) {
    return absl::NotFoundError("the run has ended");
  }
  const Handle job = win32::Own(copy);
  for (std::vector<ULONG_PTR> room(256);; room.resize(room.size() * 4)) {
    auto* list =
        reinterpret_cast<JOBOBJECT_BASIC_PROCESS_ID_LIST*>(room.data());
    if (QueryInformationJobObject(copy, JobObjectBasicProcessIdList, list,
                                  room.size() * sizeof room[0], nullptr)) {
      const std::span ids(&list->ProcessIdList[0],
                          list->NumberOfProcessIdsInList);
      return std::vector<DWORD>(ids.begin(), ids.end());
    }
    // Otherwise the handle's value has gone to another object.
    if (GetLastError() != ERROR_MORE_DATA) {
      return absl::NotFoundError("the run has ended");
    }
  }
}

}  // namespace

// That of the oldest process, which is the command: the run ends with it.
std::optional<uint64_t> ProcessStartTime(int64_t pid) {
  std::optional<uint64_t> oldest;
  for (const DWORD id : ProcessesOfTree(pid).value_or(std::vector<DWORD>())) {
    const Handle process = win32::OpenLiveProcess(id, 0);
    if (!process.valid()) continue;
    oldest = std::min(oldest.value_or(UINT64_MAX),
                      win32::StartTimeOf(win32::Raw(process)));
  }
  return oldest;
}

std::string ProgramOfProcess(int64_t pid) {
  const Handle process = win32::OpenLiveProcess(pid, 0);
  wchar_t path[4096];
  DWORD size = std::size(path);
  if (!QueryFullProcessImageNameW(win32::Raw(process), 0, path, &size)) {
    return "";
  }
  const std::string text = win32::Narrow({path, size});
  return text.substr(text.rfind('\\') + 1);
}

absl::StatusOr<SocketHolders> SocketsOfDescendants(int64_t ancestor) {
  ASSIGN_OR_RETURN(const std::vector<DWORD> ids, ProcessesOfTree(ancestor));
  SocketHolders holders;
  for (const DWORD id : ids) holders.pid_by_inode[id] = id;
  return holders;
}

bool DescendantHolds(int64_t ancestor, uint64_t inode) {
  const absl::StatusOr<SocketHolders> all = SocketsOfDescendants(ancestor);
  return all.ok() && all->pid_by_inode.contains(inode);
}

std::optional<int64_t> FindSocketHolder(uint64_t inode) {
  return inode == 0 ? std::nullopt : std::optional<int64_t>(inode);
}

}  // namespace bailiff::net
