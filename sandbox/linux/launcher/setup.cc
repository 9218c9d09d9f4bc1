#include "sandbox/linux/launcher/setup.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <future>
#include <system_error>
#include <thread>

#include "base/processor.h"
#include "base/status_macros.h"
#include "sandbox/linux/launcher/broker/slow_open.h"
#include "sandbox/linux/launcher/calls/process_memory.h"
#include "sandbox/linux/launcher/command.h"
#include "sandbox/linux/launcher/limits/rlimits.h"
#include "sandbox/linux/launcher/namespaces.h"
#include "sandbox/linux/wire/landlock_abi.h"
#include "sandbox/mask_count.h"

namespace bailiff {
namespace {

absl::Status Isolate(const Heritage& heritage) {
  if (getpid() != 1) {
    RETURN_IF_ERROR(
        CheckCall(prctl(PR_SET_CHILD_SUBREAPER, 1), "become a subreaper"));
    // Only pid 1 is spared what a command sends to every process.
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, nullptr);
  }
  if (heritage.setup.isolation() != wire::NAMESPACES) return absl::OkStatus();
  RETURN_IF_ERROR(
      KeepIdentity(heritage.host_proc, heritage.user, heritage.group));
  return LeaveHostNamespaces(heritage.shares_namespaces());
}

// The command's process is a fork, so it has this text at this same address.
bool CanReadMemoryOf(pid_t command) {
  static constexpr char kText[] = "probe";
  return ProcessMemory(command)
      .ReadString(reinterpret_cast<uint64_t>(&kText[0]))
      .ok();
}

// The broker's first thread. It is made early for the sake of `before`.
class BrokerThread {
 public:
  // Returns what `before` did, on the new thread.
  absl::Status Start(absl::FunctionRef<absl::Status()> before) {
    std::promise<absl::Status> done;
    std::future<absl::Status> result = done.get_future();
    RETURN_IF_ERROR(Spawn([before, done = std::move(done),
                           given = broker_.get_future()]() mutable {
      done.set_value(before());
      if (Broker* broker = given.get()) broker->Receive();
    }));
    started_ = true;
    return result.get();
  }

  absl::Status Serve(Broker* broker) {
    if (!started_) return Spawn([broker] { broker->Receive(); });
    broker_.set_value(broker);
    started_ = false;
    return absl::OkStatus();
  }

  BrokerThread() = default;
  BrokerThread(const BrokerThread&) = delete;
  BrokerThread& operator=(const BrokerThread&) = delete;
  ~BrokerThread() {
    if (started_) broker_.set_value(nullptr);
  }

 private:
  static absl::Status Spawn(auto work) {
    try {
      std::thread(std::move(work)).detach();
      return absl::OkStatus();
    } catch (const std::system_error& failure) {
      return absl::ErrnoToStatus(failure.code().value(), "start the broker");
    }
  }

  std::promise<Broker*> broker_;
  bool started_ = false;
};

class SandboxBuilder {
 public:
  SandboxBuilder(const Heritage& heritage, const wire::Prepare& request,
                 const std::string& name, Prepared& sandbox)
      : heritage_(heritage),
        request_(request),
        spec_(request.spec()),
        name_(name),
        isolation_(heritage.setup.isolation()),
        own_network_(isolation_ == wire::NAMESPACES &&
                     !spec_.share_host_network() && !spec_.resident()),
        sandbox_(sandbox) {}

  absl::Status Build() {
    BlockSlowOpenSignal();
    RETURN_IF_ERROR(Isolate(heritage_));
    RETURN_IF_ERROR(isolation_ == wire::NAMESPACES ? BeginInNewRoot()
                                                   : BeginInHostRoot());
    // Init keeps its capabilities, so no command may trace it or read its
    // /proc.
    RETURN_IF_ERROR(
        CheckCall(prctl(PR_SET_DUMPABLE, 0), "stop being dumpable"));
    if (own_network_) RETURN_IF_ERROR(JoinCommandsNetwork());
    ASSIGN_OR_RETURN(Handle listener, AwaitConfined());
    sandbox_.ready.set_exec_guard(listener.valid() && reads_memory_);
    sandbox_.ready.set_broker(listener.valid() && traps_.file_calls());
    sandbox_.ready.set_init_pid(HostPid(heritage_.host_proc));
    const bool helps_overlay = listener.valid() && traps_.overlay_calls();
    sandbox_.listener = new Listener(std::move(listener));
    RETURN_IF_ERROR(ConfineConnections());
    RETURN_IF_ERROR(HandOverPaths());
    RETURN_IF_ERROR(CoverFiles());
    if (sandbox_.ready.broker() || helps_overlay) {
      RETURN_IF_ERROR(StartBroker());
    }
    return AwaitConfined().status();
  }

