#ifndef BAILIFF_SANDBOX_NET_INSPECT_INSPECTED_CONNECTION_H_
#define BAILIFF_SANDBOX_NET_INSPECT_INSPECTED_CONNECTION_H_

#include <functional>
#include <memory>
#include <string>

#include "base/handle.h"
#include "sandbox/net/connection.h"
#include "sandbox/net/route.h"

namespace bailiff::net {

// A command and a server, both connected.
struct InspectedEnds {
  Target target;
  // It has an inspection.
  Route route;
  Handle client;
  // What the client has sent for the server already.
  std::string from_client;
  Handle server;
  // Outside a tunnel, the next request may be for another host. This then takes
  // the client back with what it has sent, and must destroy the connection.
  std::function<void(Handle client, std::string received)> hand_back;
};

// Carries one request after another, each once it has been judged. The
// command's connection lasts as long as the server's.
std::unique_ptr<Connection> InspectedConnection(ConnectionContext& context,
                                                InspectedEnds ends,
                                                Connection::Done done);

}  // namespace bailiff::net

#endif  // BAILIFF_SANDBOX_NET_INSPECT_INSPECTED_CONNECTION_H_
