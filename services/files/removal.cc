#include "services/files/removal.h"

#include <optional>

#include "base/status_macros.h"
#include "services/files/operations.h"
#include "services/files/steps.h"
#include "services/files/tree/walk.h"

namespace bailiff::file_ops {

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

absl::StatusOr<uint64_t> RemoveTree(const Call& call, const Node& node,
                                    NodeCheck check, size_t depth) {
  const Tree& tree = *call.tree;
  if (!node.exists()) return 0;
  RETURN_IF_ERROR(tree.About(node.path, check(node)));
  uint64_t removed = 1;
  if (node.Is(FileType::kDirectory)) {
    if (depth >= kMostLevels) return tree.About(node.path, TooDeep());
    ASSIGN_OR_RETURN(const Folder folder, About(call, node, tree.Enter(node)));
    ASSIGN_OR_RETURN(const auto entries, About(call, node, tree.List(folder)));
    for (const DirectoryEntry& entry : entries) {
      RETURN_IF_ERROR(call.CheckNotCancelled());
      ASSIGN_OR_RETURN(const Node child,
                       About(call, node, tree.Child(folder, entry.name)));
      // Again, for a protected name that has appeared since the first check.
      RETURN_IF_ERROR(
          tree.About(child.path, tree.rules().CheckEntryChange(child.path)));
      ASSIGN_OR_RETURN(const uint64_t inside,
                       RemoveTree(call, child, check, depth + 1));
      removed += inside;
    }
  }
  RETURN_IF_ERROR(tree.About(
      node.path, node.folder->Remove(node.name, node.metadata->type)));
  return removed;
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
  const auto may_go = [&](const Node& inner) {
    if (request.recursive() || &inner == &node) return absl::OkStatus();
    return absl::FailedPreconditionError(
        "its folder is not empty; set recursive to delete all that it holds");
  };
  RETURN_IF_ERROR(CheckContents(call, node, [&](const Node& inner) {
    RETURN_IF_ERROR(may_go(inner));
    return CheckCanUnlink(inner);
  }));
  ASSIGN_OR_RETURN(const uint64_t removed, RemoveTree(call, node, may_go));
  RETURN_IF_ERROR(tree.About(node.path, node.folder->Sync()));
  response.set_entries(removed);
  return response;
}

}  // namespace bailiff::file_ops
