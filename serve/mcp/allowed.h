#ifndef BAILIFF_SERVE_MCP_ALLOWED_H_
#define BAILIFF_SERVE_MCP_ALLOWED_H_

// What a policy permits, in words, so that a model can find another way.

#include <string>

#include "bailiff/policy.h"
#include "bailiff/v1/plan.pb.h"

namespace bailiff::serve::mcp {

// Of the programs that `refused` could not start.
std::string AllowedSubcommands(const Policy& policy, const v1::Plan& refused);
std::string AllowedPrograms(const Policy& policy);
std::string AllowedFiles(const Policy& policy);
std::string AllowedHosts(const Policy& policy);

}  // namespace bailiff::serve::mcp

#endif  // BAILIFF_SERVE_MCP_ALLOWED_H_
