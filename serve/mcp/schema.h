#ifndef BAILIFF_SERVE_MCP_SCHEMA_H_
#define BAILIFF_SERVE_MCP_SCHEMA_H_

#include <span>
#include <string>

#include "serve/mcp/tools.h"

namespace bailiff::serve::mcp {

// The array that `tools/list` gives. Each tool's JSON Schema is derived from
// its method's request, and described by the comments in proto/.
std::string DescribeTools(std::span<const Tool* const> tools,
                          bool commands_reach_network);

}  // namespace bailiff::serve::mcp

#endif  // BAILIFF_SERVE_MCP_SCHEMA_H_
