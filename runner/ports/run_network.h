#ifndef BAILIFF_RUNNER_PORTS_RUN_NETWORK_H_
#define BAILIFF_RUNNER_PORTS_RUN_NETWORK_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/host.h"
#include "proto/network.pb.h"
#include "proto/result.pb.h"
#include "sandbox/inside_network.h"

namespace bailiff {

// One run's published ports, granted ports and proxy. It costs nothing when the
// settings ask for none. Safe to share between threads.
class RunNetwork {
 public:
  struct Options {
    // The policy's settings with the plan's grants merged in.
    v1::NetworkPolicy settings;
    // Ports of the host's loopback that the runner's own jobs have published.
    std::vector<uint32_t> sibling_ports;
    // False when the command will use the host's network.
    bool own_network = true;
    // For a company's upstream proxy.
    const Host* host = nullptr;
    // Asks the host. It blocks, and may be called from any thread.
    std::function<bool(const v1::Violation&, std::stop_token)> approve;
  };

  // Before the command starts. A port that a stranger holds is AlreadyExists.
  static absl::StatusOr<std::shared_ptr<RunNetwork>> Reserve(Options options);

  // Once the sandbox exists, and before the command starts. Returns the
  // variables that the command needs, such as http_proxy.
  absl::StatusOr<Variables> Attach(std::shared_ptr<InsideNetwork> inside);

  std::vector<v1::PortMapping> published() const;

  // The ports that the run's own processes listen on, by the kernel's tables.
  // `host` is 0 for one that the host cannot reach.
  absl::StatusOr<std::vector<v1::PortMapping>> Listening() const;

  // Frees every port before it returns, and gives what was refused.
  std::vector<v1::Violation> Close();
};

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_PORTS_RUN_NETWORK_H_
