#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/file.h"
#include "base/status_macros.h"
#include "services/jobs/live/waiting.h"
#include "services/residents/system.h"

namespace bailiff::residents {
namespace {

// One byte, which carries one descriptor.
struct Parcel {
  Parcel() = default;
  Parcel(const Parcel&) = delete;
  Parcel& operator=(const Parcel&) = delete;

  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
  msghdr header{.msg_iov = &data,
                .msg_iovlen = 1,
                .msg_control = control,
                .msg_controllen = sizeof control};
};

absl::Status AwaitTurn(const jobs::Channel& channel, jobs::Readiness what) {
  return jobs::AwaitReady(channel.native(), what,
                          absl::Now() + absl::Seconds(30), {});
}

}  // namespace

absl::Status SendHandle(const jobs::Channel& channel, Handle::Native handle) {
  Parcel parcel;
  cmsghdr* control = CMSG_FIRSTHDR(&parcel.header);
  control->cmsg_len = CMSG_LEN(sizeof handle);
  control->cmsg_level = SOL_SOCKET;
  control->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(control), &handle, sizeof handle);
  RETURN_IF_ERROR(AwaitTurn(channel, jobs::Readiness::kWrite));
  return CheckCall(sendmsg(channel.native(), &parcel.header, MSG_NOSIGNAL),
                   "pass on the input");
}

absl::StatusOr<Handle> ReceiveHandle(const jobs::Channel& channel) {
  Parcel parcel;
  RETURN_IF_ERROR(AwaitTurn(channel, jobs::Readiness::kRead));
  const bool came =
      recvmsg(channel.native(), &parcel.header, MSG_CMSG_CLOEXEC) == 1;
  const cmsghdr* control = CMSG_FIRSTHDR(&parcel.header);
  if (!came || control == nullptr) return jobs::PeerGone();
  int handle = -1;
  std::memcpy(&handle, CMSG_DATA(control), sizeof handle);
  return Handle(handle);
}

absl::StatusOr<Handle> MakeScratchFile() {
  return Handle::Adopt(memfd_create("bailiff-shell", MFD_CLOEXEC),
                       "make a memory file");
}

std::string ReadScratchFile(const Handle& file, size_t limit) {
  std::string text(
      std::min<uint64_t>(Stat(file).value_or(FileInfo()).size, limit), '\0');
  text.resize(
      std::max<ssize_t>(pread(file.get(), text.data(), text.size(), 0), 0));
  return text;
}

bool IsAnothersTerminal(Handle::Native input) {
  const pid_t foreground = tcgetpgrp(input);
  return foreground > 0 && foreground != getpgrp();
}

absl::StatusOr<Handle> LockFolder(const std::string& folder) {
  ASSIGN_OR_RETURN(
      Handle lock,
      Handle::Adopt(open(folder.c_str(), O_RDONLY | O_CLOEXEC), folder));
  RETURN_IF_ERROR(CheckCall(TEMP_FAILURE_RETRY(flock(lock.get(), LOCK_EX)),
                            "lock ", folder));
  return lock;
}

int64_t OwnProcessId() { return getpid(); }

}  // namespace bailiff::residents
