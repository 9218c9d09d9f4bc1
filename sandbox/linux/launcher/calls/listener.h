#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_CALLS_LISTENER_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_CALLS_LISTENER_H_

#include <linux/seccomp.h>

#include <cstdint>
#include <utility>

#include "base/handle.h"

namespace bailiff {

// The kernel's end of the filter's traps. An answer fails only if its caller
// has gone. Safe to share between threads.
class Listener {
 public:
  explicit Listener(Handle handle);

  // Invalid where an outer sandbox has the one that a process tree can have.
  int descriptor() const { return handle_.get(); }

  // Waits for a call. Returns 0 or an errno: ENOENT if its caller was killed or
  // interrupted meanwhile.
  int Receive(seccomp_notif& call) const;

  // If not, what was read of the caller may be of another with its pid.
  bool IsWaiting(uint64_t id) const;

  // Whether any call waits for its answer, received or not.
  bool HasUnanswered() const;

  // The call returns 0, or fails with `error`.
  void Answer(uint64_t id, int error) const;
  // The kernel makes the call, with its arguments as they are by then.
  void Continue(uint64_t id) const;
  // The call returns a new descriptor for `file`.
  void Give(uint64_t id, const Handle& file, bool close_on_exec) const;

  // Lets a call of rt_sigaction continue with SA_RESTART added. Without that
  // flag, the signal fails any trapped call that has yet to be received, and
  // programs do not expect EINTR of mkdir or execve.
  void RestartAfterSignal(const seccomp_notif& call) const;

 private:
  Handle handle_;
};

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_CALLS_LISTENER_H_
