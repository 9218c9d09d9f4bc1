// Applies a patch to all of its files, or to none.

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/fs/new_file.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/status_macros.h"
#include "services/files/operations.h"
#include "services/files/removal.h"
#include "services/files/replacement.h"
#include "services/files/steps.h"
#include "services/files/text/excerpts.h"
#include "services/files/text/lines.h"

namespace bailiff::file_ops {
namespace {

// Each holds two descriptors until the end.
constexpr size_t kMostPatchedFiles = 256;
constexpr size_t kMostPatchedBytes = 256 << 20;

// One real path, as it is and as the patch leaves it.
struct Slot {
  enum class Kind : uint8_t { kNone, kMake, kChange, kRemove };

  Kind kind() const {
    if (!before) return after ? Kind::kMake : Kind::kNone;
    if (!after) return Kind::kRemove;
    return before == after && !mode && !executable ? Kind::kNone
                                                   : Kind::kChange;
  }

  size_t target = 0;
  Node node;
  std::optional<std::string> before;
  std::optional<std::string> after;
  // Of the file that it is renamed or copied from.
  std::optional<uint32_t> mode;
  std::optional<bool> executable;

  std::unique_ptr<Replacement> replacement;
  // What has been made for it, outermost first.
  std::vector<Node> made;
  // The scratch name of a file that is to go.
  std::string aside;
};

// Whoever may read it may run it.
uint32_t WithExecutable(uint32_t mode, std::optional<bool> executable) {
  if (!executable) return mode & 0777;
  return (mode & 0666) | (*executable ? (mode & 0444) >> 2 : 0);
}

// As in "@@ -0,0 +1,3 @@", where a new file is named on both sides.
bool StartsFromNothing(const FilePatch& patch) {
  return patch.hunks.size() == 1 && patch.hunks[0].position == 0U &&
         std::ranges::all_of(patch.hunks[0].lines, [](const Hunk::Line& line) {
           return line.sign == '+';
         });
}

class PatchJob {
 public:
  explicit PatchJob(const Call& call) : call_(call), tree_(*call.tree) {}

  // In memory only. The files come in the order of `TargetsOf`.
  absl::Status Plan(const FilePatch& patch, v1::PatchedFile& answer) {
    RETURN_IF_ERROR(call_.CheckNotCancelled());
    ASSIGN_OR_RETURN(Slot * from, NextSlot(!patch.old_path.empty()));
    ASSIGN_OR_RETURN(Slot * to, NextSlot(!patch.new_path.empty() &&
                                         patch.new_path != patch.old_path));
    if (patch.new_path == patch.old_path) to = from;
    if (to == from && !from->after && StartsFromNothing(patch)) from = nullptr;
    const Slot& named = from != nullptr ? *from : *to;
    std::string old_text;
    if (from != nullptr) {
      // Git's copies are of the file as it was before the patch.
      const auto& source = patch.copy ? from->before : from->after;
      if (!source) return tree_.About(from->node.path, NoSuchFile());
      old_text = *source;
    }
    absl::StatusOr<std::string> text = ApplyHunks(old_text, patch);
    RETURN_IF_ERROR(tree_.About(named.node.path, text.status()));
    answer.set_path(tree_.Shown((to != nullptr ? *to : named).node.path));
    if (to == nullptr) {
      answer.set_change(v1::PatchedFile::REMOVED);
      from->after.reset();
      if (patch.hunks.empty() ||
          absl::StripPrefix(*text, kByteOrderMark).empty()) {
        return absl::OkStatus();
      }
      return tree_.About(
          from->node.path,
          absl::AbortedError("conflict: it holds more than the patch removes"));
    }
    if (to != from && to->after) {
      return tree_.About(
          to->node.path,
          absl::AlreadyExistsError("it exists, and the patch would make it"));
    }
    answer.set_change(to == from ? v1::PatchedFile::CHANGED
                      : from == nullptr || patch.copy
                          ? v1::PatchedFile::CREATED
                          : v1::PatchedFile::RENAMED);
    if (from != nullptr && to != from) Inherit(*from, *to);
    if (answer.change() == v1::PatchedFile::RENAMED) {
      answer.set_old_path(tree_.Shown(from->node.path));
      from->after.reset();
    }
    if (from != nullptr) answer.set_diff(ShortDiff(old_text, *text));
    answer.set_sha256(Sha256(*text));
    if (patch.executable) to->executable = patch.executable;
    RETURN_IF_ERROR(Count(text->size()));
    to->after = *std::move(text);
    return absl::OkStatus();
  }

