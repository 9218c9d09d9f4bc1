#include "services/files/replacement.h"

#include <utility>

#include "absl/time/clock.h"
#include "base/clock.h"
#include "base/status_macros.h"
#include "services/files/steps.h"

namespace bailiff::file_ops {
namespace {

constexpr absl::Duration kWaitForReaders = absl::Milliseconds(500);

absl::Status KeepPermissions(Node old, const fs::File& replacement) {
  // Renaming would get round a file that is marked read-only.
  RETURN_IF_ERROR(old.folder->CheckWritable(old.name));
  const absl::StatusOr<fs::File> file = OpenRegular(old, fs::Access::kRead);
  if (file.ok()) return replacement.TakePermissionsOf(*file);
  if (!absl::IsPermissionDenied(file.status())) return file.status();
  return replacement.SetMode(old.metadata->mode & 0777);
}

// Empty if it cannot have one.
std::string GiveScratchName(Node node) {
  const absl::StatusOr<fs::File> file = OpenRegular(node, fs::Access::kRead);
  std::string name = fs::ScratchName();
  return file.ok() && node.folder->GiveName(*file, name).ok() ? name : "";
}

}  // namespace

absl::StatusOr<std::unique_ptr<Replacement>> Replacement::Prepare(
    const Call& call, Node node, absl::string_view content,
    std::optional<uint32_t> mode) {
  ASSIGN_OR_RETURN(fs::NewFile made, fs::NewFile::Create(*node.folder, 0600));
  RETURN_IF_ERROR(KeepPermissions(node, made.file()));
  if (mode) RETURN_IF_ERROR(made.file().SetMode(*mode));
  RETURN_IF_ERROR(made.file().WriteAt(0, content));
  RETURN_IF_ERROR(made.file().Sync());
  const uint32_t wanted = mode.value_or(node.metadata->mode & 0777);
  return std::unique_ptr<Replacement>(
      new Replacement(call, std::move(node), content, wanted, std::move(made)));
}

Replacement::Replacement(const Call& call, Node node, absl::string_view content,
                         uint32_t mode, fs::NewFile made)
    : call_(call),
      node_(std::move(node)),
      content_(content),
      mode_(mode),
      made_(std::move(made)) {}

Replacement::~Replacement() {
  if (aside_.empty()) return;
  node_.folder->Remove(aside_, FileType::kRegular).IgnoreError();
}

absl::Time Replacement::DeadlineForReaders() {
  return SteadyNow() + kWaitForReaders;
}

// Undo can keep a larger file only by keeping its inode.
bool Replacement::MayRewrite() const {
  return node_.metadata->links == 1 &&
         (call_.recorder == nullptr ||
          node_.metadata->size <= call_.recorder->most_copied_bytes());
}

absl::Status Replacement::Swap(bool only_if_unchanged) {
  if (MayRewrite()) {
    if (only_if_unchanged) RETURN_IF_ERROR(CheckUnchanged(node_));
    call_.Announce(Call::Change::kWrite, node_.path);
  }
  if (only_if_unchanged) RETURN_IF_ERROR(CheckUnchanged(node_));
  call_.Announce(Call::Change::kReplace, node_.path);
  aside_ = GiveScratchName(node_);
  const absl::Status status = made_.Publish(node_.name, fs::Overwrite::kYes);
  const auto ours = made_.file().Inspect();
  const auto there = node_.folder->Inspect(node_.name);
  if (ours.ok() && there.ok() && ours->id == there->metadata.id) {
    published_ = there->metadata;
  }
  return status;
}

absl::Status Replacement::TakeBack(absl::string_view old_content) {
  if (!published_) return absl::OkStatus();
  Node now = node_;
  now.metadata = published_;
  RETURN_IF_ERROR(CheckUnchanged(now));
  if (aside_.empty()) {
    ASSIGN_OR_RETURN(const auto back, Prepare(call_, now, old_content,
                                              node_.metadata->mode & 0777));
    return back->Swap(true);
  }
  RETURN_IF_ERROR(node_.folder->Rename(aside_, *node_.folder, node_.name,
                                       fs::Overwrite::kYes));
  aside_.clear();
  return node_.folder->Sync();
}

absl::StatusOr<fs::File> Replacement::RewriteOriginal(
    absl::Time deadline) const {
  ASSIGN_OR_RETURN(fs::File file,
                   node_.folder->OpenFile(aside_, fs::Access::kReadWrite));
  // Whoever is reading it, such as a shell that runs it, must not see a mix.
  while (IsOpenElsewhere(file)) {
    if (SteadyNow() >= deadline) return absl::UnavailableError("it is open");
    absl::SleepFor(absl::Milliseconds(1));
  }
  ASSIGN_OR_RETURN(fs::Metadata now, file.Inspect());
  if (now.id != node_.metadata->id || now.links != 1) {
    return absl::AbortedError("it is another file, or has another name");
  }
  if (now.mode != mode_) {
    RETURN_IF_ERROR(file.SetMode(mode_));
    ASSIGN_OR_RETURN(now, file.Inspect());
    if (now.mode != mode_) return absl::PermissionDeniedError("its mode stays");
  }
  RETURN_IF_ERROR(file.WriteAt(0, content_));
  RETURN_IF_ERROR(file.Resize(content_.size()));
  RETURN_IF_ERROR(file.Sync());
  return file;
}

void Replacement::RestoreInode(absl::Time deadline) {
  if (aside_.empty() || !published_ || !MayRewrite()) return;
  // It is closed under its own name, for those who wait for that event.
  const absl::StatusOr<fs::File> original = RewriteOriginal(deadline);
  Node now = node_;
  now.metadata = published_;
  if (!original.ok() || !CheckUnchanged(now).ok()) return;
  const fs::Directory& folder = *node_.folder;
  if (!folder.Rename(aside_, folder, node_.name, fs::Overwrite::kYes).ok()) {
    return;
  }
  aside_.clear();
  folder.Sync().IgnoreError();
}

absl::Status CreateWhole(const Call& call, const Node& node,
                         absl::string_view content,
                         std::optional<uint32_t> mode, bool executable) {
  call.Announce(Call::Change::kMake, node.path);
  ASSIGN_OR_RETURN(fs::NewFile made,
                   fs::NewFile::Create(
                       *node.folder, mode.value_or(executable ? 0777 : 0666)));
  RETURN_IF_ERROR(made.file().WriteAt(0, content));
  if (mode) RETURN_IF_ERROR(made.file().SetMode(*mode));
  const absl::Status published = made.Publish(node.name, fs::Overwrite::kNo);
  if (!absl::IsAlreadyExists(published)) return published;
  return absl::AbortedError("conflict: it appeared during the operation");
}

}  // namespace bailiff::file_ops
