#include "services/files/steps.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/status_macros.h"
#include "services/files/text/lines.h"

namespace bailiff::file_ops {
namespace {

// Hashing cannot be cancelled, and a command can make a sparse file of any
// size.
constexpr uint64_t kLargestDigested = uint64_t{2} << 30;

absl::Status Conflict(absl::string_view how) {
  return absl::AbortedError(absl::StrCat("conflict: ", how));
}

absl::Status CheckContent(Node& node, const std::string& expected) {
  ASSIGN_OR_RETURN(const fs::File file, OpenRegular(node, fs::Access::kRead));
  std::string found(expected.size() + 1, '\0');
  ASSIGN_OR_RETURN(const size_t count, file.ReadAt(0, found));
  found.resize(count);
  return found == expected ? absl::OkStatus()
                           : Conflict("its content is not the expected one");
}

}  // namespace

absl::StatusOr<fs::File> OpenRegular(Node& node, fs::Access access) {
  if (!node.exists()) return NoSuchFile();
  if (!node.Is(FileType::kRegular)) {
    return absl::FailedPreconditionError(node.Is(FileType::kDirectory)
                                             ? "Is a directory"
                                             : "it is not a regular file");
  }
  return node.folder->OpenFile(node.name, access, &*node.metadata);
}

absl::StatusOr<std::string> ReadForEdit(Node node) {
  ASSIGN_OR_RETURN(const fs::File file, OpenRegular(node, fs::Access::kRead));
  if (node.metadata->size > kLargestEdited) {
    return absl::ResourceExhaustedError(
        "only a file of up to 64 MiB can be edited");
  }
  std::string text(node.metadata->size, '\0');
  ASSIGN_OR_RETURN(const size_t count, file.ReadAt(0, text));
  text.resize(count);
  return text;
}

absl::Status Refresh(Node& node) {
  ASSIGN_OR_RETURN(const auto entry, node.folder->Inspect(node.name));
  node.metadata = entry.metadata;
  return absl::OkStatus();
}

absl::StatusOr<std::string> DigestOf(Node& node) {
  ASSIGN_OR_RETURN(const fs::File file, OpenRegular(node, fs::Access::kRead));
  if (node.metadata->size > kLargestDigested) {
    return absl::ResourceExhaustedError(
        "a digest is made only of a file of up to 2 GiB");
  }
  return Sha256OfFile(file.handle());
}

absl::Status CheckExpectation(Node& node, const v1::FileExpectation& expected) {
  const std::string& digest = expected.sha256();
  const bool has_content =
      expected.content_case() != v1::FileExpectation::CONTENT_NOT_SET;
  const bool present = expected.has_size() || has_content || !digest.empty();
  if (!digest.empty() && (digest.size() != 64 ||
                          !std::ranges::all_of(digest, absl::ascii_isxdigit))) {
    return absl::InvalidArgumentError(
        "expected.sha256 must be 64 hexadecimal digits");
  }
  if (expected.absent() && present) {
    return absl::InvalidArgumentError(
        "expected.absent goes with no other expectation");
  }
  if (expected.absent() && node.exists()) return Conflict("it exists");
  if (!present) return absl::OkStatus();
  if (!node.exists()) return Conflict("it does not exist");
  if (!node.Is(FileType::kRegular)) return Conflict("it is not a regular file");
  if (expected.has_size() && expected.size() != node.metadata->size) {
    return Conflict(absl::StrCat("it has ", node.metadata->size,
                                 " bytes, and not ", expected.size()));
  }
  // On a copy, so that CheckUnchanged covers all the time since the size.
  Node same = node;
  if (has_content) {
    RETURN_IF_ERROR(CheckContent(
        same, expected.has_text() ? expected.text() : expected.data()));
  }
  if (digest.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::string found, DigestOf(same));
  if (absl::EqualsIgnoreCase(found, digest)) return absl::OkStatus();
  return Conflict(absl::StrCat("its digest is now ", found));
}

absl::Status CheckUnchanged(const Node& node) {
  const auto now = node.folder->Inspect(node.name);
  if (now.ok() && now->metadata.IsUnchangedSince(*node.metadata)) {
    return absl::OkStatus();
  }
  return Conflict("it changed during the operation");
}

absl::Status CheckPlace(const Call& call, const Node& node, FileType type) {
  const PathJudge& rules = call.tree->rules();
  if (node.names_a_folder && type != FileType::kDirectory) {
    return absl::InvalidArgumentError(
        "a path that ends in a slash names a folder; give the file's own path");
  }
  if (node.Is(type) && type != FileType::kSymlink) {
    return rules.CheckChange(node.path);
  }
  if (node.exists()) RETURN_IF_ERROR(rules.CheckRemoval(node.path));
  // Only the highest of the new names has anything beside it.
  std::string path = node.path;
  for (size_t level = node.missing_parents.size(); level > 0; --level) {
    RETURN_IF_ERROR(rules.CheckCreation(
        path, type, [](const std::string&) { return false; }));
    path = std::string(DirName(path));
    type = FileType::kDirectory;
  }
  return rules.CheckCreation(path, type, [&](const std::string& name) {
    return node.folder->Inspect(name).ok();
  });
}

absl::Status ProvideParents(const Call& call, Node& node, bool make_parents,
                            std::vector<Node>* made) {
  if (!node.missing_parents.empty() && !make_parents) {
    return absl::NotFoundError(
        "its folder does not exist; make_parents would make it");
  }
  std::string path(DirName(node.path));
  for (size_t i = 0; i < node.missing_parents.size(); ++i) {
    path = std::string(DirName(path));
  }
  for (const std::string& name : std::exchange(node.missing_parents, {})) {
    path = JoinPath(path, name);
    call.Announce(Call::Change::kMake, path);
    // One that has just appeared is not used: nothing has judged what it holds.
    RETURN_IF_ERROR(node.folder->MakeDirectory(name, 0777));
    if (made != nullptr) {
      made->push_back({.path = path,
                       .folder = node.folder,
                       .name = name,
                       .metadata = fs::Metadata{.type = FileType::kDirectory}});
    }
    RETURN_IF_ERROR(node.folder->Sync());
    ASSIGN_OR_RETURN(fs::Directory inner, node.folder->OpenDirectory(name));
    node.folder = std::make_shared<fs::Directory>(std::move(inner));
  }
  return absl::OkStatus();
}

}  // namespace bailiff::file_ops