  absl::Status Carry() {
    for (auto& [path, slot] : slots_) {
      RETURN_IF_ERROR(call_.CheckNotCancelled());
      RETURN_IF_ERROR(tree_.About(path, Prepare(slot)));
    }
    // New files first and removals last, so that a kill loses no content.
    for (const Slot::Kind kind :
         {Slot::Kind::kMake, Slot::Kind::kChange, Slot::Kind::kRemove}) {
      for (auto& [path, slot] : slots_) {
        if (slot.kind() != kind) continue;
        begun_.push_back(&slot);
        const absl::Status done = Commit(slot);
        if (!done.ok()) return TakeAllBack(done);
      }
    }
    const absl::Time deadline = Replacement::DeadlineForReaders();
    for (Slot* slot : begun_) {
      if (slot->replacement) slot->replacement->RestoreInode(deadline);
      if (slot->aside.empty()) continue;
      slot->node.folder->Remove(slot->aside, FileType::kRegular).IgnoreError();
      slot->node.folder->Sync().IgnoreError();
    }
    return absl::OkStatus();
  }

 private:
  absl::Status Count(size_t bytes) {
    held_bytes_ += bytes;
    if (held_bytes_ <= kMostPatchedBytes) return absl::OkStatus();
    return absl::ResourceExhaustedError(
        "the files of a patch have at most 256 MiB, old and new together");
  }

  // Null unless the file's patch has this path.
  absl::StatusOr<Slot*> NextSlot(bool present) {
    if (!present) return nullptr;
    const size_t target = next_target_++;
    ASSIGN_OR_RETURN(Node node, call_.Find(target));
    const auto [known, fresh] = slots_.try_emplace(node.path);
    Slot& slot = known->second;
    if (!fresh) return &slot;
    if (node.exists()) {
      ASSIGN_OR_RETURN(slot.before, About(call_, node, ReadForEdit(node)));
      RETURN_IF_ERROR(Count(slot.before->size()));
    }
    slot.after = slot.before;
    slot.target = target;
    slot.node = std::move(node);
    return &slot;
  }

  static void Inherit(const Slot& from, Slot& to) {
    to.mode = from.mode;
    if (!to.mode && from.before) to.mode = from.node.metadata->mode;
    to.executable = from.executable;
  }

  absl::Status Judge(const Slot& slot, const Node& node) const {
    if (slot.kind() != Slot::Kind::kRemove) {
      return CheckPlace(call_, node, FileType::kRegular);
    }
    RETURN_IF_ERROR(tree_.rules().CheckRemoval(node.path));
    return CheckCanUnlink(node);
  }

  absl::Status Prepare(Slot& slot) {
    if (slot.kind() == Slot::Kind::kNone) return absl::OkStatus();
    RETURN_IF_ERROR(Judge(slot, slot.node));
    if (slot.after) RETURN_IF_ERROR(call_.CheckFileSize(slot.after->size()));
    if (slot.kind() != Slot::Kind::kChange) return absl::OkStatus();
    std::optional<uint32_t> mode;
    if (slot.mode || slot.executable) {
      mode = WithExecutable(slot.mode.value_or(slot.node.metadata->mode),
                            slot.executable);
    }
    ASSIGN_OR_RETURN(slot.replacement,
                     Replacement::Prepare(call_, slot.node, *slot.after, mode));
    return absl::OkStatus();
  }

