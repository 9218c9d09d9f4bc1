// Only a broker marks an index, and Windows has none.

#include "runner/workspace/changes/index_marks.h"

namespace bailiff::workspace {

absl::Status MarkHeld(const GitRepository&, const std::string&,
                      const std::map<std::string, Content>&) {
  return absl::UnimplementedError("there is no broker on Windows");
}

absl::Status UnmarkHeld(const GitRepository&, const std::string&,
                        const Content&) {
  return absl::OkStatus();
}

}  // namespace bailiff::workspace