 private:
  // The mounts bound what the broker can reach.
  absl::Status BeginInNewRoot() {
    RETURN_IF_ERROR(ForkCommand([&] {
      return NewCgroup(heritage_.cgroups, name_, spec_.limits()).Join();
    }));
    ChooseTraps();
    if (!request_.spare()) MoveToAnotherProcessor(sandbox_.command);
    ASSIGN_OR_RETURN(sandbox_.view,
                     EnterNewRoot(spec_, heritage_.cgroups.View(name_),
                                  heritage_.setup.temp_bytes()));
    return absl::OkStatus();
  }

  // Landlock bounds what the broker can reach. A thread can only look into
  // processes whose rules lie within its own, so it is the one that forks.
  absl::Status BeginInHostRoot() {
    const bool confine = isolation_ == wire::LANDLOCK_ONLY;
    ASSIGN_OR_RETURN(sandbox_.view,
                     StayInHostRoot(spec_, heritage_.temp.Folder(),
                                    heritage_.temp.HomeFor(name_), confine));
    const NewCgroup cgroup(heritage_.cgroups, name_, spec_.limits());
    const auto fork_command = [&] {
      return ForkCommand([&] { return cgroup.Join(); });
    };
    if (!confine) return fork_command();
    RETURN_IF_ERROR(thread_.Start([&] {
      RETURN_IF_ERROR(LandlockRules::Enforce(sandbox_.view.rules.ruleset()));
      return fork_command();
    }));
    ChooseTraps();
    return absl::OkStatus();
  }

  absl::Status ForkCommand(absl::FunctionRef<int()> join_cgroup) {
    ASSIGN_OR_RETURN(auto ends, Channel::CreatePair());
    sandbox_.command = fork();
    RETURN_IF_ERROR(CheckCall(sandbox_.command, "start the command's process"));
    if (sandbox_.command == 0) {
      RunCommandProcess({isolation_, own_network_, spec_.limits(), join_cgroup,
                         request_.filter()},
                        heritage_.host_proc, ends.second);
    }
    sandbox_.to_command = std::move(ends.first);
    return absl::OkStatus();
  }

  // After a failure to send, `AwaitConfined` tells what the process last said.
  void ChooseTraps() {
    // With namespaces, /proc is the host's for now, and read-only later.
    reads_memory_ =
        !(isolation_ == wire::NAMESPACES && ProcessMemory::GoesThroughProc()) &&
        CanReadMemoryOf(sandbox_.command);
    traps_.set_file_calls(
        reads_memory_ && LandlockAbi() > 0 && !spec_.without_broker() &&
        std::ranges::none_of(spec_.extra_syscalls(), NeedsKernelsOwn));
    traps_.set_overlay_calls(
        reads_memory_ && !traps_.file_calls() &&
        std::ranges::any_of(spec_.grants(),
                            [](const internal::Grant& grant) {
                              return grant.kind() == internal::Grant::WRITE &&
                                     !grant.overlay_folder().empty();
                            }) &&
        std::ranges::none_of(spec_.extra_syscalls(), NeedsKernelsOwn));
    traps_.set_sockets(traps_.file_calls() && spec_.broker_connections());
    traps_.set_listings(spec_.broker_sees_listings());
    if (!sandbox_.to_command.Send(traps_).ok()) sandbox_.to_command.Shutdown();
  }

