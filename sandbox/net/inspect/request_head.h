#ifndef BAILIFF_SANDBOX_NET_INSPECT_REQUEST_HEAD_H_
#define BAILIFF_SANDBOX_NET_INSPECT_REQUEST_HEAD_H_

#include <string>

#include "absl/status/statusor.h"
#include "sandbox/net/inspect/inspection.h"
#include "sandbox/net/proxy/http_head.h"
#include "sandbox/net/route.h"

namespace bailiff::net {

// What is to be judged of a command's request, if it is one that can be served.
absl::StatusOr<Request> RequestOf(const HttpHead& head);

// The head that the server gets. It is written anew from what was judged, so
// the server cannot read it differently. `upstream` is the route to a proxy
// that is to pass it on, or null.
std::string HeadForServer(const HttpHead& head, const Request& request,
                          const Passage& passage, const Route* upstream);

}  // namespace bailiff::net

#endif  // BAILIFF_SANDBOX_NET_INSPECT_REQUEST_HEAD_H_
