#include "services/files/copier.h"

#include "base/fs/copy.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "services/files/operations.h"
#include "services/files/steps.h"

namespace bailiff::file_ops {
namespace {

constexpr int kMostSkippedListed = 1'000;

absl::Status InsideItself() {
  return absl::InvalidArgumentError(
      "the destination is the source, or lies inside it");
}

fs::Destination DestinationOf(const Node& to) {
  return {*to.folder, to.name, fs::Overwrite{to.exists()}};
}

bool LinksTo(const Call& call, const Node& link, const Node& target) {
  if (!link.Is(FileType::kSymlink) || !target.exists()) return false;
  const absl::StatusOr<Node> end = call.tree->Resolve(link.path, Follow::kYes);
  return end.ok() && end->path == target.path;
}

absl::Status CheckDestination(const Call& call, const Node& from,
                              const Node& to, bool overwrite) {
  if (to.exists() && !overwrite) {
    return absl::AlreadyExistsError(
        "it exists; give the new path in full, or set overwrite");
  }
  if (to.exists() &&
      from.Is(FileType::kDirectory) != to.Is(FileType::kDirectory)) {
    return absl::FailedPreconditionError(
        "a folder and a file cannot replace each other");
  }
  if (LinksTo(call, from, to)) {
    return absl::InvalidArgumentError("the source is a symlink to it");
  }
  return CheckPlace(call, to, from.metadata->type);
}

}  // namespace

absl::Status CheckEnds(const Call& call, const Node& from, const Node& to,
                       bool overwrite) {
  if (!from.exists()) return call.tree->About(from.path, NoSuchFile());
  const bool inside = IsWithin(to.path, from.path) ||
                      (to.exists() && to.metadata->id == from.metadata->id);
  return call.tree->About(
      to.path,
      inside ? InsideItself() : CheckDestination(call, from, to, overwrite));
}

absl::Status Copier::CopyFile(const fs::File& source, const fs::Metadata& like,
                              const Node& to, bool alone) {
  RETURN_IF_ERROR(call_.CheckFileSize(like.size));
  if (to.Is(FileType::kRegular)) {
    RETURN_IF_ERROR(to.folder->CheckWritable(to.name));
  }
  // Syncing is slow, and a new file of a tree puts no old content at risk.
  const bool durable = alone || to.exists() || purpose_ == Purpose::kMove;
  call_.Announce(Call::Change::kReplace, to.path);
  RETURN_IF_ERROR(fs::CopyRegular(source, like, DestinationOf(to),
                                  fs::Durable{durable}, call_.stop));
  report_.set_bytes(report_.bytes() + like.size);
  return absl::OkStatus();
}

absl::Status Copier::CopyLink(const Node& from, const Node& to) {
  if (from.folder == nullptr) {
    return absl::UnimplementedError("only the sandbox has this link");
  }
  call_.Announce(Call::Change::kReplace, to.path);
  return fs::CopyLink(*from.folder, from.name, *from.metadata,
                      DestinationOf(to));
}

absl::Status Copier::CopyEntry(const Folder& from, const Folder& to,
                               const std::string& name, size_t depth) {
  const Tree& tree = *call_.tree;
  const absl::StatusOr<Node> source = tree.Child(from, name);
  RETURN_IF_ERROR(tree.About(JoinPath(from.path, name), source.status()));
  if (!source->exists()) return tree.About(source->path, NoSuchFile());
  if (source->metadata->id == top_) return InsideItself();
  const absl::StatusOr<Node> copy = tree.Child(to, name);
  RETURN_IF_ERROR(tree.About(JoinPath(to.path, name), copy.status()));
  RETURN_IF_ERROR(
      tree.About(copy->path, CheckDestination(call_, *source, *copy, true)));
  return Copy(*source, *copy, depth);
}

absl::Status Copier::CopyFolder(const Node& from, Node to, size_t depth) {
  const Tree& tree = *call_.tree;
  if (depth >= kMostLevels) return tree.About(from.path, TooDeep());
  ASSIGN_OR_RETURN(const Folder source, About(call_, from, tree.Enter(from)));
  ASSIGN_OR_RETURN(const auto entries, About(call_, from, tree.List(source)));
  const bool fresh = !to.exists();
  if (fresh) {
    call_.Announce(Call::Change::kMake, to.path);
    RETURN_IF_ERROR(
        tree.About(to.path, to.folder->MakeDirectory(to.name, 0700)));
    RETURN_IF_ERROR(tree.About(to.path, Refresh(to)));
  }
  if (depth == 0) top_ = to.metadata->id;
  ASSIGN_OR_RETURN(const Folder copy, About(call_, to, tree.Enter(to)));
  for (const fs::ListedEntry& entry : entries) {
    RETURN_IF_ERROR(call_.CheckNotCancelled());
    const absl::Status copied = CopyEntry(source, copy, entry.name, depth + 1);
    if (copied.ok()) continue;
    const bool left_out = absl::IsPermissionDenied(copied) ||
                          absl::IsNotFound(copied) ||
                          absl::IsUnimplemented(copied);
    if (!left_out || purpose_ == Purpose::kMove) return copied;
    report_.set_total_skipped(report_.total_skipped() + 1);
    if (report_.skipped_size() < kMostSkippedListed) {
      *report_.add_skipped() =
          tree.ErrorAt(JoinPath(source.path, entry.name), copied);
    }
  }
  if (!fresh) return absl::OkStatus();
  absl::Status finished = to.folder->SetTimes(to.name, *from.metadata);
  if (purpose_ == Purpose::kMove) finished.Update(copy.directory->Sync());
  finished.Update(copy.directory->SetMode(from.metadata->mode & 01777));
  return tree.About(to.path, finished);
}

absl::Status Copier::Copy(Node from, const Node& to, size_t depth) {
  const Tree& tree = *call_.tree;
  switch (from.metadata->type) {
    case FileType::kDirectory:
      RETURN_IF_ERROR(CopyFolder(from, to, depth));
      break;
    case FileType::kRegular: {
      ASSIGN_OR_RETURN(
          const fs::File source,
          About(call_, from, OpenRegular(from, fs::Access::kRead)));
      RETURN_IF_ERROR(tree.About(
          to.path, CopyFile(source, *from.metadata, to, depth == 0)));
      break;
    }
    case FileType::kSymlink:
      RETURN_IF_ERROR(tree.About(to.path, CopyLink(from, to)));
      break;
    default:
      return tree.About(from.path,
                        absl::UnimplementedError(
                            "a FIFO, socket or device cannot be copied"));
  }
  report_.set_entries(report_.entries() + 1);
  return absl::OkStatus();
}

absl::StatusOr<v1::CopyResponse> Copy(const Call& call,
                                      const v1::CopyRequest& request) {
  ASSIGN_OR_RETURN(const Node from, call.Find(0));
  ASSIGN_OR_RETURN(Node to, call.Find(1));
  if (from.Is(FileType::kDirectory) && !request.recursive()) {
    return call.tree->About(from.path,
                            absl::FailedPreconditionError(
                                "it is a folder; set recursive to copy it"));
  }
  RETURN_IF_ERROR(CheckEnds(call, from, to, request.overwrite()));
  RETURN_IF_ERROR(call.tree->About(
      to.path, ProvideParents(call, to, request.make_parents())));
  Copier copier(call, Copier::Purpose::kCopy);
  RETURN_IF_ERROR(copier.Copy(from, to));
  return copier.report();
}

}  // namespace bailiff::file_ops
