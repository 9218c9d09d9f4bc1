#include "runner/stage/describe.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "runner/stage/diff.h"

namespace bailiff::stage {
namespace {

constexpr size_t kLargestDiffedFile = size_t{1} << 20;

v1::StagedFile DescribeFile(const Entry& entry) {
  v1::StagedFile file;
  file.set_type(entry.type());
  file.set_mode(entry.mode());
  if (IsRegular(entry)) file.set_size(entry.size());
  return file;
}

absl::StatusOr<std::string> TextOf(const Tree& tree, const std::string& path,
                                   const Entry& entry) {
  if (entry.type() == v1::StagedFile::SYMLINK) {
    ASSIGN_OR_RETURN(const std::string text,
                     tree.Read(path, kLargestDiffedFile));
    return absl::StrCat("symlink to ", EscapeForDisplay(text), "\n");
  }
  if (!IsRegular(entry)) return "";
  if (entry.size() > kLargestDiffedFile) {
    return absl::OutOfRangeError("the file is over 1 MiB");
  }
  absl::StatusOr<std::string> text = tree.Read(path, kLargestDiffedFile);
  if (absl::IsNotFound(text.status())) return "";
  if (text.ok() && (absl::StrContains(*text, '\0') || !IsValidUtf8(*text))) {
    return absl::InvalidArgumentError("the file is binary");
  }
  return text;
}

}  // namespace

v1::StagedChange Describer::Describe(const Change& change,
                                     const Standing& standing) const {
  v1::StagedChange described;
  described.set_kind(v1::StagedChange::CHANGED);
  if (Exists(change.before())) {
    *described.mutable_before() = DescribeFile(change.before());
  } else {
    described.set_kind(v1::StagedChange::ADDED);
  }
  if (Exists(change.after())) {
    *described.mutable_after() = DescribeFile(change.after());
  } else {
    described.set_kind(v1::StagedChange::DELETED);
  }
  described.set_path(ToValidUtf8(RelativeTo(layers.PathOf(change), workspace)));
  described.set_refusal(ToValidUtf8(standing.refusal));
  described.set_conflict(ToValidUtf8(standing.conflict));
  redactor.MaskFields(described);
  return described;
}

// Each side is masked whole: a hunk may show a key without its header.
std::string Describer::DiffOf(const Change& change) const {
  const OpenLayer& layer = layers.Of(change);
  const auto before = TextOf(layer.lower, change.path(), change.before());
  const auto after = TextOf(layer.upper, change.path(), change.after());
  const absl::Status status = before.ok() ? after.status() : before.status();
  if (!status.ok()) {
    return ToValidUtf8(
        redactor.Mask(absl::StrCat("no diff: ", status.message(), "\n")));
  }
  const std::string diff =
      UnifiedDiff(redactor.Mask(*before), redactor.Mask(*after));
  return diff.empty() && *before != *after
             ? "no diff: only masked text differs\n"
             : ToValidUtf8(diff);
}

}  // namespace bailiff::stage
