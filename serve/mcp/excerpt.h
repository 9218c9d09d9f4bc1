#ifndef BAILIFF_SERVE_MCP_EXCERPT_H_
#define BAILIFF_SERVE_MCP_EXCERPT_H_

#include <cstddef>
#include <string>

#include "absl/strings/string_view.h"
#include "bailiff/v1/result.pb.h"

namespace bailiff::serve::mcp {

// At most `budget` bytes of the text, and past that a line between its head and
// its tail which says how much is left out.
std::string Excerpt(absl::string_view text, size_t budget);

// The same of a stream as a terminal would have left it. With the id under
// which it is kept, that line says how to read the rest.
std::string ExcerptOutput(const v1::Output& output, absl::string_view id,
                          size_t budget);

}  // namespace bailiff::serve::mcp

#endif  // BAILIFF_SERVE_MCP_EXCERPT_H_
