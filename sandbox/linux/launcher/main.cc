// The launcher makes sandboxes on the host's behalf. It exists because the host
// may be large and have threads: cloning it would be slow and unsafe, and a
// process with threads cannot enter a user namespace at all.

#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <map>
#include <string>
#include <vector>

#include "base/status_macros.h"
#include "sandbox/linux/launcher/descriptors.h"
#include "sandbox/linux/launcher/init.h"
#include "sandbox/linux/launcher/namespaces.h"
#include "sandbox/linux/launcher/resident.h"
#include "sandbox/linux/launcher/signing_client.h"
#include "sandbox/linux/wire/channel.h"

namespace bailiff {
namespace {

// An ignored signal stays ignored through every exec. This asks the kernel
// directly, since libc refuses to touch the two that posix_spawn leaves so.
void ResetSignalHandlers() {
  const uint64_t default_action[4] = {};
  for (int signal = 1; signal < NSIG; ++signal) {
    syscall(SYS_rt_sigaction, signal, default_action, nullptr,
            sizeof(uint64_t));
  }
}

// A shutdown sends it to every process. The launcher and each init have to last
// while the host stops its commands, and then end with it.
void BlockTermination() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
}

// A spare sandbox is made when another has ended, or after this long.
constexpr int kSpareDelayMs = 3;

struct Order {
  wire::Prepare request;
  Channel control;
  Channel sockets;
};

class Launcher {
 public:
  void Run() {
    // Kept, to be told to each sandbox that is asked for.
    health_ = SetUp();
    while (Serve()) {
    }
    // Each init sees the host go, and ends its sandbox.
    while (!sandboxes_.empty() && Reap(0)) {
    }
    heritage_.temp.Release();
  }

 private:
  absl::Status SetUp() {
    RETURN_IF_ERROR(CloseAllExcept({kLauncherDescriptor}));
    ASSIGN_OR_RETURN(std::vector<Handle> shared,
                     host_.Receive(heritage_.setup));
    ASSIGN_OR_RETURN(children_, WatchChildren());
    ASSIGN_OR_RETURN(
        heritage_.host_process,
        Handle::Adopt(static_cast<int>(syscall(SYS_pidfd_open, getppid(), 0)),
                      "watch the host"));
    ASSIGN_OR_RETURN(heritage_.host_proc, OpenPath("/proc"));
    RETURN_IF_ERROR(CheckCall(chdir("/"), "enter /"));
    RETURN_IF_ERROR(
        CheckCall(getrandom(&next_name_, sizeof next_name_, 0), "getrandom"));
    heritage_.user = geteuid();
    heritage_.group = getegid();
    heritage_.cgroups = CgroupHome::Open(heritage_.setup.cgroup());
    ASSIGN_OR_RETURN(
        heritage_.temp,
        SharedTemp::Create(heritage_.setup, heritage_.host_proc,
                           shared.empty() ? Handle() : std::move(shared[0])));
    if (heritage_.shares_namespaces()) {
      ASSIGN_OR_RETURN(keeper_,
                       ShareNamespaces(heritage_.setup, heritage_.host_proc));
    } else if (heritage_.setup.resident()) {
      ASSIGN_OR_RETURN(heritage_.loopback, LoopbackRecord::Create());
    }
    return absl::OkStatus();
  }

  // False once the host has gone.
  bool Serve() {
    pollfd sources[] = {{heritage_.host_process.get(), POLLIN},
                        {children_.get(), POLLIN},
                        {host_.descriptor(), POLLIN}};
    const int ready = TEMP_FAILURE_RETRY(poll(
        sources, std::size(sources), orders_.empty() ? -1 : kSpareDelayMs));
    if (ready < 0 || sources[0].revents != 0) return false;
    if (ready == 0) FillOrders();
    if (sources[2].revents != 0 && !ObeyHost()) return false;
    if (sources[1].revents != 0) {
      AcknowledgeChildren(children_);
      while (Reap(WNOHANG)) {
      }
      FillOrders();
    }
    return true;
  }

