#ifndef BAILIFF_SERVE_MCP_SERVER_H_
#define BAILIFF_SERVE_MCP_SERVER_H_

// The service as a Model Context Protocol server. docs/mcp.md is the guide.

#include <cstddef>
#include <stop_token>

#include "absl/status/status.h"
#include "bailiff/policy.h"
#include "base/handle.h"
#include "serve/mcp/tools.h"
#include "serve/options.h"

namespace bailiff::serve::mcp {

struct ServerOptions {
  ServiceOptions service;
  Handle::Native input;
  Handle::Native output;
  // Bytes of output or of a file in one result.
  size_t budget = 32 << 10;
  Listing listing = Listing::kCore;
  // Each command gets a new sandbox, and not the connection's resident.
  bool fresh = false;
};

// Ends as `serve::Serve` does.
absl::Status Serve(const Policy& policy, const ServerOptions& options,
                   const std::stop_token& stop);

}  // namespace bailiff::serve::mcp

#endif  // BAILIFF_SERVE_MCP_SERVER_H_
