#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "base/status_macros.h"
#include "sandbox/linux/filter/default_filter.h"
#include "sandbox/linux/filter/syscall_filter.h"
#include "sandbox/linux/launcher_process.h"
#include "sandbox/linux/linux_sandbox.h"
#include "sandbox/linux/wire/landlock_abi.h"
#include "sandbox/sandbox.h"

namespace bailiff {
namespace {

wire::Isolation IsolationFor(v1::Level level) {
  if (level == v1::NONE) return wire::UNCONFINED;
  return level == v1::REDUCED ? wire::LANDLOCK_ONLY : wire::NAMESPACES;
}

bool MakesAnySocket(const std::string& extra_call) {
  return extra_call == "socket" || extra_call == "io_uring_setup";
}

FilterOptions FilterFor(const SandboxTraits& traits,
                        const internal::SandboxSpec& spec) {
  FilterOptions options{.resident = traits.resident,
                        .debuggers = spec.allow_debuggers(),
                        .browsers = spec.allow_browsers(),
                        .extra_calls = {spec.extra_syscalls().begin(),
                                        spec.extra_syscalls().end()}};
  if (traits.level == v1::FULL) return options;
  // Without namespaces, what Landlock cannot confine is not made at all.
  options.shares_processes = true;
  options.unix_sockets = traits.landlock_abi >= kLandlockSocketFiles;
  options.tcp_sockets = traits.shares_network || traits.has_granted_ports;
  options.other_sockets = traits.shares_network;
  return options;
}

class LinuxFactory final : public SandboxFactory {
 public:
  explicit LinuxFactory(Options options) : options_(std::move(options)) {}

  absl::Status Launch(Handle::Native shared_temp) {
    ASSIGN_OR_RETURN(auto launcher,
                     LauncherProcess::Spawn(options_.launcher_folder));
    wire::LauncherSetup setup;
    setup.set_isolation(IsolationFor(options_.level));
    setup.set_temp_bytes(options_.temp_bytes);
    setup.set_temp_parent(options_.temp_parent);
    setup.set_cgroup(options_.cgroup);
    setup.set_resident(options_.resident);
    setup.set_share_host_network(options_.share_host_network);
    const size_t count = shared_temp == Handle::kInvalid ? 0 : 1;
    RETURN_IF_ERROR(launcher->channel().Send(setup, {&shared_temp, count}));
    launcher_ = std::move(launcher);
    return absl::OkStatus();
  }

  absl::StatusOr<std::unique_ptr<Sandbox>> Prepare(
      const internal::SandboxSpec& spec, bool spare) override {
    SandboxTraits traits{.level = options_.level,
                         .landlock_abi = landlock_abi_,
                         .shares_network = spec.share_host_network(),
                         .has_granted_ports = !spec.bind_ports().empty() ||
                                              !spec.connect_ports().empty(),
                         .any_socket = std::ranges::any_of(
                             spec.extra_syscalls(), MakesAnySocket),
                         .limits = spec.limits(),
                         .temp_bytes = options_.temp_bytes,
                         .resident = options_.resident};
    if (options_.resident &&
        spec.share_host_network() != options_.share_host_network) {
      return absl::FailedPreconditionError(
          "a rule cannot give one command of a resident the host's network. "
          "Run it outside the resident");
    }
    wire::ToLauncher message;
    *message.mutable_prepare()->mutable_spec() = spec;
    message.mutable_prepare()->mutable_spec()->set_resident(options_.resident);
    message.mutable_prepare()->mutable_spec()->set_broker_connections(
        traits.level == v1::REDUCED && !traits.shares_network &&
        !traits.any_socket);
    message.mutable_prepare()->set_spare(spare);
    if (options_.level != v1::NONE) {
      ASSIGN_OR_RETURN(*message.mutable_prepare()->mutable_filter(),
                       Filter(FilterFor(traits, spec)));
    }
    ASSIGN_OR_RETURN(auto control, Channel::CreatePair());
    ASSIGN_OR_RETURN(auto sockets, Channel::CreatePair());
    RETURN_IF_ERROR(Send(
        message, {{control.second.descriptor(), sockets.second.descriptor()}}));
    return MakeLinuxSandbox(std::move(traits), std::move(control.first),
                            std::move(sockets.first));
  }

  absl::StatusOr<Handle> ShareTemp() override {
    wire::ToLauncher message;
    message.mutable_share_temp();
    return Fetch(message);
  }

  std::shared_ptr<InsideNetwork> network() override {
    return std::make_shared<NetworkOfLauncher>(*this);
  }

  bool IsWhole() override {
    const std::lock_guard lock(mutex_);
    pollfd launcher{launcher_->channel().descriptor(), 0};
    return poll(&launcher, 1, 0) <= 0;
  }

  void Park(Handle::Native slow_to_close) override {
    wire::ToLauncher message;
    message.mutable_park();
    Send(message, {{slow_to_close}}).IgnoreError();
  }

 private:
  class NetworkOfLauncher final : public InsideNetwork {
   public:
    explicit NetworkOfLauncher(LinuxFactory& factory) : factory_(factory) {}

    absl::StatusOr<Handle> MakeSocket(int domain, int type,
                                      int protocol) override {
      wire::ToLauncher message;
      message.mutable_socket()->set_domain(domain);
      message.mutable_socket()->set_type(type);
      message.mutable_socket()->set_protocol(protocol);
      return factory_.Fetch(message);
    }

    // The launcher is its child.
    int64_t init_pid() const override { return getpid(); }

   private:
    LinuxFactory& factory_;
  };

  absl::StatusOr<Handle> Fetch(const wire::ToLauncher& message) {
    ASSIGN_OR_RETURN(auto reply, Channel::CreatePair());
    RETURN_IF_ERROR(Send(message, {{reply.second.descriptor()}}));
    reply.second = Channel();
    return reply.first.ReceiveReply();
  }

  absl::StatusOr<std::string> Filter(const FilterOptions& options) {
    if (options == FilterOptions{}) return std::string(DefaultFilter());
    const std::lock_guard lock(mutex_);
    std::string& filter = filters_[options];
    if (filter.empty()) {
      ASSIGN_OR_RETURN(filter, CompileFilter(options));
    }
    return filter;
  }

  // A launcher that somebody killed is replaced. Its /tmp went with it.
  absl::Status Send(const wire::ToLauncher& message,
                    std::span<const int> descriptors) {
    const std::lock_guard lock(mutex_);
    absl::Status sent = launcher_->channel().Send(message, descriptors);
    if (!absl::IsOutOfRange(sent)) return sent;
    if (options_.resident) {
      return absl::UnavailableError(
          "the resident's launcher or keeper was killed");
    }
    RETURN_IF_ERROR(Launch(Handle::kInvalid));
    return launcher_->channel().Send(message, descriptors);
  }

  const Options options_;
  const int landlock_abi_ = LandlockAbi();
  std::mutex mutex_;
  std::unique_ptr<LauncherProcess> launcher_;
  std::map<FilterOptions, std::string> filters_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<SandboxFactory>> SandboxFactory::Create(
    const Options& options) {
  auto factory = std::make_unique<LinuxFactory>(options);
  RETURN_IF_ERROR(factory->Launch(options.shared_temp));
  return factory;
}

absl::Status SandboxFactory::Validate(const internal::SandboxSpec& spec) {
  for (const std::string& name : spec.extra_syscalls()) {
    RETURN_IF_ERROR(CheckExtraCall(name));
  }
  return absl::OkStatus();
}

}  // namespace bailiff
