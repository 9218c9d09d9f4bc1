#include "sandbox/linux/launcher/init.h"

#include <linux/magic.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "base/status_macros.h"
#include "sandbox/linux/launcher/calls/call_listener.h"
#include "sandbox/linux/launcher/descendants.h"
#include "sandbox/linux/launcher/descriptors.h"
#include "sandbox/linux/launcher/limits/memory_watch.h"
#include "sandbox/linux/launcher/namespaces.h"
#include "sandbox/linux/launcher/terminal.h"
#include "sandbox/linux/wire/cgroup_parents.h"

namespace bailiff {
namespace {

// What the command leaves in the background gets this long to come to rest:
// `>(tee log)` has yet to write, and `server &` to become the server.
constexpr std::chrono::milliseconds kLongestSettling(200);
constexpr int kSettleStepMs = 2;

uint64_t CpuMicroseconds(const rusage& usage) {
  return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1'000'000 +
         usage.ru_utime.tv_usec + usage.ru_stime.tv_usec;
}

bool IsFull(const char* folder) {
  struct statfs info{};
  return statfs(folder, &info) == 0 && info.f_type == TMPFS_MAGIC &&
         (info.f_bavail == 0 || info.f_ffree == 0);
}

void SetVariable(const std::string& entry, internal::CommandSpec& command) {
  const std::string name = entry.substr(0, entry.find('=') + 1);
  for (std::string& existing : *command.mutable_environment()) {
    if (absl::StartsWith(existing, name)) {
      existing = entry;
      return;
    }
  }
  command.add_environment(entry);
}

class Init {
 public:
  Init(Prepared sandbox, const internal::SandboxSpec& spec,
       const Channel& control, const Channel& sockets,
       const Handle& host_process)
      : sandbox_(std::move(sandbox)),
        control_(control),
        sockets_(sockets),
        host_process_(host_process),
        calls_(*sandbox_.listener, std::move(sandbox_.relayed),
               sandbox_.ready.exec_guard(), spec.allow_browsers(), control,
               sandbox_.connections.get()),
        descendants_(sandbox_.command),
        memory_(sandbox_.ready.cgroup_version() == 0 &&
                        spec.limits().memory_bytes() >= kLeastMeasuredMemory
                    ? spec.limits().memory_bytes()
                    : 0) {}

  // However it ends, no other process is left when it returns.
  absl::Status Run() {
    const absl::Status status = Supervise();
    descendants_.KillAll();
    RETURN_IF_ERROR(status);
    RETURN_IF_ERROR(ReportEnd(false));
    // Taking the namespaces down is slow, and would get ahead of the host's
    // reply and of its exit.
    constexpr timespec kHeadStart = {.tv_nsec = 2'000'000};
    nanosleep(&kHeadStart, nullptr);
    return absl::OkStatus();
  }

 private:
  // In the order of urgency.
  enum Source : uint8_t {
    kHostDeath,
    kMounts,
    kControl,
    kCommand,
    kCalls,
    kChildren,
    kSockets,
    kSourceCount
  };

  absl::Status Supervise() {
    ASSIGN_OR_RETURN(children_, WatchChildren());
    RETURN_IF_ERROR(ReportReady());
    bool any_left = descendants_.Reap();
    std::optional<std::chrono::steady_clock::time_point> settled_by;
    while (!killed_ && any_left) {
      // After SIGTERM the whole tree has its grace, not just the command.
      const bool settling =
          !terminating_ && !lingering_ && descendants_.wait_status();
      std::array<pollfd, kSourceCount> sources = Sources();
      const int next_look = started_ ? Tend() : -1;
      const int events =
          TEMP_FAILURE_RETRY(poll(sources.data(), sources.size(),
                                  settling ? kSettleStepMs : next_look));
      RETURN_IF_ERROR(CheckCall(events, "poll"));
      if (settling) {
        const auto now = std::chrono::steady_clock::now();
        if (!settled_by) settled_by = now + kLongestSettling;
        if (now > *settled_by || (events == 0 && IsQuiet())) {
          if (!start_.command().may_linger()) {
            leftovers_ = descendants_.CommandLines();
            break;
          }
          RETURN_IF_ERROR(ReportEnd(true));
          lingering_ = true;
          continue;
        }
      }
      const auto ready = [&](Source one) { return sources[one].revents != 0; };
      if (ready(kHostDeath)) return absl::CancelledError("the host has died");
      if (ready(kMounts)) NoteMask(sandbox_.view.masks->CoverAgain());
      if (ready(kControl) && !killed_) RETURN_IF_ERROR(ObeyHost());
      if (ready(kCommand)) RETURN_IF_ERROR(ReportLaunch());
      if ((sources[kCalls].revents & POLLIN) != 0) {
        RETURN_IF_ERROR(calls_.Serve());
      } else if (ready(kCalls)) {
        callers_gone_ = true;
      }
      if (ready(kChildren)) {
        AcknowledgeChildren(children_);
        any_left = descendants_.Reap();
      }
      if (ready(kSockets)) ServeSocket();
    }
    return absl::OkStatus();
  }

