#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_CALLS_CALL_LISTENER_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_CALLS_CALL_LISTENER_H_

#include <linux/seccomp.h>
#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "base/exec_attempt.h"
#include "base/handle.h"
#include "sandbox/linux/launcher/calls/listener.h"
#include "sandbox/linux/launcher/network/connection_broker.h"
#include "sandbox/linux/wire/channel.h"

namespace bailiff {

// Init's end of the seccomp filter. It fails the calls that the filter does not
// allow and keeps count of them, and puts each exec to the host.
class CallListener {
 public:
  // Unless it `guards_execs`, every exec passes. `relayed`, if valid, is the
  // pipe on which the broker passes on the calls that are not its own.
  CallListener(const Listener& listener, Handle relayed, bool guards_execs,
               bool may_chroot, const Channel& host,
               ConnectionBroker* connections)
      : listener_(listener),
        relayed_(std::move(relayed)),
        host_(host),
        connections_(connections),
        may_chroot_(may_chroot),
        guards_execs_(guards_execs) {}

  // To be polled. Invalid while too many execs wait for the host.
  int descriptor() const;

  // Finds the program's files while the command's process wakes.
  void ExpectFirstExec(const internal::CommandSpec& command);

  // Takes one waiting call.
  absl::Status Serve();
  void Rule(uint64_t id, ExecAction action);
  absl::Status Reinspect(uint64_t id);

  // Each only once.
  void ReportRefusals(wire::Ended& ended);

 private:
  struct WaitingExec {
    seccomp_notif call;
    // Of the text in `SHELL -c TEXT`, or 0.
    uint64_t text_address;
    std::string kind;
  };

  struct FirstExec {
    wire::Exec exec;
    std::vector<Handle> contents;
    int error = 0;
  };

  absl::Status OpenLine(const seccomp_notif& call) const;
  absl::Status ServeFirstExec(const seccomp_notif& call);
  absl::Status ServeExec(const seccomp_notif& call);
  absl::Status AskHost(const wire::Exec& exec,
                       const std::vector<Handle>& contents);
  void FailUninspected(const seccomp_notif& call, const absl::Status& cause);
  void Count(const seccomp_notif& call, absl::string_view cause);

  const Listener& listener_;
  Handle relayed_;
  const Channel& host_;
  // May be null.
  ConnectionBroker* connections_;
  bool may_chroot_;
  bool guards_execs_;
  std::optional<FirstExec> first_;
  bool send_content_ = false;
  std::map<uint64_t, WaitingExec> waiting_;
  // The kinds of exec that the host has allowed for the rest of the run.
  std::set<std::string> standing_;
  std::vector<wire::RefusedCall> refused_;
};

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_CALLS_CALL_LISTENER_H_
