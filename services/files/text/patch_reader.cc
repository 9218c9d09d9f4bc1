#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "base/words/words.h"
#include "services/files/text/lines.h"
#include "services/files/text/patch.h"

namespace bailiff::file_ops {
namespace {

using absl::ConsumePrefix;
using absl::StartsWith;

constexpr size_t kLargestPatch = 16 << 20;
constexpr absl::string_view kEmptyBlob = "e69de29";

// One side of "@@ -12,3 +12,4 @@".
struct Range {
  size_t start = 0;
  size_t count = 1;
};

std::optional<size_t> TakeNumber(absl::string_view& text) {
  const size_t digits =
      std::min(text.find_first_not_of("0123456789"), text.size());
  uint32_t number = 0;
  if (!absl::SimpleAtoi(text.substr(0, digits), &number)) return std::nullopt;
  text.remove_prefix(digits);
  return number;
}

std::optional<Range> TakeRange(absl::string_view& text,
                               absl::string_view sign) {
  absl::string_view rest = absl::StripLeadingAsciiWhitespace(text);
  if (!ConsumePrefix(&rest, sign)) return std::nullopt;
  const std::optional<size_t> start = TakeNumber(rest);
  const std::optional<size_t> count =
      ConsumePrefix(&rest, ",") ? TakeNumber(rest) : 1;
  if (!start || !count) return std::nullopt;
  text = rest;
  return Range{*start, *count};
}

// Git quotes an odd name as C does.
std::string Unquoted(absl::string_view name) {
  std::string plain;
  if (name.size() > 1 && name.front() == '"' && name.back() == '"' &&
      absl::CUnescape(name.substr(1, name.size() - 2), &plain)) {
    return plain;
  }
  return std::string(name);
}

// Of a "---" or "+++" line. Empty for no file.
std::string NameIn(absl::string_view header) {
  header = absl::StripLeadingAsciiWhitespace(header.substr(3));
  const size_t tab = std::min(header.find('\t'), header.size());
  // As `diff -N` marks it, in any time zone.
  const absl::string_view time = header.substr(tab);
  const bool at_epoch =
      (StartsWith(time, "\t1970-01-01 ") || StartsWith(time, "\t1969-12-31 "));
  const absl::string_view name =
      tab < header.size() ? header.substr(0, tab)
                          : absl::StripTrailingAsciiWhitespace(header);
  return at_epoch || name == "/dev/null" ? "" : Unquoted(name);
}

// "a/" and "b/", or what git's diff.mnemonicPrefix puts there.
void DropPrefixes(std::string& old_path, std::string& new_path) {
  const auto has = [](const std::string& path, absl::string_view letters) {
    return path.size() > 2 && path[1] == '/' &&
           absl::StrContains(letters, path[0]);
  };
  const bool usual = (old_path.empty() || has(old_path, "a")) &&
                     (new_path.empty() || has(new_path, "b"));
  const bool other = has(old_path, "abciow") && has(new_path, "abciow") &&
                     old_path[0] != new_path[0] &&
                     old_path.substr(1) == new_path.substr(1);
  if (!usual && !other) return;
  old_path.erase(0, 2);
  new_path.erase(0, 2);
}

// The name that "diff --git" gives twice. Empty if the two differ.
std::string NameInGitLine(absl::string_view names) {
  const size_t middle = names.size() / 2;
  if (names.empty() || names[middle] != ' ') return "";
  std::string old_path = Unquoted(names.substr(0, middle));
  std::string new_path = Unquoted(names.substr(middle + 1));
  DropPrefixes(old_path, new_path);
  return old_path == new_path ? old_path : "";
}

// Whether `longer` is `path` with a lone prefix, or a copy made to compare.
bool StandsFor(absl::string_view longer, absl::string_view path,
               absl::string_view prefix) {
  if (path.empty()) return false;
  if (longer == absl::StrCat(prefix, path)) return true;
  return ConsumePrefix(&longer, path) && !longer.empty() &&
         HasWord(prefix == "a/" ? ".orig .bak .old ~" : ".new", longer);
}

class PatchReader {
 public:
  explicit PatchReader(absl::string_view text) {
    ConsumePrefix(&text, kByteOrderMark);
    // Git ends its own lines with "\n", whatever the files have.
    const bool saved_with_crlf =
        std::ranges::count(text, '\n') ==
        std::ssize(FindAll(text, "\r\n", /*overlapping=*/false));
    while (!text.empty()) {
      const absl::string_view line = TakeLine(text);
      lines_.push_back(saved_with_crlf ? WithoutLineEnd(line)
                                       : absl::StripSuffix(line, "\n"));
    }
  }

