#ifndef BAILIFF_SERVE_MCP_ARGUMENTS_H_
#define BAILIFF_SERVE_MCP_ARGUMENTS_H_

// A tool's arguments as its method's request.

#include <cstddef>
#include <string>

#include "absl/status/status.h"
#include "base/json/value.h"
#include "google/protobuf/message.h"
#include "serve/mcp/tools.h"

namespace bailiff::serve::mcp {

struct Defaults {
  // Bytes in one result.
  size_t budget = 0;
  // The connection's own, if it has one.
  std::string resident;
};

// Fills in the request, with defaults that keep a wait short and a page within
// the budget.
absl::Status ReadArguments(const Tool& tool, json::Value arguments,
                           const Defaults& defaults,
                           google::protobuf::Message& request);

// The service's error for that request, with fields spelled as in the schema.
absl::Status InSchemaSpelling(const absl::Status& error,
                              const google::protobuf::Message& request);

}  // namespace bailiff::serve::mcp

#endif  // BAILIFF_SERVE_MCP_ARGUMENTS_H_