  // Returns the milliseconds until it is due again, or -1.
  int Tend() {
    const int memory = memory_.Check(descendants_);
    const int network =
        sandbox_.connections ? sandbox_.connections->Tend() : -1;
    return std::min(memory, network) < 0 ? std::max(memory, network)
                                         : std::min(memory, network);
  }

  // One look at the tree is not enough, since its threads wake each other
  // meanwhile. One whose call is trapped is asleep too.
  bool IsQuiet() const {
    const auto asleep = descendants_.Sleepers();
    return asleep && !sandbox_.listener->HasUnanswered() &&
           asleep == descendants_.Sleepers();
  }

  std::array<pollfd, kSourceCount> Sources() const {
    std::array<pollfd, kSourceCount> sources{};
    sources[kHostDeath] = {host_process_.get(), POLLIN};
    sources[kMounts] = {sandbox_.mount_table.get(), POLLPRI};
    sources[kControl] = {control_.descriptor(), POLLIN};
    sources[kCommand] = {launching_ ? sandbox_.to_command.descriptor() : -1,
                         POLLIN};
    sources[kCalls] = {callers_gone_ ? -1 : calls_.descriptor(), POLLIN};
    sources[kChildren] = {children_.get(), POLLIN};
    sources[kSockets] = {sockets_closed_ ? -1 : sockets_.descriptor(), POLLIN};
    return sources;
  }

  absl::Status ReportReady() {
    ASSIGN_OR_RETURN(
        const Handle self,
        Handle::Adopt(static_cast<int>(syscall(SYS_pidfd_open, getpid(), 0)),
                      "open a pidfd"));
    wire::FromInit message;
    *message.mutable_ready() = sandbox_.ready;
    return control_.Send(message, {{self.get()}});
  }

  absl::Status ObeyHost() {
    wire::ToInit message;
    ASSIGN_OR_RETURN(std::vector<Handle> handles, control_.Receive(message));
    switch (message.kind_case()) {
      case wire::ToInit::kStart:
        start_ = std::move(*message.mutable_start());
        return StartCommand(std::move(handles));
      case wire::ToInit::kRuling:
        calls_.Rule(message.ruling().id(),
                    static_cast<ExecAction>(message.ruling().action()));
        break;
      case wire::ToInit::kReinspect:
        return calls_.Reinspect(message.reinspect());
      case wire::ToInit::kCover:
        for (const internal::Mask& mask : message.cover().masks()) {
          if (sandbox_.view.masks) NoteMask(sandbox_.view.masks->Cover(mask));
        }
        break;
      case wire::ToInit::kWatch:
        return Watch(message.watch(), std::move(handles));
      case wire::ToInit::kReport:
        return lingering_ ? ReportEnd(true) : absl::OkStatus();
      case wire::ToInit::kSignal:
        Signal(message.signal());
        break;
      case wire::ToInit::KIND_NOT_SET:
        return absl::InternalError("an empty message for init");
    }
    return absl::OkStatus();
  }

  absl::Status Watch(const internal::FileWatch& more,
                     std::vector<Handle> handles) const {
    if (sandbox_.broker == nullptr) return absl::InternalError("no broker");
    sandbox_.broker->Watch(more);
    if (handles.empty()) return absl::OkStatus();
    handles.resize(2);
    return sandbox_.broker->Connect(Channel(std::move(handles[0])), handles[1]);
  }

  absl::Status StartCommand(std::vector<Handle> streams) {
    if (start_.columns() != 0) {
      ASSIGN_OR_RETURN(Terminal terminal,
                       Terminal::Open(start_.columns(), start_.rows()));
      terminal_ = std::move(terminal.master);
      if (sandbox_.broker != nullptr && !sandbox_.view.masks) {
        ASSIGN_OR_RETURN(Handle peer, Handle::Duplicate(terminal.peer.get()));
        sandbox_.broker->SetTerminal(std::move(peer));
      }
      streams.push_back(std::move(terminal.peer));
    }
    if (const std::string& root = sandbox_.view.own_root; !root.empty()) {
      const std::string usual = absl::StrCat("=", kOwnFolder);
      for (std::string& entry :
           *start_.mutable_command()->mutable_environment()) {
        absl::StrReplaceAll({{usual, absl::StrCat("=", root, kOwnFolder)}},
                            &entry);
      }
    }
    for (const std::string& entry : sandbox_.view.variables) {
      SetVariable(entry, *start_.mutable_command());
    }
    std::vector<int> descriptors(streams.size());
    std::ranges::transform(streams, descriptors.begin(), &Handle::get);
    if (sandbox_.connections) sandbox_.connections->SetRoutes(start_.command());
    started_ = launching_ = true;
    RETURN_IF_ERROR(sandbox_.to_command.Send(start_, descriptors));
    calls_.ExpectFirstExec(start_.command());
    return absl::OkStatus();
  }

