#include "services/held/workspace_held.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/clock.h"
#include "base/fs/new_file.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/status_macros.h"
#include "policy/files/trail.h"
#include "runner/workspace/changes/publish.h"
#include "runner/workspace/changes/records.h"
#include "services/held/batches.h"
#include "services/held/comparison.h"

namespace bailiff {
namespace held {
namespace {

using Note = Ledger::Note;

constexpr absl::Duration kLongestWaitForLock = absl::Seconds(10);
constexpr size_t kMostDiffBytesShown = size_t{16} << 20;

absl::Status CheckNotStopped(const std::stop_token& stop) {
  return stop.stop_requested() ? absl::CancelledError("the call was cancelled")
                               : absl::OkStatus();
}

absl::StatusOr<fs::File> LockWorkspace(const WorkspaceHeld& call) {
  fs::File lock(workspace::OpenChangeLock(call.files));
  if (!lock.handle().valid()) {
    return absl::FailedPreconditionError(
        absl::StrCat("cannot write the state folder ",
                     PathForUser(call.files.state_folder())));
  }
  const absl::Time deadline = SteadyNow() + kLongestWaitForLock;
  while (!lock.TryLock()) {
    RETURN_IF_ERROR(CheckNotStopped(call.stop));
    if (SteadyNow() > deadline) {
      return absl::UnavailableError(
          "a run keeps the workspace locked. Try again, or stop it");
    }
    absl::SleepFor(absl::Milliseconds(1));
  }
  return lock;
}

struct Selection {
  // The real path that the request names.
  std::string top;
  std::vector<HeldFile> files;
};

absl::StatusOr<Selection> Select(const FileAccess& files,
                                 const std::string& named) {
  if (named.empty() || absl::StrContains(named, '\0')) {
    return absl::InvalidArgumentError("the path is empty or has a NUL byte");
  }
  ASSIGN_OR_RETURN(const std::string path, PathFromUser(named));
  Selection chosen{CleanPath(JoinPath(files.workspace(), path))};
  // The user may know the workspace by a symlink.
  for (std::string above = chosen.top;
       above.size() > 1 && !IsWithin(chosen.top, files.workspace());
       above = std::string(DirName(above))) {
    if (FollowTrail(above).end != files.workspace()) continue;
    chosen.top = files.workspace() + chosen.top.substr(above.size());
  }
  ASSIGN_OR_RETURN(chosen.files, FindHeld(files));
  std::erase_if(chosen.files, [&](const HeldFile& file) {
    return !IsWithin(file.path(), chosen.top);
  });
  if (!chosen.files.empty()) return chosen;
  return absl::NotFoundError(
      absl::StrCat("nothing is held for ", PathAsListed(files, chosen.top),
                   " in the workspace ", PathForUser(files.workspace())));
}

absl::Status NotAsShown(const FileAccess& files, const std::string& path) {
  return absl::AbortedError(
      absl::StrCat("what is held for ", PathAsListed(files, path),
                   " is not what was shown. Show it again"));
}

absl::StatusOr<Selection> SelectPermitted(
    const FileAccess& files, const std::string& named,
    const WorkspaceHeld::Paths& permitted) {
  ASSIGN_OR_RETURN(Selection chosen, Select(files, named));
  for (const HeldFile& file : chosen.files) {
    if (std::ranges::binary_search(permitted, file.path())) continue;
    return absl::AbortedError(absl::StrCat(PathAsListed(files, file.path()),
                                           " has been held meanwhile"));
  }
  return chosen;
}

std::string DigestWith(const std::string& earlier, const std::string& path,
                       const std::string& digest) {
  return Sha256(absl::StrCat(earlier, digest, path));
}

// The subject of the note that all of a folder has been shown.
std::string AllBeneath(absl::string_view folder) {
  return absl::StrCat(folder, "/");
}

// True too if the user has not looked. What came to a folder after they did is
// not as shown.
bool IsAsShown(const Ledger& ledger, const std::string& path,
               const std::string& digest) {
  const std::string shown = ledger.Recall(Note::kShown, path).value_or("");
  if (!shown.empty()) return shown == digest;
  for (absl::string_view at = path; at.size() > 1;) {
    at = DirName(at);
    if (!ledger.Recall(Note::kShown, AllBeneath(at)).value_or("").empty()) {
      return false;
    }
  }
  return true;
}

// Once they are decided on, so that a later change starts afresh.
void ForgetShown(const FileAccess& files, const Selection& decided) {
  workspace::Records records(files);
  const auto forget = [&](const std::string& subject) {
    if (!records.ledger().Recall(Note::kShown, subject)) return;
    records.ledger().Remember(Note::kShown, subject, "");
  };
  const auto left = FindHeld(files);
  for (const HeldFile& file : decided.files) {
    forget(file.path());
    for (absl::string_view at = file.path(); left.ok() && at.size() > 1;) {
      at = DirName(at);
      if (std::ranges::any_of(*left, [&](const HeldFile& other) {
            return IsWithin(other.path(), at);
          })) {
        break;
      }
      forget(AllBeneath(at));
    }
  }
  records.SaveLedger();
}

absl::Status CheckAcceptable(const WorkspaceHeld& call,
                             const v1::AcceptHeldRequest& request,
                             const Copy& copy, const Comparison& comparison) {
  const std::string path = PathAsListed(call.files, copy.path);
  if (const std::string why = comparison.Refusal(); !why.empty()) {
    return absl::PermissionDeniedError(
        absl::StrCat("cannot accept ", path, ": ", why, ". What is held is in ",
                     PathForUser(copy.stored_at)));
  }
  const std::string conflict = request.overwrite() ? "" : comparison.Conflict();
  if (conflict.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      "cannot accept ", path, " unless told to overwrite it: ", conflict));
}

absl::StatusOr<fs::Directory> MakeOrdinaryFolders(const std::string& path) {
  absl::StatusOr<fs::Directory> folder = fs::Directory::Open(path);
  if (!absl::IsNotFound(folder.status()) || path.size() <= 1) return folder;
  ASSIGN_OR_RETURN(const fs::Directory parent,
                   MakeOrdinaryFolders(std::string(DirName(path))));
  const std::string name(BaseName(path));
  const absl::Status made = parent.MakeDirectory(name, 0777);
  if (!made.ok() && !absl::IsAlreadyExists(made)) return made;
  return parent.OpenDirectory(name);
}

// Windows makes a link only as a copy of another.
absl::Status PublishCopyOfLink(const Copy& copy, const fs::Directory& folder,
                               fs::Overwrite overwrite) {
  ASSIGN_OR_RETURN(const fs::Directory batch,
                   fs::Directory::Open(std::string(DirName(copy.stored_at))));
  const std::string name(BaseName(copy.path));
  const std::string scratch = fs::ScratchName();
  RETURN_IF_ERROR(batch.CopySymlink(name, folder, scratch));
  absl::Status renamed = folder.Rename(scratch, folder, name, overwrite);
  if (!renamed.ok()) folder.Remove(scratch, FileType::kSymlink).IgnoreError();
  return renamed;
}

absl::Status PutInPlace(workspace::Records& records, const Copy& copy,
                        const Comparison& comparison) {
  const std::string& path = copy.path;
  const Content& content = comparison.held();
  const std::optional<Content>& replaced = comparison.present();
  // These notes would open a hidden file, or make a git config a command's own.
  if (comparison.IsPlainlyProtected()) {
    Ledger& ledger = records.ledger();
    ledger.Remember(Note::kMade, path, content.Digest());
    ledger.Remember(Note::kHad, ChangeRules::SubjectOf(path, content));
    if (replaced) {
      ledger.Remember(Note::kHad, ChangeRules::SubjectOf(path, *replaced));
    }
    records.SaveLedger();
  }
  if (comparison.IsThereAlready()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const fs::Directory folder,
                   MakeOrdinaryFolders(std::string(DirName(path))));
  const auto overwrite = replaced ? fs::Overwrite::kYes : fs::Overwrite::kNo;
  const absl::Status put = workspace::Publish(path, content, overwrite);
  if (absl::IsUnimplemented(put) && !content.regular()) {
    return PublishCopyOfLink(copy, folder, overwrite);
  }
  RETURN_IF_ERROR(put);
  // The only other copy is about to go.
  if (content.regular()) {
    const auto file =
        folder.OpenFile(std::string(BaseName(path)), fs::Access::kRead);
    if (file.ok()) file->Sync().IgnoreError();
  }
  folder.Sync().IgnoreError();
  return absl::OkStatus();
}

}  // namespace
}  // namespace held

