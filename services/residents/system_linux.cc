#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>

#include "base/file.h"
#include "base/status_macros.h"
#include "base/thread.h"
#include "sandbox/lent_descriptor.h"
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

std::string PathTo(const Handle& file) {
  return absl::StrCat("/proc/self/fd/", file.get());
}

// Until the pipe has no reader.
void RelayTyping(const Handle& terminal, const Handle& pipe) {
  constexpr int kLookAgainMs = 200;
  const auto ours = [&] {
    const pid_t foreground = tcgetpgrp(terminal.get());
    return foreground <= 0 || foreground == getpgrp();
  };
  while (true) {
    pollfd sources[] = {{pipe.get(), 0},
                        {ours() ? terminal.get() : -1, POLLIN}};
    poll(sources, std::size(sources), kLookAgainMs);
    if (sources[0].revents != 0) return;
    if (sources[1].revents == 0 || !ours()) continue;
    char typed[4096];
    const size_t count = ReadSome(terminal.get(), typed).value_or(0);
    if (count == 0 || !WriteAll(pipe.get(), {typed, count}).ok()) return;
  }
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
  constexpr char kWhat[] = "make a memory file";
  ASSIGN_OR_RETURN(const Handle file,
                   Handle::Adopt(memfd_create(kLentFile, MFD_CLOEXEC), kWhat));
  return Handle::Adopt(open(PathTo(file).c_str(), O_PATH | O_CLOEXEC), kWhat);
}

std::string ReadScratchFile(const Handle& file, size_t limit) {
  return ReadFile(PathTo(file), limit).value_or("");
}

absl::StatusOr<Handle> ShareInput(Handle::Native input) {
  ASSIGN_OR_RETURN(Handle copy, Handle::Duplicate(input));
  if (isatty(input) == 0) return copy;
  ASSIGN_OR_RETURN(Pipe pipe, Pipe::Create());
  ASSIGN_OR_RETURN(std::thread relay, StartThread([terminal = std::move(copy),
                                                   to = std::move(pipe.write)] {
                     RelayTyping(terminal, to);
                   }));
  relay.detach();
  return std::move(pipe.read);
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
