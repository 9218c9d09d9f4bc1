// A staged run has no broker of files: the kernel makes its calls, on overlays.
// But an unprivileged overlay needs help with two of them.

#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "absl/strings/match.h"
#include "base/fs/new_file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "sandbox/linux/launcher/broker/operation.h"
#include "sandbox/linux/launcher/calls/caller.h"

namespace bailiff {
namespace {

// Each level costs descriptors and stack.
constexpr int kDeepestLifted = 100;

absl::Status Lift(const fs::Directory& parent, const std::string& name,
                  int depth);

absl::Status MoveEntries(const fs::Directory& from, const fs::Directory& to,
                         int depth) {
  ASSIGN_OR_RETURN(const std::vector<fs::ListedEntry> entries, from.List());
  for (const auto& [name, type, inode] : entries) {
    absl::Status moved = from.Rename(name, to, name, fs::Overwrite::kNo);
    if (!moved.ok() && type == FileType::kDirectory) {
      RETURN_IF_ERROR(Lift(from, name, depth + 1));
      ASSIGN_OR_RETURN(const fs::Directory lifted, from.OpenDirectory(name));
      const fs::Unlocked unlocked(lifted);
      moved = from.Rename(name, to, name, fs::Overwrite::kNo);
    }
    RETURN_IF_ERROR(moved);
  }
  return absl::OkStatus();
}

// Replaces a folder by one with the same entries that is wholly in the upper
// layer. Only such a folder can be renamed.
absl::Status Lift(const fs::Directory& parent, const std::string& name,
                  int depth) {
  if (depth > kDeepestLifted) return absl::OutOfRangeError("too deep");
  ASSIGN_OR_RETURN(const fs::Directory::Entry was, parent.Inspect(name));
  ASSIGN_OR_RETURN(const fs::Directory old, parent.OpenDirectory(name));
  const std::string scratch = fs::ScratchName();
  RETURN_IF_ERROR(parent.MakePrivateDirectory(scratch));
  ASSIGN_OR_RETURN(const fs::Directory fresh, parent.OpenDirectory(scratch));
  const fs::Unlocked unlocked(old);
  absl::Status lifted = MoveEntries(old, fresh, depth);
  if (lifted.ok()) {
    lifted = parent.Rename(scratch, parent, name, fs::Overwrite::kYes);
  }
  if (!lifted.ok()) {
    MoveEntries(fresh, old, depth).IgnoreError();
    parent.Remove(scratch, FileType::kDirectory).IgnoreError();
    return lifted;
  }
  RETURN_IF_ERROR(parent.SetTimes(name, was.metadata));
  return parent.ChangeMode(name, was.metadata.mode);
}

void LiftIfFolder(const Entry& entry) {
  if (entry.Type() != S_IFDIR) return;
  const fs::Directory parent(
      Handle::Duplicate(entry.folder.get()).value_or(Handle()));
  Lift(parent, std::string(BaseName(entry.path)), 0).IgnoreError();
}

}  // namespace

Outcome Operation::HelpOverlay() {
  Entry from;
  Entry to;
  if (lookup_.FindEntry(call_.from, from) != 0 ||
      lookup_.FindEntry(call_.path, to) != 0 ||
      bench_.areas.Of(from.path) != Area::kShared ||
      bench_.areas.Of(to.path) != Area::kShared) {
    return {Outcome::Kind::kContinue};
  }
  if (call_.kind == FileCall::Kind::kLink) {
    // The new name would show another inode, which git takes for an attack.
    // Refused a link, it copies.
    const bool clones = absl::StrContains(from.path, "/objects/") &&
                        !absl::StartsWith(from.name, "tmp_") &&
                        BaseName(ProcessLink(thread_, "exe")) == "git";
    return clones ? Return(EXDEV) : Outcome{Outcome::Kind::kContinue};
  }
  const bool exchange = call_.flags == RENAME_EXCHANGE;
  if ((from.Type() != S_IFDIR && !exchange) || from.IsDots() || to.IsDots() ||
      !AreOnOneMount(from.folder, to.folder)) {
    return {Outcome::Kind::kContinue};
  }
  if (!may_ask_) return {Outcome::Kind::kNeedsHost};
  if (renameat2(from.folder.get(), from.name.c_str(), to.folder.get(),
                to.name.c_str(), call_.flags) == 0) {
    return Return(0);
  }
  if (errno == EXDEV) {
    LiftIfFolder(from);
    if (exchange) LiftIfFolder(to);
  }
  return {Outcome::Kind::kContinue};
}

}  // namespace bailiff
