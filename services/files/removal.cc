#include "services/files/removal.h"

#include <optional>

#include "base/status_macros.h"
#include "services/files/operations.h"
#include "services/files/steps.h"
#include "services/files/tree/walk.h"

namespace bailiff::file_ops {
namespace {

absl::Status NotEmpty() {
  return absl::FailedPreconditionError(
      "its folder is not empty; set recursive to delete all that it holds");
}

}  // namespace

absl::Status CheckContents(const Call& call, const Node& top, NodeCheck check) {
  if (!top.Is(FileType::kDirectory)) return absl::OkStatus();
  const Tree& tree = *call.tree;
  Walk walk(tree);
  RETURN_IF_ERROR(tree.About(top.path, walk.Descend(top, top.path)));
  const auto visit = [&](const Walk::Step& step) -> absl::Status {
    RETURN_IF_ERROR(call.CheckNotCancelled());
    RETURN_IF_ERROR(tree.rules().CheckEntryChange(step.path));
    ASSIGN_OR_RETURN(const Node node, tree.Child(step.folder, step.entry.name));
    if (!node.exists()) return absl::OkStatus();
    RETURN_IF_ERROR(check(node));
    return node.Is(FileType::kDirectory) ? walk.Descend(node, node.path)
                                         : absl::OkStatus();
  };
  while (const std::optional<Walk::Step> step = walk.Next()) {
    RETURN_IF_ERROR(tree.About(step->path, visit(*step)));
  }
  return absl::OkStatus();
}

absl::Status CheckCanUnlink(const Node& node) {
  return node.folder->CheckWritable(".");
}

absl::StatusOr<uint64_t> RemoveNode(const Call& call, const Node& node,
                                    fs::RemovalCheck check) {
  const PathJudge& rules = call.tree->rules();
  const auto may_go = [&](const fs::Candidate& next) -> absl::Status {
    if (next.depth > 0) {
      RETURN_IF_ERROR(call.CheckNotCancelled());
      // Again, for a hidden or protected name that has appeared meanwhile.
      RETURN_IF_ERROR(rules.CheckEntryChange(next.path));
    } else if (node.exists() && (next.metadata.id != node.metadata->id ||
                                 next.metadata.type != node.metadata->type)) {
      return absl::AbortedError("it was replaced meanwhile");
    }
    RETURN_IF_ERROR(check(next));
    const bool folder = next.metadata.type == FileType::kDirectory;
    if (folder && next.depth >= kMostLevels) return TooDeep();
    call.Announce(Call::Change::kRemove, next.path);
    return absl::OkStatus();
  };
  const fs::Removal removal =
      fs::RemoveChecked(*node.folder, node.name, node.path, may_go);
  RETURN_IF_ERROR(call.tree->About(removal.failed_at, removal.status));
  return removal.entries;
}

absl::StatusOr<v1::DeleteResponse> Delete(const Call& call,
                                          const v1::DeleteRequest& request) {
  const Tree& tree = *call.tree;
  ASSIGN_OR_RETURN(Node node, call.Find(0));
  v1::DeleteResponse response;
  if (!node.exists()) {
    if (request.ignore_missing()) return response;
    return tree.About(node.path, NoSuchFile());
  }
  absl::Status ready = CheckExpectation(node, request.expected());
  if (ready.ok() && request.has_expected()) ready = CheckUnchanged(node);
  if (ready.ok()) ready = CheckCanUnlink(node);
  RETURN_IF_ERROR(tree.About(node.path, ready));
  const absl::Status may_empty =
      request.recursive() ? absl::OkStatus() : NotEmpty();
  RETURN_IF_ERROR(CheckContents(call, node, [&](const Node& inner) {
    RETURN_IF_ERROR(may_empty);
    return CheckCanUnlink(inner);
  }));
  ASSIGN_OR_RETURN(const uint64_t removed,
                   RemoveNode(call, node, [&](const fs::Candidate& next) {
                     return next.depth == 0 ? absl::OkStatus() : may_empty;
                   }));
  RETURN_IF_ERROR(tree.About(node.path, node.folder->Sync()));
  response.set_entries(removed);
  return response;
}

}  // namespace bailiff::file_ops