absl::StatusOr<WorkspaceHeld::Paths> WorkspaceHeld::PathsOf(
    const std::string& named) const {
  ASSIGN_OR_RETURN(const held::Selection chosen, held::Select(files, named));
  Paths paths;
  for (const held::HeldFile& file : chosen.files) paths.push_back(file.path());
  return paths;
}

absl::StatusOr<v1::ListHeldResponse> WorkspaceHeld::List() const {
  v1::ListHeldResponse response;
  ASSIGN_OR_RETURN(const auto all, held::FindHeld(files));
  if (all.empty()) return response;
  ASSIGN_OR_RETURN(const auto found, masks.Current());
  const Ledger ledger(files.records_folder());
  const ChangeRules rules(files, *found, ledger);
  for (const held::HeldFile& file : all) {
    RETURN_IF_ERROR(held::CheckNotStopped(stop));
    *response.add_changes() =
        held::Comparison(files, rules, file.newest()).Describe();
  }
  redactor.MaskFields(response);
  return response;
}

absl::StatusOr<v1::ShowHeldResponse> WorkspaceHeld::Show(
    const v1::ShowHeldRequest& request) const {
  ASSIGN_OR_RETURN(const auto chosen, held::Select(files, request.path()));
  ASSIGN_OR_RETURN(const auto found, masks.Current());
  workspace::Records records(files);
  const ChangeRules rules(files, *found, records.ledger());
  v1::ShowHeldResponse response;
  size_t diff_bytes = 0;
  for (const held::HeldFile& file : chosen.files) {
    RETURN_IF_ERROR(held::CheckNotStopped(stop));
    const held::Comparison comparison(files, rules, file.newest());
    v1::HeldChange& change = *response.add_changes() = comparison.Describe();
    redactor.MaskFields(change);
    change.set_diff(diff_bytes < held::kMostDiffBytesShown
                        ? comparison.Diff(redactor)
                        : "no diff: too much at once. Show this file alone\n");
    diff_bytes += change.diff().size();
    const std::string digest = comparison.Digest();
    response.set_digest(
        held::DigestWith(response.digest(), file.path(), digest));
    records.ledger().Remember(held::Note::kShown, file.path(), digest);
  }
  if (!IsWithin(chosen.top, chosen.files.front().path())) {
    records.ledger().Remember(held::Note::kShown, held::AllBeneath(chosen.top),
                              "all");
  }
  records.SaveLedger();
  if (records.ledger().unsaved().empty()) return response;
  return absl::FailedPreconditionError(absl::StrCat(
      "cannot note what is shown in ", PathForUser(records.ledger().folder())));
}

