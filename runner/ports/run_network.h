#ifndef BAILIFF_RUNNER_PORTS_RUN_NETWORK_H_
#define BAILIFF_RUNNER_PORTS_RUN_NETWORK_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bailiff/v1/network.pb.h"
#include "bailiff/v1/result.pb.h"
#include "base/host.h"
#include "policy/network/host_rules.h"
#include "runner/ports/learnt_access.h"
#include "runner/ports/port_claim.pb.h"
#include "runner/ports/request_judge.h"
#include "sandbox/inside_network.h"
#include "sandbox/spec.pb.h"

namespace bailiff {

// One run's published ports, granted ports and proxy. It costs nothing when the
// settings ask for none. Safe to share between threads.
class RunNetwork {
 public:
  // For a command whose network is a resident's.
  struct Sharing {
    // The resident keeps the ports of these settings open itself.
    v1::NetworkPolicy served;
    // Its rules, with what has been granted by now.
    std::function<std::shared_ptr<const ports::HostRules>()> hosts;
    // A proxy, even if no host is allowed yet.
    bool proxy = false;
    // The command has a rule's grant, which other commands must not use.
    bool exclusive = false;
  };

  struct Options {
    // The policy's settings with the plan's grants merged in.
    v1::NetworkPolicy settings;
    // Ports of the host's loopback that the runner's own jobs have published.
    // The command reaches them, and does not publish on them a second time.
    std::vector<uint32_t> sibling_ports;
    // False when the command will use the host's network.
    bool own_network = true;
    // For a company's upstream proxy. Read only by `Reserve`.
    const Host* host = nullptr;
    // Asks the host. It blocks, and may be called from any thread. `Close`
    // stops its token and does not wait for it, so it must own what it uses.
    std::function<bool(const v1::Violation&, std::stop_token)> approve;
    // False for a run that leaves `listen_port` and `publish` to others.
    bool publish = true;
    std::optional<Sharing> resident;
    ports::LearntAccess learnt;
    // These three and `host` are for a run whose requests the proxy reads.
    // The first is called only by `Reserve`, and the others may be null.
    std::function<absl::StatusOr<std::shared_ptr<ports::Trust>>()> trust;
    ports::AskForSecret ask_for_secret;
    ports::RecordRequest record;
  };

  // Before the command starts. A port that a stranger holds is AlreadyExists.
  static absl::StatusOr<std::shared_ptr<RunNetwork>> Reserve(Options options);
  ~RunNetwork();

  // If set, the command needs its files in `ports::kTrustFolder`.
  std::shared_ptr<const ports::Trust> trust() const;

  // Once the sandbox exists, and before the command starts. Returns the
  // variables that the command needs, such as http_proxy. Some of them add to
  // those that it is `given` anyway.
  absl::StatusOr<Variables> Attach(std::shared_ptr<InsideNetwork> inside,
                                   const Variables& given = {});

  // After `Attach`, for the command's spec.
  std::vector<internal::LoopbackRoute> routes() const;

  std::vector<v1::PortMapping> published() const;

  // For the functions of ownership.h. It names the run's processes from
  // `Attach` until `Close`.
  ports::PortClaim claim() const;

  // The ports that the run's own processes listen on, by the kernel's tables.
  // `host` is 0 for one that the host cannot reach.
  absl::StatusOr<std::vector<v1::PortMapping>> Listening() const;

  // Adds a note if the end of the command's output shows that it lacked the
  // network, and those on its requests. `result` has its plan and its exit
  // code.
  void AddHint(absl::string_view complaints, v1::RunResult& result) const;

  // What has been refused since the last call.
  std::vector<v1::Violation> TakeViolations();

  // Frees every port before it returns, and gives what was refused. What the
  // command had already sent gets half a second to arrive.
  std::vector<v1::Violation> Close();

 private:
  struct State;
  explicit RunNetwork(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_PORTS_RUN_NETWORK_H_
