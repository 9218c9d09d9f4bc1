#ifndef BAILIFF_SERVICES_FILES_REMOVAL_H_
#define BAILIFF_SERVICES_FILES_REMOVAL_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "base/fs/remove.h"
#include "services/files/call.h"

namespace bailiff::file_ops {

using NodeCheck = absl::FunctionRef<absl::Status(const Node&)>;

// Applies `check` to all that a folder holds, at any depth. It fails at
// anything hidden or protected, and at a folder that cannot be listed.
absl::Status CheckContents(const Call& call, const Node& top, NodeCheck check);

// Whether the folder that holds the node lets it be removed.
absl::Status CheckCanUnlink(const Node& node);

// Removes the node and all that it holds, each once `check` has let it through.
// Returns how many entries that was. `CheckRemoval` must have passed, so
// that no mount lies beneath it.
absl::StatusOr<uint64_t> RemoveNode(const Call& call, const Node& node,
                                    fs::RemovalCheck check);

}  // namespace bailiff::file_ops

#endif  // BAILIFF_SERVICES_FILES_REMOVAL_H_
