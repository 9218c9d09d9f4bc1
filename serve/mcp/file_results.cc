#include "serve/mcp/file_results.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "bailiff/v1/files.pb.h"
#include "bailiff/v1/search.pb.h"
#include "base/utf8.h"
#include "serve/mcp/excerpt.h"
#include "services/runner/notes.h"

namespace bailiff::serve::mcp {
namespace {

using google::protobuf::DynamicCastToGenerated;

constexpr size_t kUsualFoundBytes = 160;
constexpr size_t kLeastFoundBytes = 60;
constexpr size_t kMostFoundBytes = 300;
constexpr int kMostNamedErrors = 2;

std::string Counted(uint64_t count, absl::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

// Empty if undo can take all of it back.
std::string NoteOnUndo(const v1::UndoReport& undo) {
  if (undo.not_kept().empty() && undo.failure().empty()) return "";
  return absl::StrCat(
      "[Undo cannot take this back: ",
      undo.failure().empty() ? undo.not_kept(0).why() : undo.failure(), "]");
}

ToolResult Trimmed(absl::string_view text) {
  return {std::string(absl::StripSuffix(text, "\n"))};
}

ToolResult ShowBytes(const v1::ReadFileResponse& read) {
  constexpr size_t kShownBytes = 48;
  const std::string size = Counted(read.file().size(), "byte");
  if (read.media_type().empty()) {
    return {absl::StrCat(
        "[This is not text. It has ", size, ". In hexadecimal from offset ",
        read.offset(), ": ",
        absl::BytesToHexString(read.data().substr(0, kShownBytes)), "]")};
  }
  if (read.data().size() < read.file().size()) {
    return {
        absl::StrCat("[This image has ", size,
                     ", which is too large to show. Make a smaller copy.]")};
  }
  return {.text = absl::StrCat("[", read.media_type(), ", ", size, "]"),
          .image = read.data(),
          .media_type = read.media_type()};
}

// Lines are given exactly, since an edit has to quote them.
ToolResult ShowFiles(const v1::ReadFileResponse& read, size_t) {
  if (read.has_data()) return ShowBytes(read);
  std::vector<std::string> notes;
  if (read.invalid_text()) {
    notes.emplace_back("This is not valid UTF-8: \uFFFD is an invalid byte.");
  }
  if (read.text().empty()) notes.emplace_back("There is nothing to read here.");
  if (read.has_total_lines() &&
      (read.text().empty() || read.has_next_offset())) {
    notes.push_back(absl::StrCat("The file has ",
                                 Counted(read.total_lines(), "line"), "."));
  }
  if (read.line_cut()) {
    notes.push_back(absl::StrCat("Line ", read.next_line(),
                                 " goes on: read from offset ",
                                 read.next_offset(), "."));
  } else if (read.has_next_offset()) {
    notes.push_back(
        absl::StrCat("Read on with firstLine ", read.next_line(), "."));
  }
  if (!read.sha256().empty()) notes.push_back("sha256 " + read.sha256());
  if (notes.empty()) return Trimmed(read.text());
  return {absl::StrCat(read.text(), "[", absl::StrJoin(notes, " "), "]")};
}

std::string EntryInOneLine(const v1::FileEntry& entry) {
  const std::string path = EscapeForDisplay(entry.path());
  if (entry.has_error()) {
    return absl::StrCat(path, " [", EscapeForDisplay(entry.error().message()),
                        "]");
  }
  switch (entry.type()) {
    case v1::FileEntry::DIRECTORY:
      return path + "/";
    case v1::FileEntry::SYMLINK:
      return absl::StrCat(path, " -> ", EscapeForDisplay(entry.link_target()));
    case v1::FileEntry::FILE:
      return absl::StrCat(path, " (", entry.size(), " bytes)");
    default:
      return path + " (special)";
  }
}

ToolResult ShowFiles(const v1::ListResponse& list, size_t budget) {
  if (list.entries().empty()) return {"The folder is empty."};
  std::string text;
  for (const v1::FileEntry& entry : list.entries()) {
    absl::StrAppend(&text, text.empty() ? "" : "\n", EntryInOneLine(entry));
  }
  text = Excerpt(text, budget);
  if (list.next_page_token().empty()) return {text};
  return {absl::StrCat(text, "\n[It has ", list.total_entries(),
                       " entries. For more, pass pageToken \"",
                       list.next_page_token(), "\".]")};
}

// At most `room` bytes around `at`, with no sign that a terminal would obey.
std::string FoundText(absl::string_view line, size_t at, size_t room) {
  size_t start = line.size() <= room || at < room / 2
                     ? 0
                     : std::min(at - room / 3, line.size() - room);
  while (start > 0 && (line[start] & 0xC0) == 0x80) --start;
  absl::string_view part = line.substr(start, room);
  const bool more = start + part.size() < line.size();
  part.remove_suffix(UnfinishedUtf8Suffix(part));
  std::string text(part);
  std::erase_if(text,
                [](char c) { return absl::ascii_iscntrl(c) && c != '\t'; });
  return absl::StrCat(start > 0 ? "..." : "", text, more ? "..." : "");
}

// With context a file is named once, and its lines follow as grep gives them.
std::string MatchesInWords(const v1::SearchPage& page, size_t budget) {
  size_t lines = 1;
  for (const v1::SearchMatch& match : page.matches()) {
    lines += 1 + match.before_size() + match.after_size();
  }
  const bool grouped = std::cmp_greater(lines, page.matches_size() + 1);
  std::string text;
  std::string last_path;
  uint64_t next_line = 0;
  for (const v1::SearchMatch& match : page.matches()) {
    const std::string path = EscapeForDisplay(match.path());
    if (match.line() == 0) {
      absl::StrAppend(&text, path, "\n");
      continue;
    }
    // Each gets its share: the next page would not bring back one left out.
    const size_t taken =
        std::min(budget / lines, (grouped ? 0 : path.size()) + 12);
    const size_t room =
        std::clamp(budget / lines - taken, kLeastFoundBytes, kMostFoundBytes);
    uint64_t number = match.line() - match.before_size();
    if (!grouped) {
      absl::StrAppend(&text, path, ":");
    } else if (path != last_path) {
      absl::StrAppend(&text, text.empty() ? "" : "\n", path, "\n");
    } else if (number != next_line) {
      text += "--\n";
    }
    for (const std::string& line : match.before()) {
      absl::StrAppend(&text, number++, "- ", FoundText(line, 0, room), "\n");
    }
    // The service's own cut starts this far before the match.
    constexpr uint64_t kLeadOfCut = 256;
    const size_t at = std::min(std::max<uint64_t>(match.column(), 1) - 1,
                               match.cut() ? kLeadOfCut : UINT64_MAX);
    absl::StrAppend(&text, number++, ": ", FoundText(match.text(), at, room),
                    "\n");
    for (const std::string& line : match.after()) {
      absl::StrAppend(&text, number++, "- ", FoundText(line, 0, room), "\n");
    }
    last_path = path;
    next_line = number;
  }
  return text;
}

absl::string_view WhyInWords(v1::SearchExclusion::Why why) {
  switch (why) {
    case v1::SearchExclusion::HIDDEN_BY_POLICY:
      return "hidden by the policy";
    case v1::SearchExclusion::DOT_NAME:
      return "for includeHidden";
    case v1::SearchExclusion::EXCLUDE_GLOB:
      return "excluded";
    case v1::SearchExclusion::BINARY:
      return "binary";
    case v1::SearchExclusion::SYMLINK:
      return "linked";
    case v1::SearchExclusion::IGNORED:
      return "ignored by git";
    default:
      return "special";
  }
}

std::string LeftOutInOneLine(const v1::SearchPage& page) {
  const auto brief = [](absl::string_view text) {
    return Shortened(EscapeForDisplay(text), kLeastFoundBytes);
  };
  std::vector<std::string> parts;
  for (const v1::SearchOmission& some : page.left_out()) {
    std::vector<std::string> names;
    for (const std::string& path : some.examples())
      names.push_back(brief(path));
    // These are many, and seldom what is sought.
    if (some.why() == v1::SearchExclusion::BINARY ||
        some.why() == v1::SearchExclusion::SYMLINK ||
        some.why() == v1::SearchExclusion::EXCLUDE_GLOB) {
      names.resize(std::min<size_t>(names.size(), 1));
    }
    if (some.count() > names.size()) names.emplace_back("...");
    parts.push_back(absl::StrCat(some.count(), " ", WhyInWords(some.why()),
                                 " (", absl::StrJoin(names, ", "), ")"));
  }
  if (!page.errors().empty()) {
    std::vector<std::string> names;
    for (const v1::FileError& error : page.errors()) {
      if (std::cmp_equal(names.size(), kMostNamedErrors)) break;
      names.push_back(brief(error.path()) + ": " + brief(error.message()));
    }
    if (page.errors_size() > kMostNamedErrors) names.emplace_back("...");
    parts.push_back(absl::StrCat(page.errors_size(), " unreadable (",
                                 absl::StrJoin(names, ", "), ")"));
  }
  if (parts.empty()) return "";
  return absl::StrCat("[Not searched: ", absl::StrJoin(parts, "; "), ".]\n");
}

ToolResult ShowFiles(const v1::SearchPage& page, size_t budget) {
  const bool more = !page.next_page_token().empty();
  std::string text = page.matches().empty()
                         ? (more ? "No matches so far.\n" : "No matches.\n")
                         : Excerpt(MatchesInWords(page, budget), budget);
  text += LeftOutInOneLine(page);
  if (more) {
    absl::StrAppend(&text,
                    "[There is more. Narrow the search or, if you have "
                    "read_search, pass it searchId \"",
                    page.search_id(), "\" and pageToken \"",
                    page.next_page_token(), "\".]");
  } else if (page.state() > v1::SearchPage::FINISHED) {
    absl::StrAppend(&text, "[The search was ",
                    InWords(v1::SearchPage::State_Name(page.state())), ".]");
  }
  return Trimmed(text);
}

ToolResult ShowFiles(const v1::WriteFileResponse& written, size_t) {
  return Trimmed(absl::StrCat(written.created() ? "Created " : "Wrote ",
                              EscapeForDisplay(written.file().path()),
                              ", which has ",
                              Counted(written.file().size(), "byte"), ".\n",
                              NoteOnUndo(written.undo())));
}

ToolResult ShowFiles(const v1::EditFileResponse& edited, size_t budget) {
  return Trimmed(
      absl::StrCat("Edited ", EscapeForDisplay(edited.file().path()), " in ",
                   Counted(edited.replacements(), "place"),
                   edited.diff().empty() ? ", which changed nothing.\n" : ".\n",
                   Excerpt(edited.diff(), budget), NoteOnUndo(edited.undo())));
}

// Every file is named, and diffs follow while they are short.
ToolResult ShowFiles(const v1::ApplyPatchResponse& patched, size_t budget) {
  std::string text;
  for (const v1::PatchedFile& file : patched.files()) {
    std::string change = InWords(v1::PatchedFile::Change_Name(file.change()));
    change[0] = absl::ascii_toupper(change[0]);
    absl::StrAppend(&text, change, " ", EscapeForDisplay(file.old_path()),
                    file.old_path().empty() ? "" : " to ",
                    EscapeForDisplay(file.path()), "\n");
    if (text.size() + file.diff().size() <= budget / 3) text += file.diff();
  }
  return Trimmed(Excerpt(text, budget) + NoteOnUndo(patched.undo()));
}

template <typename... Responses>
std::optional<ToolResult> ShowFilesAs(const google::protobuf::Message& response,
                                      size_t budget) {
  std::optional<ToolResult> shown;
  const auto show = [&](const auto* known) {
    if (known != nullptr) shown = ShowFiles(*known, budget);
  };
  (show(DynamicCastToGenerated<Responses>(&response)), ...);
  return shown;
}

}  // namespace

void SuitFilesToModel(google::protobuf::Message& request, size_t budget) {
  if (auto* read = DynamicCastToGenerated<v1::ReadFileRequest>(&request)) {
    read->set_numbered(true);
    read->set_whole_image(true);
  }
  if (auto* write = DynamicCastToGenerated<v1::WriteFileRequest>(&request)) {
    write->set_make_parents(true);
  }
  if (auto* search = DynamicCastToGenerated<v1::StartSearchRequest>(&request)) {
    search->set_brief(true);
    const size_t lines = 1 + size_t{2} * search->context_lines();
    const size_t fits = std::max<size_t>(
        budget / (kUsualFoundBytes + (lines - 1) * kLeastFoundBytes), 1);
    if (search->page_size() == 0 || search->page_size() > fits) {
      search->set_page_size(fits);
    }
  }
}

std::optional<ToolResult> PresentFiles(
    const google::protobuf::Message& response, size_t budget) {
  return ShowFilesAs<v1::ReadFileResponse, v1::ListResponse, v1::SearchPage,
                     v1::WriteFileResponse, v1::EditFileResponse,
                     v1::ApplyPatchResponse>(response, budget);
}

}  // namespace bailiff::serve::mcp
