#include "sandbox/linux/launcher/calls/listener.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>

#include <cerrno>
#include <csignal>

#include "sandbox/linux/launcher/calls/process_memory.h"

namespace bailiff {

Listener::Listener(Handle handle) : handle_(std::move(handle)) {
  // Linux 6.6: hands the CPU straight over between the caller and init.
  constexpr uint64_t kSetFlags = SECCOMP_IOW(4, uint64_t);
  constexpr uint64_t kSyncWakeUp = 1;
  ioctl(descriptor(), kSetFlags, kSyncWakeUp);
}

int Listener::Receive(seccomp_notif& call) const {
  call = {};
  if (ioctl(descriptor(), SECCOMP_IOCTL_NOTIF_RECV, &call) == 0) return 0;
  return errno == EINTR ? ENOENT : errno;
}

bool Listener::IsWaiting(uint64_t id) const {
  return ioctl(descriptor(), SECCOMP_IOCTL_NOTIF_ID_VALID, &id) == 0;
}

bool Listener::HasUnanswered() const {
  pollfd calls{descriptor(), POLLIN | POLLOUT};
  return poll(&calls, 1, 0) > 0 && (calls.revents & calls.events) != 0;
}

void Listener::Answer(uint64_t id, int error) const {
  seccomp_notif_resp answer{.id = id, .error = -error};
  ioctl(descriptor(), SECCOMP_IOCTL_NOTIF_SEND, &answer);
}

void Listener::Continue(uint64_t id) const {
  seccomp_notif_resp answer{.id = id,
                            .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
  ioctl(descriptor(), SECCOMP_IOCTL_NOTIF_SEND, &answer);
}

void Listener::Give(uint64_t id, const Handle& file, bool close_on_exec) const {
  seccomp_notif_addfd gift{.id = id,
                           .flags = SECCOMP_ADDFD_FLAG_SEND,
                           .srcfd = static_cast<uint32_t>(file.get()),
                           .newfd_flags = close_on_exec ? O_CLOEXEC : 0U};
  if (ioctl(descriptor(), SECCOMP_IOCTL_NOTIF_ADDFD, &gift) < 0) {
    Answer(id, errno);
  }
}

void Listener::RestartAfterSignal(const seccomp_notif& call) const {
  // The kernel's struct sigaction begins with the handler and the flags.
  const uint64_t handler_at = call.data.args[1];
  const uint64_t flags_at = handler_at + sizeof(uint64_t);
  ProcessMemory memory(static_cast<pid_t>(call.pid));
  const uint64_t handler = memory.ReadWord(handler_at).value_or(0);
  const uint64_t flags = memory.ReadWord(flags_at).value_or(SA_RESTART);
  if (handler > reinterpret_cast<uint64_t>(SIG_IGN) &&
      (flags & SA_RESTART) == 0 && IsWaiting(call.id)) {
    const uint64_t restarting = flags | SA_RESTART;
    memory
        .Write(flags_at,
               {reinterpret_cast<const char*>(&restarting), sizeof restarting})
        .IgnoreError();
  }
  Continue(call.id);
}

}  // namespace bailiff
