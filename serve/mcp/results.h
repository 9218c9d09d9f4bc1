#ifndef BAILIFF_SERVE_MCP_RESULTS_H_
#define BAILIFF_SERVE_MCP_RESULTS_H_

#include <cstddef>
#include <string>

#include "bailiff/policy.h"
#include "serve/methods.h"

namespace bailiff::serve::mcp {

struct ToolResult {
  std::string text;
  bool is_error = false;
  // Its bytes, if an image follows the text.
  std::string image;
  std::string media_type;
};

// A method's answer in words for a model. Output and lists are kept to `budget`
// bytes, and Bailiff's own notes to a quarter of that.
ToolResult Present(const Answer& answer, const Policy& policy, size_t budget,
                   absl::string_view workspace = "");

}  // namespace bailiff::serve::mcp

#endif  // BAILIFF_SERVE_MCP_RESULTS_H_
