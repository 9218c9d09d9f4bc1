// A command on Windows shares the host's network, so there is nothing to relay.
// A policy that needs the gateway is refused before any of this is called.

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "sandbox/net/gateway.h"
#include "sandbox/net/inspect/own_request.h"
#include "sandbox/net/owners/socket_table.h"
#include "sandbox/net/socket.h"
#include "sandbox/net/tls/tls.h"

namespace bailiff::net {
namespace {

absl::Status NoGateway() {
  return absl::FailedPreconditionError(
      "on Windows a command has no network of its own, and so no proxy or "
      "relayed port");
}

}  // namespace

absl::Status Listener::Probe(Endpoint at) {
  ASSIGN_OR_RETURN(const auto sockets, HostListeners());
  const IpAddress any = at.address.is_v4() ? IpAddress::V4(0) : IpAddress();
  for (const ListeningSocket& socket : sockets) {
    if (socket.endpoint == at || socket.endpoint == Endpoint{any, at.port}) {
      return absl::AlreadyExistsError(at.ToString() + " is in use");
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Listener> Listener::Open(InsideNetwork*, Endpoint) {
  return NoGateway();
}

Listener::~Listener() = default;

absl::StatusOr<std::vector<IpAddress>> ResolveName(const std::string&) {
  return NoGateway();
}

absl::StatusOr<std::vector<IpAddress>> InterfaceAddresses() {
  return NoGateway();
}

absl::StatusOr<std::unique_ptr<CertificateAuthority>>
CertificateAuthority::Create() {
  return absl::FailedPreconditionError(
      absl::StrCat("network.credential and network.allow_request need Linux: ",
                   NoGateway().message()));
}

absl::StatusOr<TlsContext> ClientContext(const std::vector<std::string>&,
                                         const std::string&) {
  return NoGateway();
}

std::string JavaTrustStore(const std::vector<std::string>&) { return ""; }

absl::Status GetForWatchers(const Target&, const Route&, const std::string&,
                            const std::stop_token&) {
  return NoGateway();
}

class Gateway::Server {};

absl::StatusOr<std::unique_ptr<Gateway>> Gateway::Start(Options) {
  return NoGateway();
}

Gateway::~Gateway() = default;

}  // namespace bailiff::net
