#ifndef BAILIFF_SERVE_MCP_EXCERPT_H_
#define BAILIFF_SERVE_MCP_EXCERPT_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "bailiff/v1/result.pb.h"

namespace bailiff::serve::mcp {

// A stream as a terminal would have left it, with no escape sequences.
class PlainOutput {
 public:
  explicit PlainOutput(const v1::Output& output);

  size_t size() const { return head_.size() + tail_.size(); }
  // As `Excerpt`.
  std::string Within(size_t budget) const;

 private:
  std::string head_;
  // What the run did not keep.
  uint64_t gap_ = 0;
  std::string tail_;
};

// At most `budget` bytes of the text, and past that a line between its head and
// its tail which says how much is left out.
std::string Excerpt(absl::string_view text, size_t budget);

}  // namespace bailiff::serve::mcp

#endif  // BAILIFF_SERVE_MCP_EXCERPT_H_
