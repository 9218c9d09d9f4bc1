#include "services/stages/describe.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "services/stages/diff.h"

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

absl::StatusOr<std::string> TextOf(const LayerFolder& tree,
                                   const std::string& path,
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

// A command can write a key's header to hide code from whoever reviews it, so
// a diff says how much of the new text is missing.
std::string NoticeOfMasking(const Redactor& redactor, absl::string_view text) {
  if (!redactor.FindsSecretIn(text)) return "";
  const bool ends_line = absl::EndsWith(text, "\n");
  auto bytes = std::ssize(text);
  auto lines = std::ranges::count(text, '\n');
  bool line_has_mask = false;
  const auto subtract_shown = [&](absl::string_view output) {
    bool follows_mask = false;
    for (const absl::string_view shown :
         absl::StrSplit(output, kRedactionMark)) {
      if (std::exchange(follows_mask, true) &&
          !std::exchange(line_has_mask, true)) {
        ++lines;
      }
      bytes -= std::ssize(shown);
      lines -= std::ranges::count(shown, '\n');
      if (absl::StrContains(shown, '\n')) line_has_mask = false;
    }
  };
  StreamRedactor stream(redactor);
  while (!text.empty()) {
    // The text's own marks are cut in two, so that they do not pass for masks.
    const size_t size =
        std::min(text.find(kRedactionMark), text.size() - 1) + 1;
    subtract_shown(stream.Add(text.substr(0, size)));
    text.remove_prefix(size);
  }
  subtract_shown(stream.Finish());
  // No line follows a last line feed that is masked.
  if (line_has_mask && ends_line) --lines;
  return absl::StrCat("masked and not shown: ", bytes,
                      bytes == 1 ? " byte in " : " bytes in ", lines,
                      lines == 1 ? " line" : " lines", " of the new text\n");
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
  if (*before == *after) return "";
  const std::string diff =
      UnifiedDiff(redactor.Mask(*before), redactor.Mask(*after));
  return NoticeOfMasking(redactor, *after) +
         (diff.empty() ? "no diff: only masked text differs\n"
                       : ToValidUtf8(diff));
}

}  // namespace bailiff::stage