  absl::StatusOr<std::vector<FilePatch>> Read() {
    while (at_ < lines_.size()) RETURN_IF_ERROR(ReadNext());
    RETURN_IF_ERROR(EndFile());
    if (!files_.empty()) return std::move(files_);
    return absl::InvalidArgumentError(
        "the patch names no file. Start each with \"--- a/PATH\" and \"+++ "
        "b/PATH\"");
  }

 private:
  // Without a "\r". Empty past the end.
  absl::string_view LineAt(size_t i) const {
    return i < lines_.size() ? absl::StripSuffix(lines_[i], "\r") : "";
  }

  bool IsBlankAt(size_t i) const {
    return absl::StripAsciiWhitespace(LineAt(i)).empty();
  }

  static absl::Status Fault(size_t line, absl::string_view what) {
    return absl::InvalidArgumentError(
        absl::StrCat("line ", line + 1, " of the patch: ", what));
  }

  bool NamesAt(size_t i) const {
    return !in_block_ && StartsWith(LineAt(i), "--- ") &&
           StartsWith(LineAt(i + 1), "+++ ");
  }

  // What `git format-patch` ends a mail with, before its version.
  bool SignatureAt(size_t i) const {
    return LineAt(i) == "-- " && !LineAt(i + 1).empty() &&
           absl::ascii_isalnum(LineAt(i + 1)[0]) &&
           !StartsWith(LineAt(i + 1), "diff ") && file_ && file_->from_git;
  }

  // A blank line is context that has lost its space.
  bool IsBodyAt(size_t i) const {
    return i < lines_.size() && !NamesAt(i) && !SignatureAt(i) &&
           (LineAt(i).empty() || absl::StrContains(" +-\\", LineAt(i)[0]));
  }

  absl::Status EndFile() {
    if (!file_) return absl::OkStatus();
    FilePatch file = *std::exchange(file_, std::nullopt);
    if (file.old_path.empty() && file.new_path.empty()) {
      return Fault(file_line_, "the file's name is missing");
    }
    if (file.old_path == file.new_path && file.hunks.empty() &&
        !file.executable) {
      return Fault(file_line_, "no change follows this file's name");
    }
    files_.push_back(std::move(file));
    return absl::OkStatus();
  }

  absl::Status BeginFile(absl::string_view old_path,
                         absl::string_view new_path) {
    RETURN_IF_ERROR(EndFile());
    file_ = FilePatch{std::string(old_path), std::string(new_path)};
    file_line_ = at_;
    awaits_names_ = renamed_ = false;
    return absl::OkStatus();
  }

  absl::Status ReadNames() {
    std::string old_path = NameIn(LineAt(at_));
    std::string new_path = NameIn(LineAt(at_ + 1));
    DropPrefixes(old_path, new_path);
    if (!awaits_names_ || !renamed_) {
      if (StandsFor(old_path, new_path, "a/")) old_path = new_path;
      if (StandsFor(new_path, old_path, "b/")) new_path = old_path;
    }
    const auto known = [&](const std::string& path, const std::string& said) {
      return path.empty() || path == said ||
             (path.size() > 2 && path.substr(2) == said) ||
             (said.size() > 2 && said.substr(2) == path);
    };
    const bool same_file =
        awaits_names_ &&
        ((file_->old_path.empty() && file_->new_path.empty()) ||
         (known(old_path, file_->old_path) &&
          known(new_path, file_->new_path)));
    if (!same_file) {
      RETURN_IF_ERROR(BeginFile(old_path, new_path));
    } else if (!renamed_) {
      const auto take = [](std::string& said, const std::string& path) {
        if (said.empty() || path.empty()) said = path;
      };
      take(file_->old_path, old_path);
      take(file_->new_path, new_path);
    }
    awaits_names_ = false;
    at_ += 2;
    return absl::OkStatus();
  }

  absl::Status CheckMode(absl::string_view mode) const {
    if (mode.empty() || StartsWith(mode, "100")) return absl::OkStatus();
    return Fault(at_, "a patch changes no symlink or submodule; use a command");
  }

