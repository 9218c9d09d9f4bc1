#ifndef BAILIFF_SERVE_STDIO_SERVER_H_
#define BAILIFF_SERVE_STDIO_SERVER_H_

#include <memory>
#include <stop_token>

#include "absl/status/status.h"
#include "bailiff/policy.h"
#include "base/handle.h"
#include "serve/options.h"
#include "serve/stdio/codec.h"

namespace bailiff::serve {

struct Connection {
  Handle::Native input;
  Handle::Native output;
  std::unique_ptr<Codec> codec;
};

// Serves one client until its input ends and all of it is answered. When the
// token stops or the client can no longer read, the calls are cancelled first.
absl::Status Serve(const Policy& policy, ServiceOptions options,
                   Connection connection, const std::stop_token& stop);

}  // namespace bailiff::serve

#endif  // BAILIFF_SERVE_STDIO_SERVER_H_