  absl::Status Make(Slot& slot, Node node) {
    RETURN_IF_ERROR(ProvideParents(call_, node, true, &slot.made));
    std::optional<uint32_t> mode;
    if (slot.mode) mode = WithExecutable(*slot.mode, slot.executable);
    RETURN_IF_ERROR(CreateWhole(call_, node, *slot.after, mode,
                                slot.executable.value_or(false)));
    node.metadata = fs::Metadata{.type = FileType::kRegular};
    slot.made.push_back(std::move(node));
    return absl::OkStatus();
  }

  absl::Status SetAside(Slot& slot) {
    const Node& node = slot.node;
    RETURN_IF_ERROR(CheckUnchanged(node));
    call_.Announce(Call::Change::kRemove, node.path);
    const std::string aside = fs::ScratchName();
    RETURN_IF_ERROR(node.folder->Rename(node.name, *node.folder, aside,
                                        fs::Overwrite::kNo));
    slot.aside = aside;
    return absl::OkStatus();
  }

  // It is judged again, with the files before it in place: together they could
  // make what none does alone, such as a git folder.
  absl::Status Commit(Slot& slot) {
    ASSIGN_OR_RETURN(Node now, call_.Find(slot.target));
    absl::Status status = Judge(slot, now);
    if (status.ok()) {
      status = slot.replacement ? slot.replacement->Swap(true)
               : slot.after     ? Make(slot, std::move(now))
                                : SetAside(slot);
    }
    return tree_.About(slot.node.path, status);
  }

  absl::Status TakeBack(Slot& slot) {
    if (slot.replacement) return slot.replacement->TakeBack(*slot.before);
    if (!slot.aside.empty()) {
      const fs::Directory& folder = *slot.node.folder;
      return folder.Rename(slot.aside, folder, slot.node.name,
                           fs::Overwrite::kNo);
    }
    for (; !slot.made.empty(); slot.made.pop_back()) {
      const Node& made = slot.made.back();
      call_.Announce(Call::Change::kRemove, made.path);
      RETURN_IF_ERROR(made.folder->Remove(made.name, made.metadata->type));
    }
    return absl::OkStatus();
  }

  absl::Status TakeAllBack(const absl::Status& cause) {
    std::string message(cause.message());
    for (; !begun_.empty(); begun_.pop_back()) {
      Slot& slot = *begun_.back();
      const absl::Status back = tree_.About(slot.node.path, TakeBack(slot));
      if (back.ok()) continue;
      absl::StrAppend(&message,
                      "; and this could not be taken back: ", back.message());
    }
    return {cause.code(), message};
  }

  const Call& call_;
  const Tree& tree_;
  size_t next_target_ = 0;
  size_t held_bytes_ = 0;
  std::map<std::string, Slot> slots_;
  std::vector<Slot*> begun_;
};

}  // namespace

absl::StatusOr<std::vector<Target>> TargetsOf(
    const std::vector<FilePatch>& patch, const std::string& directory) {
  if (patch.size() > kMostPatchedFiles) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "a patch has at most ", kMostPatchedFiles, " files; send it in parts"));
  }
  std::vector<Target> targets;
  const auto add = [&](const std::string& path, Target::Use use, bool follow) {
    if (path.empty()) return;
    // To git, "~" is a name like any other.
    const bool as_given = directory.empty() && !IsWithin(path, "~");
    targets.push_back(
        {as_given ? path : JoinPath(directory.empty() ? "." : directory, path),
         use, Follow{follow}});
  };
  for (const FilePatch& file : patch) {
    if (file.old_path == file.new_path) {
      add(file.old_path, Target::Use::kChange, true);
      continue;
    }
    add(file.old_path, file.copy ? Target::Use::kRead : Target::Use::kRemove,
        false);
    add(file.new_path, Target::Use::kChange, false);
  }
  return targets;
}

absl::StatusOr<v1::ApplyPatchResponse> Patch(
    const Call& call, const std::vector<FilePatch>& patch) {
  PatchJob job(call);
  v1::ApplyPatchResponse response;
  for (const FilePatch& file : patch) {
    RETURN_IF_ERROR(job.Plan(file, *response.add_files()));
  }
  RETURN_IF_ERROR(job.Carry());
  return response;
}

}  // namespace bailiff::file_ops
