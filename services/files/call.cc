#include "services/files/call.h"

#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/status_macros.h"

namespace bailiff::file_ops {
namespace {

bool EndsInDots(absl::string_view path) {
  path = path.substr(0, path.find_last_not_of('/') + 1);
  return BaseName(path) == "." || BaseName(path) == "..";
}

}  // namespace

absl::StatusOr<Node> Target::Find(const Tree& tree) const {
  ASSIGN_OR_RETURN(const std::string path, tree.Absolute(text));
  const absl::string_view last_name = BaseName(path);
  // To a command, "link/" is the folder that the link leads to.
  const bool through =
      use == Use::kRead && (last_name.empty() || last_name == ".");
  absl::StatusOr<Node> node =
      tree.Resolve(path, through ? Follow::kYes : follow);
  absl::Status status = node.status();
  if (node.ok() && use != Use::kRead) {
    status = use == Use::kChange ? tree.rules().CheckChange(node->path)
                                 : tree.rules().CheckRemoval(node->path);
  }
  if (status.ok() && use == Use::kRemove && EndsInDots(path)) {
    status = absl::InvalidArgumentError(
        "a path that ends in . or .. cannot be removed; name the folder");
  }
  RETURN_IF_ERROR(tree.About(path, status));
  return node;
}

absl::StatusOr<Node> Call::Find(size_t target) const {
  if (held) return *held;
  RETURN_IF_ERROR(admitted[target].status());
  ASSIGN_OR_RETURN(Node node, targets[target].Find(*tree));
  if (node.path == *admitted[target]) return node;
  return tree->About(
      *admitted[target],
      absl::AbortedError("a symlink on the way has just changed"));
}

absl::Status Call::CheckNotCancelled() const {
  return stop.stop_requested() ? absl::CancelledError("cancelled")
                               : absl::OkStatus();
}

void Call::Announce(Change change, const std::string& path,
                    const std::string& from) const {
  if (recorder != nullptr) recorder->Before({change, path, from});
}

absl::Status Call::CheckFileSize(uint64_t size) const {
  if (most_file_bytes == 0 || size <= most_file_bytes) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("the file would have ", size,
                   " bytes, and limits.file_size_bytes is ", most_file_bytes));
}

}  // namespace bailiff::file_ops
