#include "runner/ports/loopback.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "runner/ports/ownership.h"

namespace bailiff::ports {
namespace {

constexpr int kMaxPortDraws = 32;

absl::Status NameHolder(const absl::Status& status, uint16_t port) {
  if (!absl::IsAlreadyExists(status) || port == 0) return status;
  const v1::PortStatus holder =
      CheckPortOwner(port, {}, "").value_or(v1::PortStatus());
  return absl::AlreadyExistsError(
      absl::StrCat("port ", port, " is in use by ", DescribeHolder(holder)));
}

}  // namespace

absl::StatusOr<std::vector<net::Listener>> ListenOnLoopback(
    InsideNetwork* network, uint16_t port) {
  for (int draw = 1;; ++draw) {
    ASSIGN_OR_RETURN(net::Listener v4,
                     net::Listener::Open(network, {net::kLoopbackV4, port}));
    absl::StatusOr<net::Listener> v6 =
        net::Listener::Open(network, {net::kLoopbackV6, v4.endpoint().port});
    if (port == 0 && absl::IsAlreadyExists(v6.status()) &&
        draw < kMaxPortDraws) {
      continue;
    }
    if (!v6.ok() && !absl::IsUnimplemented(v6.status())) return v6.status();
    std::vector<net::Listener> listeners;
    listeners.push_back(std::move(v4));
    if (v6.ok()) listeners.push_back(*std::move(v6));
    return listeners;
  }
}

absl::StatusOr<std::vector<net::Listener>> ReserveHostPort(uint16_t port) {
  auto listeners = ListenOnLoopback(net::kHostNetwork, port);
  if (!listeners.ok()) return NameHolder(listeners.status(), port);
  return listeners;
}

absl::Status CheckHostPortIsFree(uint16_t port) {
  for (const net::IpAddress& address : {net::kLoopbackV4, net::kLoopbackV6}) {
    const absl::Status status = net::Listener::Probe({address, port});
    if (!status.ok() && !absl::IsUnimplemented(status)) {
      return NameHolder(status, port);
    }
  }
  return absl::OkStatus();
}

}  // namespace bailiff::ports