  absl::Status ConfineConnections() {
    if (!spec_.broker_connections()) return absl::OkStatus();
    if (sandbox_.ready.broker()) {
      sandbox_.ready.set_brokers_connections(true);
      sandbox_.connections = std::make_unique<ConnectionBroker>(
          *sandbox_.listener, spec_, heritage_.loopback);
    } else if (LandlockAbi() < kLandlockPorts &&
               spec_.bind_ports_size() + spec_.connect_ports_size() > 0) {
      return absl::FailedPreconditionError(
          "without namespaces, granting a port needs the broker or Landlock 4 "
          "(Linux 6.7)");
    }
    return absl::OkStatus();
  }

  absl::Status HandOverPaths() const {
    // The sandbox's own: through the host's, uid 0 could change its mode.
    ASSIGN_OR_RETURN(
        const Handle null,
        Handle::Adopt(open("/dev/null", O_RDONLY | O_CLOEXEC), "/dev/null"));
    const LandlockRules& rules = sandbox_.view.rules;
    const int given[] = {
        null.get(),
        (sandbox_.ready.broker() ? rules.floor() : rules.ruleset()).get()};
    wire::Paths paths;
    paths.set_without_landlock(!rules.ruleset().valid());
    return sandbox_.to_command.Send(
        paths, {given, paths.without_landlock() ? 1U : 2U});
  }

  absl::Status JoinCommandsNetwork() const {
    ASSIGN_OR_RETURN(const Handle network, sandbox_.to_command.ReceiveReply());
    return CheckCall(setns(network.get(), CLONE_NEWNET),
                     "enter the network namespace");
  }

  absl::StatusOr<Handle> AwaitConfined() {
    wire::Confined report;
    absl::StatusOr<std::vector<Handle>> handles =
        sandbox_.to_command.Receive(report);
    if (!handles.ok()) {
      return absl::ResourceExhaustedError(
          "the command's process died before it began: is a limit too low?");
    }
    if (report.has_failure()) return ToStatus(report.failure());
    sandbox_.ready.set_command_pid(report.host_pid());
    sandbox_.ready.set_cgroup_version(report.cgroup_version());
    return handles->empty() ? Handle() : std::move(handles->front());
  }

  absl::Status CoverFiles() {
    if (!sandbox_.view.masks) return absl::OkStatus();
    const bool brokered = sandbox_.ready.broker();
    if (!brokered) {
      RETURN_IF_ERROR(CheckMaskCount(spec_.masks_size()));
      ASSIGN_OR_RETURN(
          sandbox_.mount_table,
          Handle::Adopt(open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC),
                        "watch the mounts"));
    }
    return sandbox_.view.masks->CoverAll(spec_, brokered);
  }

  absl::Status StartBroker() {
    const std::optional<Masks>& masks = sandbox_.view.masks;
    ASSIGN_OR_RETURN(Proc proc, Proc::Open());
    ASSIGN_OR_RETURN(Pipe relay, Pipe::Create());
    std::unique_ptr<Workbench> bench(new Workbench{
        std::move(proc),
        Areas(spec_, sandbox_.view.private_folders, masks.has_value()),
        masks.has_value(), masks ? masks->covers() : std::set<FileId>()});
    bench->only_helps_overlay = traps_.overlay_calls();
    bench->most_receivers = MostReceivers(spec_.limits());
    bench->first_program = sandbox_.command;
    sandbox_.relayed = std::move(relay.read);
    sandbox_.broker = new Broker(*sandbox_.listener, std::move(relay.write),
                                 spec_.allow_browsers(), std::move(bench));
    return thread_.Serve(sandbox_.broker);
  }

  const Heritage& heritage_;
  const wire::Prepare& request_;
  const internal::SandboxSpec& spec_;
  const std::string& name_;
  const wire::Isolation isolation_;
  const bool own_network_;
  Prepared& sandbox_;
  BrokerThread thread_;
  wire::Traps traps_;
  bool reads_memory_ = false;
};

}  // namespace

absl::StatusOr<Prepared> SetUpSandbox(Heritage& heritage,
                                      const wire::Prepare& request,
                                      const std::string& name) {
  Prepared sandbox;
  RETURN_IF_ERROR(SandboxBuilder(heritage, request, name, sandbox).Build());
  if (sandbox.ready.cgroup_version() != 0) {
    sandbox.cgroup = CgroupEvents(heritage.cgroups, name);
  }
  heritage.cgroups = CgroupHome();
  heritage.host_proc.Close();
  return sandbox;
}

}  // namespace bailiff