  // A successful exec closes the command's end of the channel.
  absl::Status ReportLaunch() {
    launching_ = false;
    wire::FromInit message;
    if (sandbox_.to_command.Receive(*message.mutable_launch_failure()).ok()) {
      return control_.Send(message);
    }
    message.mutable_started();
    const Handle terminal = std::move(terminal_);
    return terminal.valid() ? control_.Send(message, {{terminal.get()}})
                            : control_.Send(message);
  }

  void Signal(int signal) {
    if (signal == SIGKILL) {
      killed_ = true;
      return;
    }
    terminating_ = true;
    descendants_.Signal(signal);
    // An interactive shell ignores SIGTERM, and a stopped process never sees
    // it.
    if (start_.columns() != 0) descendants_.Signal(SIGHUP);
    descendants_.Signal(SIGCONT);
  }

  void NoteMask(const absl::Status& covered) {
    if (covered.ok() || killed_) return;
    mask_lost_ = std::string(covered.message());
    killed_ = true;
  }

  void ServeSocket() {
    wire::SocketRequest request;
    sockets_closed_ = !sockets_.Receive(request).ok() ||
                      !sockets_.SendReply(MakeSocket(request)).ok();
  }

  // Each report has what is new since the last.
  absl::Status ReportEnd(bool lingers) {
    if (launching_) RETURN_IF_ERROR(ReportLaunch());
    wire::FromInit message;
    wire::Ended& ended = *message.mutable_ended();
    ended.set_wait_status(descendants_.wait_status().value_or(SIGKILL));
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    ended.set_cpu_time_us(CpuMicroseconds(usage));
    ended.set_command_cpu_time_us(
        CpuMicroseconds(descendants_.command_usage()));
    ended.set_peak_memory_bytes(usage.ru_maxrss * 1024);
    ended.set_memory_reached(sandbox_.cgroup.MemoryReached() ||
                             memory_.reached());
    ended.set_processes_reached(sandbox_.cgroup.ProcessesReached());
    ended.set_lingers(lingers);
    if (sandbox_.view.masks && !lingering_) {
      ended.set_temp_full(IsFull("/tmp") || IsFull("/"));
      for (const std::string& path :
           sandbox_.view.masks->stand_ins().Opened()) {
        ended.add_stand_ins_opened(path);
      }
    }
    for (std::string& line :
         lingers ? descendants_.CommandLines() : leftovers_) {
      ended.add_leftover_argv(std::move(line));
    }
    ended.set_mask_lost(mask_lost_);
    if (sandbox_.broker != nullptr) {
      for (internal::MissedPath& missed : sandbox_.broker->Report(!lingers)) {
        *ended.add_missed() = std::move(missed);
      }
    }
    calls_.ReportRefusals(ended);
    return control_.Send(message);
  }

  Prepared sandbox_;
  const Channel& control_;
  const Channel& sockets_;
  const Handle& host_process_;
  CallListener calls_;
  Descendants descendants_;
  MemoryWatch memory_;
  Handle children_;
  Handle terminal_;
  wire::Start start_;
  std::string mask_lost_;
  std::vector<std::string> leftovers_;
  bool started_ = false;
  bool launching_ = false;
  bool lingering_ = false;
  bool terminating_ = false;
  bool killed_ = false;
  bool callers_gone_ = false;
  bool sockets_closed_ = false;
};

absl::Status Live(Heritage& heritage, const wire::Prepare& request,
                  const std::string& name, const Channel& control,
                  const Channel& sockets) {
  RETURN_IF_ERROR(CloseAllExcept(
      {control.descriptor(), sockets.descriptor(), heritage.host_process.get(),
       heritage.host_proc.get(), heritage.cgroups.memory.get(),
       heritage.cgroups.pids.get()}));
  ASSIGN_OR_RETURN(Prepared sandbox, SetUpSandbox(heritage, request, name));
  return Init(std::move(sandbox), request.spec(), control, sockets,
              heritage.host_process)
      .Run();
}

}  // namespace

void RunInit(Heritage& heritage, const wire::Prepare& request,
             const std::string& name, const Channel& control,
             const Channel& sockets) {
  const absl::Status status = Live(heritage, request, name, control, sockets);
  if (!status.ok()) {
    wire::FromInit message;
    *message.mutable_failure() = ToFailure(status);
    control.Send(message).IgnoreError();
  }
  _exit(0);
}

}  // namespace bailiff