  bool ObeyHost() {
    wire::ToLauncher message;
    absl::StatusOr<std::vector<Handle>> handles = host_.Receive(message);
    if (!handles.ok() || handles->empty()) return false;
    if (message.has_park()) {
      parked_.push_back(std::move(handles->front()));
      return true;
    }
    Channel reply(std::move(handles->front()));
    if (message.has_share_temp()) {
      reply.SendReply(health_.ok() ? heritage_.temp.Share() : health_)
          .IgnoreError();
      return true;
    }
    if (message.has_socket()) {
      reply.SendReply(health_.ok() ? MakeSocket(message.socket()) : health_)
          .IgnoreError();
      return true;
    }
    orders_.push_back({std::move(*message.mutable_prepare()), std::move(reply),
                       Channel(std::move(handles->back()))});
    if (!orders_.back().request.spare()) FillOrders();
    return true;
  }

  void FillOrders() {
    for (const Order& order : std::exchange(orders_, {})) {
      const absl::Status started =
          StartInit(order.request, order.control, order.sockets);
      if (started.ok()) continue;
      wire::FromInit answer;
      *answer.mutable_failure() = ToFailure(started);
      order.control.Send(answer).IgnoreError();
    }
  }

  absl::Status StartInit(const wire::Prepare& request, const Channel& control,
                         const Channel& sockets) {
    RETURN_IF_ERROR(health_);
    const std::string name = absl::StrCat("bailiff-", absl::Hex(next_name_++));
    // Init makes the other namespaces itself, so that sandboxes are set up side
    // by side. Its own user namespace gives it no power over another sandbox.
    uint64_t namespaces = 0;
    if (heritage_.setup.isolation() == wire::NAMESPACES) {
      namespaces = CLONE_NEWUSER | (keeper_ == 0 ? CLONE_NEWPID : 0);
    }
    const auto pid = static_cast<pid_t>(
        syscall(SYS_clone, namespaces | SIGCHLD, nullptr, nullptr, nullptr, 0));
    RETURN_IF_ERROR(CheckNamespaceCall(pid, namespaces != 0
                                                ? "make user and pid namespaces"
                                                : "start the sandbox's init"));
    if (pid == 0) {
      prctl(PR_SET_NAME, "bailiff-init");
      RunInit(heritage_, request, name, control, sockets);
    }
    sandboxes_[pid] = name;
    return absl::OkStatus();
  }

  bool Reap(int options) {
    int status = 0;
    const pid_t pid =
        waitpid(-1, &status, options | (keeper_ != 0 ? WUNTRACED : 0));
    // Nothing would bound its processes, or give back the workspace's lock.
    if (pid > 0 && WIFSTOPPED(status)) return kill(pid, SIGKILL) == 0;
    if (pid > 0 && pid == keeper_) {
      keeper_ = 0;
      health_ = absl::UnavailableError("the resident's keeper was killed");
      host_.Shutdown();
    }
    if (pid > 0 && keeper_ != 0 && status != 0) kill(keeper_, SIGCHLD);
    if (const auto ended = sandboxes_.extract(pid)) {
      heritage_.cgroups.Remove(ended.mapped());
      heritage_.temp.RemoveHome(ended.mapped());
    }
    return pid > 0;
  }

  Channel host_{Handle(kLauncherDescriptor)};
  absl::Status health_;
  Heritage heritage_;
  Handle children_;
  pid_t keeper_ = 0;
  uint64_t next_name_ = 0;
  // By init's pid: the name of its cgroup, and of its folders.
  std::map<pid_t, std::string> sandboxes_;
  std::vector<Order> orders_;
  std::vector<Handle> parked_;
};

}  // namespace
}  // namespace bailiff

int main(int argc, char** argv) {
  // The host gives it no arguments. Git does.
  if (argc > 1) return bailiff::RunSigningClient({argv, argv + argc});
  prctl(PR_SET_NAME, "bailiff-launch");
  // Or each init's broker would map a heap of its own while the command waits.
  mallopt(M_ARENA_MAX, 1);
  bailiff::ResetSignalHandlers();
  bailiff::BlockTermination();
  bailiff::Launcher().Run();
  return 0;
}