  // One of the lines between "diff --git" and the names.
  absl::Status ReadGitHeader(absl::string_view line) {
    FilePatch& file = *file_;
    const bool made = ConsumePrefix(&line, "new file mode ");
    if (made || ConsumePrefix(&line, "new mode ")) {
      if (made) file.old_path.clear();
      file.executable = absl::StrContains(line, '7');
      return CheckMode(line);
    }
    if (ConsumePrefix(&line, "deleted file mode ")) {
      file.new_path.clear();
      return CheckMode(line);
    }
    if (ConsumePrefix(&line, "index ")) {
      file.from_git = true;
      // So that the file goes only if it is still empty.
      if (file.new_path.empty() && !file.old_path.empty() &&
          StartsWith(line, kEmptyBlob)) {
        file.hunks.emplace_back();
      }
      const size_t space = line.find(' ');
      return CheckMode(space == line.npos ? "" : line.substr(space + 1));
    }
    file.copy = file.copy || StartsWith(line, "copy from ");
    if (ConsumePrefix(&line, "rename from ") ||
        ConsumePrefix(&line, "copy from ")) {
      file.old_path = Unquoted(line);
      if (file.old_path.empty()) return Fault(at_, "the name is missing");
    } else if (ConsumePrefix(&line, "rename to ") ||
               ConsumePrefix(&line, "copy to ")) {
      file.new_path = Unquoted(line);
      renamed_ = true;
      if (file.old_path.empty() || file.new_path.empty()) {
        return Fault(at_, "both the old name and the new one are needed");
      }
    }
    return absl::OkStatus();
  }

  // A line that starts with "*** ", less that.
  absl::Status ReadBlockHeader(absl::string_view line) {
    const auto name = [&] { return absl::StripAsciiWhitespace(line); };
    if (ConsumePrefix(&line, "Update File:")) return BeginFile(name(), name());
    if (ConsumePrefix(&line, "Add File:")) return BeginFile("", name());
    if (ConsumePrefix(&line, "Delete File:")) return BeginFile(name(), "");
    if (name() == "End Patch") {
      in_block_ = false;
      return EndFile();
    }
    if (file_ && ConsumePrefix(&line, "Move to:") && !name().empty()) {
      file_->new_path = std::string(name());
    } else if (file_ && !file_->hunks.empty() && name() == "End of File") {
      file_->hunks.back().ends_file = true;
    } else {
      return Fault(at_, "this \"***\" line is unknown, or out of place");
    }
    return absl::OkStatus();
  }

  // Where the body ends, if the counts are right. They tell a removed "-- x"
  // and an added "++ y" from the next file's names.
  std::optional<size_t> EndByCounts(size_t old_left, size_t new_left) const {
    size_t i = at_;
    for (; old_left + new_left > 0 || StartsWith(LineAt(i), "\\"); ++i) {
      if (i >= lines_.size()) return std::nullopt;
      const char sign = LineAt(i).empty() ? ' ' : LineAt(i)[0];
      if (sign == '\\') continue;
      if (!absl::StrContains(" +-", sign) || (sign != '+' && old_left-- == 0) ||
          (sign != '-' && new_left-- == 0)) {
        return std::nullopt;
      }
    }
    // Wrong counts can add up by chance, and take the next file's names in.
    if (i >= at_ + 2 && NamesAt(i - 2) && StartsWith(LineAt(i), "@@") &&
        !file_->from_git) {
      return std::nullopt;
    }
    if (i > at_ && NamesAt(i - 1)) return std::nullopt;
    size_t next = i;
    while (next < lines_.size() && IsBlankAt(next)) ++next;
    return IsBodyAt(next) ? std::nullopt : std::optional(i);
  }

  absl::Status ReadBody(Hunk hunk, size_t end) {
    const size_t first = at_;
    for (; at_ < end; ++at_) {
      const absl::string_view line = lines_[at_];
      if (LineAt(at_).empty()) {
        const char sign = file_->old_path.empty() ? '+' : ' ';
        hunk.lines.push_back({sign, absl::StrCat(line, "\n")});
      } else if (line[0] != '\\') {
        hunk.lines.push_back({line[0], absl::StrCat(line.substr(1), "\n")});
      } else if (!hunk.lines.empty() &&
                 absl::EndsWith(hunk.lines.back().text, "\n")) {
        hunk.lines.back().text.pop_back();
        hunk.ends_file = true;
      } else {
        return Fault(at_, "no line comes before this \"\\\" line");
      }
    }
    if (hunk.lines.empty()) return Fault(first - 1, "the hunk is empty");
    awaits_names_ = false;
    file_->hunks.push_back(std::move(hunk));
    return absl::OkStatus();
  }

