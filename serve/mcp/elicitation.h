#ifndef BAILIFF_SERVE_MCP_ELICITATION_H_
#define BAILIFF_SERVE_MCP_ELICITATION_H_

// An ASK as a form for the client's user.

#include "bailiff/v1/service.pb.h"
#include "base/json/object.h"
#include "base/json/value.h"

namespace bailiff::serve::mcp {

// The params of `elicitation/create`.
json::Object ApprovalForm(const v1::ApprovalRequest& request);

// Only "accept" approves.
v1::ApprovalAnswer ReadApproval(const json::Value& result);

}  // namespace bailiff::serve::mcp

#endif  // BAILIFF_SERVE_MCP_ELICITATION_H_
