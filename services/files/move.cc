#include <map>
#include <string>

#include "absl/strings/str_cat.h"
#include "base/fs/copy.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "services/files/copier.h"
#include "services/files/operations.h"
#include "services/files/removal.h"
#include "services/files/steps.h"

namespace bailiff::file_ops {
namespace {

// The source's files, as they were when each was found equal to its copy.
using Verified = std::map<FileId, fs::Metadata>;

absl::Status SourceChanged() {
  return absl::AbortedError("conflict: it changed during the move");
}

absl::StatusOr<bool> IsSameFile(const Call& call, Node& from, Node copy) {
  if (from.Is(FileType::kSymlink)) {
    ASSIGN_OR_RETURN(const std::string text, call.tree->LinkText(from));
    return call.tree->LinkText(copy).value_or("") == text;
  }
  ASSIGN_OR_RETURN(const auto a, OpenRegular(from, fs::Access::kRead));
  ASSIGN_OR_RETURN(const auto b, OpenRegular(copy, fs::Access::kRead));
  return fs::HaveSameContent(a, b, call.stop);
}

// It goes no deeper than the copy, which is bounded.
absl::Status Verify(const Call& call, Node from, const Node& copy,
                    Verified& verified) {
  const Tree& tree = *call.tree;
  if (!from.exists() || !copy.Is(from.metadata->type)) return SourceChanged();
  if (from.Is(FileType::kDirectory)) {
    ASSIGN_OR_RETURN(const Folder source, tree.Enter(from));
    ASSIGN_OR_RETURN(const Folder copied, tree.Enter(copy));
    ASSIGN_OR_RETURN(const auto entries, tree.List(source));
    for (const fs::ListedEntry& entry : entries) {
      ASSIGN_OR_RETURN(const Node a, tree.Child(source, entry.name));
      ASSIGN_OR_RETURN(const Node b, tree.Child(copied, entry.name));
      RETURN_IF_ERROR(Verify(call, a, b, verified));
    }
  } else {
    ASSIGN_OR_RETURN(const bool same, IsSameFile(call, from, copy));
    if (!same) return SourceChanged();
  }
  verified[from.metadata->id] = *from.metadata;
  return absl::OkStatus();
}

// Not by the time of the last change, which removing a hard link alters.
absl::Status CheckStillVerified(const Verified& verified,
                                const fs::Metadata& now) {
  const auto then = verified.find(now.id);
  const bool same =
      then != verified.end() && (now.type == FileType::kDirectory ||
                                 (then->second.size == now.size &&
                                  then->second.modified == now.modified));
  return same ? absl::OkStatus() : SourceChanged();
}

void DiscardCopy(Call call, const Node& copy) {
  call.stop = {};
  RemoveNode(call, copy, [](const fs::Candidate& next) {
    // It may be the copy of a read-only folder.
    if (next.metadata.type == FileType::kDirectory) {
      next.folder.ChangeMode(next.name, 0700).IgnoreError();
    }
    return absl::OkStatus();
  }).IgnoreError();
}

// The copy takes its name only once it is whole, durable and verified.
absl::Status MoveByCopying(const Call& call, Node from, const Node& to,
                           fs::Overwrite overwrite) {
  const Tree& tree = *call.tree;
  RETURN_IF_ERROR(tree.About(from.path, CheckCanUnlink(from)));
  RETURN_IF_ERROR(CheckContents(call, from, CheckCanUnlink));
  Node copy{.path = to.path, .folder = to.folder, .name = fs::ScratchName()};
  Verified verified;
  // The copy is not yet at the paths that it is known by.
  Call unseen = call;
  unseen.recorder = nullptr;
  absl::Status status = Copier(unseen, Copier::Purpose::kMove).Copy(from, copy);
  if (status.ok()) status = Refresh(copy);
  if (status.ok()) {
    status = tree.About(from.path, Verify(call, from, copy, verified));
  }
  if (status.ok()) {
    call.Announce(Call::Change::kArrive, to.path);
    status = tree.About(
        to.path, to.folder->Rename(copy.name, *to.folder, to.name, overwrite));
  }
  if (!status.ok()) {
    DiscardCopy(unseen, copy);
    return status;
  }
  status = to.folder->Sync();
  if (status.ok()) status = Refresh(from);
  if (status.ok()) {
    status = RemoveNode(call, from, [&](const fs::Candidate& next) {
               return CheckStillVerified(verified, next.metadata);
             }).status();
  }
  if (status.ok()) return status;
  return {status.code(),
          absl::StrCat("the copy is in place, but the source could not be "
                       "removed whole: ",
                       status.message())};
}

}  // namespace

absl::StatusOr<v1::MoveResponse> Move(const Call& call,
                                      const v1::MoveRequest& request) {
  const Tree& tree = *call.tree;
  ASSIGN_OR_RETURN(const Node from, call.Find(0));
  ASSIGN_OR_RETURN(Node to, call.Find(1));
  RETURN_IF_ERROR(CheckEnds(call, from, to, request.overwrite()));
  RETURN_IF_ERROR(tree.About(to.path, tree.rules().CheckRemoval(to.path)));
  RETURN_IF_ERROR(CheckContents(call, from, [&](const Node& inner) {
    const std::string moved = to.path + inner.path.substr(from.path.size());
    return tree.About(
        moved, tree.rules().CheckCreation(
                   moved, inner.metadata->type, [&](const std::string& name) {
                     return inner.folder->Inspect(name).ok();
                   }));
  }));
  RETURN_IF_ERROR(
      tree.About(to.path, ProvideParents(call, to, request.make_parents())));

  const fs::Overwrite overwrite{to.exists()};
  call.Announce(Call::Change::kMove, to.path, from.path);
  const absl::Status renamed =
      from.folder->Rename(from.name, *to.folder, to.name, overwrite);
  v1::MoveResponse response;
  response.set_copied(absl::IsUnimplemented(renamed));
  if (response.copied()) {
    RETURN_IF_ERROR(MoveByCopying(call, from, to, overwrite));
  } else {
    RETURN_IF_ERROR(tree.About(to.path, renamed));
    RETURN_IF_ERROR(to.folder->Sync());
  }
  RETURN_IF_ERROR(from.folder->Sync());
  return response;
}

}  // namespace bailiff::file_ops