  // For a hunk without counts, or with wrong ones.
  absl::Status ReadByLooks(Hunk hunk) {
    size_t next = at_;
    while (IsBodyAt(next)) ++next;
    const absl::string_view line = LineAt(next);
    // Or a line that has lost its sign would be passed over.
    if (!line.empty() && !NamesAt(next) && !SignatureAt(next) &&
        !StartsWith(line, "```") && !StartsWith(line, "@@") &&
        !HasWord("diff Index: ***", line.substr(0, line.find(' ')))) {
      return Fault(next,
                   "each line of a hunk starts with a space, \"+\" or \"-\"");
    }
    const bool last = next == lines_.size();
    while (next > at_ &&
           (last ? IsBlankAt(next - 1) : LineAt(next - 1).empty()))
      --next;
    return ReadBody(std::move(hunk), next);
  }

  absl::Status ReadHunk() {
    Hunk hunk;
    std::optional<Range> from;
    std::optional<Range> to;
    do {
      absl::string_view header = LineAt(at_++).substr(2);
      from = TakeRange(header, "-");
      to = TakeRange(header, "+");
      header = absl::StripAsciiWhitespace(header);
      if (in_block_ && !from && !header.empty()) {
        hunk.landmarks.emplace_back(header);
      }
    } while (in_block_ && StartsWith(LineAt(at_), "@@"));
    if (from) {
      hunk.position = from->start - (from->count > 0 && from->start > 0);
    }
    const std::optional<size_t> end =
        from && to ? EndByCounts(from->count, to->count) : std::nullopt;
    return end ? ReadBody(std::move(hunk), *end) : ReadByLooks(std::move(hunk));
  }

  // A line that is no part of a hunk, and starts none.
  absl::Status ReadOther(absl::string_view line) {
    if (absl::StripAsciiWhitespace(line) == "*** Begin Patch") {
      in_block_ = true;
      return EndFile();
    }
    if (ConsumePrefix(&line, "diff --git ")) {
      const std::string name = NameInGitLine(line);
      RETURN_IF_ERROR(BeginFile(name, name));
      awaits_names_ = true;
      return absl::OkStatus();
    }
    if (StartsWith(line, "*** ")) {
      in_block_ = in_block_ || absl::StrContains(line, " File: ");
      if (in_block_) return ReadBlockHeader(line.substr(4));
    }
    const bool removes = awaits_names_ && file_->new_path.empty();
    if (!removes &&
        (line == "GIT binary patch" || (StartsWith(line, "Binary files ") &&
                                        absl::EndsWith(line, " differ")))) {
      return Fault(at_, "a patch changes no binary file");
    }
    if (!file_) return absl::OkStatus();
    // The next commit's message may hold anything.
    if (SignatureAt(at_) || (file_->from_git && (StartsWith(line, "commit ") ||
                                                 StartsWith(line, "From ")))) {
      awaits_names_ = false;
      return EndFile();
    }
    if (!line.empty() && (line[0] == '+' || line[0] == '-')) {
      return Fault(at_,
                   "this change is in no hunk. A hunk starts with \"@@\", and "
                   "each of its lines with a space, \"+\" or \"-\"");
    }
    return awaits_names_ ? ReadGitHeader(line) : absl::OkStatus();
  }

  absl::Status ReadNext() {
    const absl::string_view line = LineAt(at_);
    if (NamesAt(at_)) return ReadNames();
    if (StartsWith(line, "@@@ -")) {
      return Fault(at_, "the diff of a merge cannot be applied");
    }
    if (StartsWith(line, "@@")) {
      return file_ ? ReadHunk()
                   : Fault(at_,
                           "no file is named before this hunk. Put \"--- "
                           "a/PATH\" and \"+++ b/PATH\" before it");
    }
    // A file's first hunk may lack its "@@".
    if (file_ && file_->hunks.empty() && !awaits_names_ && !line.empty() &&
        IsBodyAt(at_)) {
      return ReadByLooks({});
    }
    RETURN_IF_ERROR(ReadOther(line));
    awaits_names_ = awaits_names_ && file_;
    ++at_;
    return absl::OkStatus();
  }

  std::vector<absl::string_view> lines_;
  size_t at_ = 0;
  std::vector<FilePatch> files_;
  std::optional<FilePatch> file_;
  size_t file_line_ = 0;
  // Between "diff --git" and the names or hunks of `file_`.
  bool awaits_names_ = false;
  bool renamed_ = false;
  // After "*** Begin Patch".
  bool in_block_ = false;
};

}  // namespace

absl::StatusOr<std::vector<FilePatch>> ReadPatch(absl::string_view text) {
  if (text.size() > kLargestPatch) {
    return absl::ResourceExhaustedError("a patch has at most 16 MiB");
  }
  return PatchReader(text).Read();
}

}  // namespace bailiff::file_ops
