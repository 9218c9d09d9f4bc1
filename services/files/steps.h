#ifndef BAILIFF_SERVICES_FILES_STEPS_H_
#define BAILIFF_SERVICES_FILES_STEPS_H_

// Steps that several operations share. Their errors do not name the node.

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bailiff/v1/files.pb.h"
#include "services/files/call.h"

namespace bailiff::file_ops {

// Opens only a regular file, and brings the node's metadata up to date.
absl::StatusOr<fs::File> OpenRegular(Node& node, fs::Access access);

// The whole of a regular file that is not too large.
absl::StatusOr<std::string> ReadForEdit(Node node);

absl::Status Refresh(Node& node);

// Of a node that is a regular file.
absl::StatusOr<std::string> DigestOf(Node& node);

absl::Status CheckExpectation(Node& node, const v1::FileExpectation& expected);

// Aborted if the file is not as it was when the node's metadata was taken.
absl::Status CheckUnchanged(const Node& node);

// Whether the policy lets a new `type` take the node's name, in place of what
// has it or with the folders that are missing above it.
absl::Status CheckPlace(const Call& call, const Node& node, FileType type);

// Makes the missing folders above the node, if `make_parents` allows it. Each
// is added to `made`.
absl::Status ProvideParents(const Call& call, Node& node, bool make_parents,
                            std::vector<Node>* made = nullptr);

// Names the node in the result's error.
template <typename Result>
absl::StatusOr<Result> About(const Call& call, const Node& node,
                             absl::StatusOr<Result> result) {
  if (result.ok()) return result;
  return call.tree->About(node.path, result.status());
}

}  // namespace bailiff::file_ops

#endif  // BAILIFF_SERVICES_FILES_STEPS_H_
