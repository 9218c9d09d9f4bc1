#include <fcntl.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>

#include "runner/workspace/search/folder_facts.h"

namespace bailiff::workspace {
namespace {

// NFS, SMB, CIFS, SMB2, 9P, Ceph, AFS, VirtualBox, Lustre, and FUSE, which
// takes in virtiofs and sshfs.
constexpr uint32_t kSharedFileSystems[] = {
    0x6969,     0x517B,     0xFF534D42, 0xFE534D42, 0x01021997,
    0x00C36400, 0x5346414F, 0x786F4256, 0x0BD00BD0, 0x65735546};

}  // namespace

bool CanSearch(const std::string& folder) {
  return faccessat(AT_FDCWD, folder.c_str(), R_OK | X_OK, AT_EACCESS) == 0;
}

bool CouldEnter(const std::string& folder) {
  struct stat info{};
  return lstat(folder.c_str(), &info) < 0 || info.st_uid == geteuid() ||
         faccessat(AT_FDCWD, folder.c_str(), X_OK, AT_EACCESS) == 0;
}

bool IsOnSharedFileSystem(const std::string& folder) {
  struct statfs info{};
  return statfs(folder.c_str(), &info) == 0 &&
         std::ranges::count(kSharedFileSystems,
                            static_cast<uint32_t>(info.f_type)) != 0;
}

}  // namespace bailiff::workspace