absl::StatusOr<v1::AcceptHeldResponse> WorkspaceHeld::Accept(
    const v1::AcceptHeldRequest& request, const Paths& permitted) const {
  ASSIGN_OR_RETURN(const auto found, masks.Current());
  ASSIGN_OR_RETURN(const fs::File lock, held::LockWorkspace(*this));
  ASSIGN_OR_RETURN(const auto chosen,
                   held::SelectPermitted(files, request.path(), permitted));
  workspace::Records records(files);
  const ChangeRules rules(files, *found, records.ledger());
  // Each is read twice, since all of them may not fit in memory.
  std::vector<std::string> digests;
  std::string whole;
  for (const held::HeldFile& file : chosen.files) {
    RETURN_IF_ERROR(held::CheckNotStopped(stop));
    const held::Comparison comparison(files, rules, file.newest());
    digests.push_back(comparison.Digest());
    if (request.digest().empty() &&
        !held::IsAsShown(records.ledger(), file.path(), digests.back())) {
      return held::NotAsShown(files, file.path());
    }
    RETURN_IF_ERROR(
        held::CheckAcceptable(*this, request, file.newest(), comparison));
    whole = held::DigestWith(whole, file.path(), digests.back());
  }
  if (!request.digest().empty() && request.digest() != whole) {
    return held::NotAsShown(files, chosen.top);
  }
  v1::AcceptHeldResponse response;
  for (const held::HeldFile& file : chosen.files) {
    const held::Comparison comparison(files, rules, file.newest());
    if (comparison.Digest() != digests[response.paths_size()]) {
      return held::NotAsShown(files, file.path());
    }
    RETURN_IF_ERROR(
        held::CheckAcceptable(*this, request, file.newest(), comparison));
    RETURN_IF_ERROR(
        fs::About(PathForUser(file.path()),
                  held::PutInPlace(records, file.newest(), comparison)));
    RETURN_IF_ERROR(held::Release(files, file));
    response.add_paths(held::PathAsListed(files, file.path()));
  }
  held::ForgetShown(files, chosen);
  redactor.MaskFields(response);
  return response;
}

absl::StatusOr<v1::DiscardHeldResponse> WorkspaceHeld::Discard(
    const v1::DiscardHeldRequest& request, const Paths& permitted) const {
  ASSIGN_OR_RETURN(const fs::File lock, held::LockWorkspace(*this));
  ASSIGN_OR_RETURN(const auto chosen,
                   held::SelectPermitted(files, request.path(), permitted));
  v1::DiscardHeldResponse response;
  for (const held::HeldFile& file : chosen.files) {
    RETURN_IF_ERROR(held::Release(files, file));
    response.add_paths(held::PathAsListed(files, file.path()));
  }
  held::ForgetShown(files, chosen);
  redactor.MaskFields(response);
  return response;
}

}  // namespace bailiff
