#include "cli/changes.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/utf8.h"
#include "cli/console/console.h"
#include "services/runner/notes.h"

namespace bailiff::cli {
namespace {

// Of a new file: whether it is executable, or anybody may write it.
bool HasNotableMode(const v1::StagedFile& file) {
  if (file.type() == v1::StagedFile::SYMLINK) return false;
  return (file.mode() & 0002) != 0 ||
         (file.type() == v1::StagedFile::REGULAR && (file.mode() & 0111) != 0);
}

// What the diff does not tell.
std::string NatureOf(const v1::StagedChange& change) {
  const v1::StagedFile& before = change.before();
  const v1::StagedFile& after = change.after();
  if (!change.has_after()) return "";
  const std::string mode =
      HasNotableMode(after) ? absl::StrFormat("mode %03o", after.mode()) : "";
  if (change.has_before() && before.type() != after.type()) {
    return absl::StrCat(InWords(v1::StagedFile::Type_Name(before.type())),
                        " to ",
                        InWords(v1::StagedFile::Type_Name(after.type())),
                        mode.empty() ? "" : ", ", mode);
  }
  if (change.has_before() && before.mode() != after.mode()) {
    return absl::StrFormat("mode %03o to %03o", before.mode(), after.mode());
  }
  if (after.type() == v1::StagedFile::SYMLINK) return "symlink";
  return change.has_before() ? "" : mode;
}

std::string RemarkOn(const v1::StagedChange& change) {
  if (!change.refusal().empty()) return "refused: " + change.refusal();
  std::string nature = NatureOf(change);
  if (change.conflict().empty()) return nature;
  return absl::StrCat("conflict: ", change.conflict(),
                      nature.empty() ? "" : "; ", nature);
}

}  // namespace

std::string RenderChange(const v1::StagedChange& change) {
  const v1::StagedFile& file =
      change.has_after() ? change.after() : change.before();
  const std::string remark = RemarkOn(change);
  std::string text = absl::StrFormat(
      "  %-8s%s%s%s\n", InWords(v1::StagedChange::Kind_Name(change.kind())),
      EscapeForDisplay(change.path()),
      file.type() == v1::StagedFile::FOLDER ? "/" : "",
      remark.empty() ? "" : "  (" + EscapeForDisplay(remark) + ")");
  for (const absl::string_view line :
       absl::StrSplit(change.diff(), '\n', absl::SkipEmpty())) {
    absl::StrAppend(
        &text, "    ",
        absl::StrJoin(absl::StrSplit(line, '\t'), "\t", AppendEscaped), "\n");
  }
  return text;
}

}  // namespace bailiff::cli
