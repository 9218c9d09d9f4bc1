#ifndef BAILIFF_SERVE_MCP_FILE_RESULTS_H_
#define BAILIFF_SERVE_MCP_FILE_RESULTS_H_

// How files, searches and edits read to a model.

#include <cstddef>
#include <optional>

#include "google/protobuf/message.h"
#include "serve/mcp/results.h"

namespace bailiff::serve::mcp {

// Has a request ask for what `PresentFiles` shows. Any other stays as it is.
void SuitFilesToModel(google::protobuf::Message& request, size_t budget);

// Nothing for a response of another kind.
std::optional<ToolResult> PresentFiles(
    const google::protobuf::Message& response, size_t budget);

}  // namespace bailiff::serve::mcp

#endif  // BAILIFF_SERVE_MCP_FILE_RESULTS_H_
