#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_BROKER_SLOW_OPEN_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_BROKER_SLOW_OPEN_H_

#include <linux/seccomp.h>

#include "base/handle.h"
#include "sandbox/linux/launcher/broker/gifts.h"
#include "sandbox/linux/launcher/broker/lookup.h"
#include "sandbox/linux/launcher/calls/listener.h"

namespace bailiff {

// To be called before init has threads. Only a slow open gets this signal.
void BlockSlowOpenSignal();

// Opens `file` for the call on a thread of its own, and answers. It gives up
// when the caller dies or has a signal to handle. Returns at once.
void OpenSlowly(const Listener& listener, const Proc& proc, Gifts& gifts,
                const seccomp_notif& call, Handle file, int flags);

// Ends at once the opens whose callers have died. Otherwise the next to open
// the FIFO could take one for its other end.
void EndAbandonedOpens();

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_BROKER_SLOW_OPEN_H_
