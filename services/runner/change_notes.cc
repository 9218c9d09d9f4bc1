#include "services/runner/change_notes.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/time/time.h"
#include "base/utf8.h"
#include "services/runner/notes.h"

namespace bailiff {
namespace {

constexpr size_t kLongestLabel = 200;
constexpr int kMostNamedInNote = 5;
constexpr int kMostConflictsShown = 40;

std::string EscapedAndJoined(const auto& parts, absl::string_view between) {
  return absl::StrJoin(parts, between,
                       [](std::string* out, absl::string_view part) {
                         out->append(EscapeForDisplay(part));
                       });
}

std::string CountOf(uint64_t count, absl::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

std::string LabelOf(const v1::Checkpoint& checkpoint) {
  return absl::StrCat(
      checkpoint.kind() == v1::Checkpoint::MARK ? "mark " : "",
      EscapeForDisplay(Shortened(checkpoint.label(), kLongestLabel)));
}

std::vector<std::string> GapsOf(const v1::UndoReport& report) {
  std::vector<std::string> gaps = RenderNotKept(report);
  if (!report.rebuilt_folders().empty()) {
    gaps.push_back(
        absl::StrCat("not kept, since tools rebuild it: ",
                     EscapedAndJoined(report.rebuilt_folders(), ", ")));
  }
  return gaps;
}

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
      "  %-8s%s%s%s%s\n", InWords(v1::StagedChange::Kind_Name(change.kind())),
      change.moved_from().empty()
          ? ""
          : EscapeForDisplay(change.moved_from()) + " -> ",
      EscapeForDisplay(change.path()),
      file.type() == v1::StagedFile::FOLDER ? "/" : "",
      remark.empty() ? "" : "  (" + EscapeForDisplay(remark) + ")");
  for (const absl::string_view line :
       absl::StrSplit(change.diff(), '\n', absl::SkipEmpty())) {
    absl::StrAppend(&text, "    ",
                    EscapedAndJoined(absl::StrSplit(line, '\t'), "\t"), "\n");
  }
  return text;
}

std::string RenderSums(
    const google::protobuf::RepeatedPtrField<v1::ChangeSum>& sums) {
  std::string text;
  for (const v1::ChangeSum& sum : sums) {
    std::vector<std::string> counts;
    const char* only = nullptr;
    for (const auto& [count, kind] :
         {std::pair(sum.added(), "added"), std::pair(sum.changed(), "changed"),
          std::pair(sum.deleted(), "deleted")}) {
      if (count == 0) continue;
      counts.push_back(absl::StrCat(count, " ", kind));
      only = kind;
    }
    absl::StrAppendFormat(&text, "  %-8s%s/...  (%s: %s)\n",
                          counts.size() == 1 ? only : "changed",
                          EscapeForDisplay(sum.path()), sum.what(),
                          absl::StrJoin(counts, ", "));
  }
  return text;
}

std::vector<std::string> RenderNotKept(const v1::UndoReport& report) {
  std::vector<std::string> notes;
  if (!report.failure().empty()) {
    notes.push_back(absl::StrCat("nothing was kept for `bailiff undo`: ",
                                 EscapeForDisplay(report.failure())));
  }
  int named = 0;
  for (const v1::UndoReport::NotKept& file : report.not_kept()) {
    if (named == kMostNamedInNote) break;
    ++named;
    notes.push_back(EscapeForDisplay(
        absl::StrCat("the old ", file.path(),
                     " was not kept, so `bailiff undo` cannot bring it back: ",
                     file.why())));
  }
  if (const uint64_t more = report.not_kept_count() - named;
      more > 0 && named > 0) {
    absl::StrAppend(&notes.back(), "\nThe same goes for ", more, " more.");
  }
  if (!report.not_covered().empty()) {
    notes.push_back(absl::StrCat(
        "not covered by `bailiff undo`, since an earlier command has it open: ",
        EscapedAndJoined(report.not_covered(), ", ")));
  }
  return notes;
}

std::string RenderCheckpoint(const v1::Checkpoint& checkpoint) {
  std::string text =
      absl::StrCat(checkpoint.id(), "  ",
                   absl::FormatTime("%Y-%m-%d %H:%M:%S",
                                    absl::FromUnixMicros(checkpoint.began_us()),
                                    absl::LocalTimeZone()),
                   "  ", LabelOf(checkpoint));
  if (checkpoint.state() != v1::Checkpoint::IN_PLACE) {
    absl::StrAppend(&text, "  (",
                    InWords(v1::Checkpoint::State_Name(checkpoint.state())),
                    ")");
  }
  text += checkpoint.killed() ? "  (killed)\n" : "\n";
  for (const std::string& gap : GapsOf(checkpoint.undo())) {
    absl::StrAppend(&text, "  ", gap, "\n");
  }
  return text;
}

std::string RenderHistory(const v1::ListHistoryResponse& history) {
  std::string text;
  for (const v1::Checkpoint& checkpoint : history.checkpoints()) {
    text += RenderCheckpoint(checkpoint);
    uint64_t rest = checkpoint.change_count() - checkpoint.changes_size();
    for (const v1::StagedChange& change : checkpoint.changes()) {
      text += RenderChange(change);
    }
    for (const v1::ChangeSum& sum : checkpoint.sums()) {
      rest -= sum.added() + sum.changed() + sum.deleted();
    }
    if (rest > 0) absl::StrAppend(&text, "  and ", rest, " more\n");
    text += RenderSums(checkpoint.sums());
  }
  return text;
}

std::vector<std::string> RenderTurn(const v1::UndoResponse& response) {
  std::vector<std::string> notes;
  if (response.resumed()) notes.emplace_back("finished what was interrupted");
  for (const v1::Checkpoint& one : response.checkpoints()) {
    const bool undone = one.state() == v1::Checkpoint::UNDONE;
    const char* const verb =
        one.state() == v1::Checkpoint::INTERRUPTED ? "would finish "
        : response.done() ? (undone ? "took back " : "redid ")
                          : (undone ? "would redo " : "would take back ");
    notes.push_back(absl::StrCat(verb, one.id(), " (",
                                 CountOf(one.change_count(), "change"),
                                 "): ", LabelOf(one)));
    v1::UndoReport gaps = one.undo();
    // They are among the conflicts.
    gaps.clear_not_kept();
    for (std::string& gap : GapsOf(gaps)) notes.push_back(std::move(gap));
  }
  if (const uint64_t count = response.conflict_count(); count > 0) {
    std::string& text = notes.emplace_back(
        absl::StrCat(response.done() ? "left out " : "in the way: ",
                     CountOf(count, "conflict"), "\n"));
    const int shown = std::min(response.conflicts_size(), kMostConflictsShown);
    for (int i = 0; i < shown; ++i) text += RenderChange(response.conflicts(i));
    if (std::cmp_greater(count, shown)) {
      absl::StrAppend(&text, "  and ", count - shown, " more\n");
    }
  }
  for (const std::string& label : response.running()) {
    notes.push_back(
        absl::StrCat("passed over a command that is still running: ",
                     EscapeForDisplay(Shortened(label, kLongestLabel))));
  }
  if (!response.not_covered().empty()) {
    notes.push_back(
        absl::StrCat("not covered, since a running command has it open: ",
                     EscapedAndJoined(response.not_covered(), ", ")));
  }
  return notes;
}

}  // namespace bailiff
