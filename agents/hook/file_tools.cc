#include "agents/hook/file_tools.h"

#include <algorithm>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "agents/host_files.h"
#include "agents/json_tree.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/url.h"
#include "base/utf8.h"
#include "policy/files/file_view.h"
#include "policy/files/name_rules.h"
#include "policy/files/path_judge.h"
#include "policy/glob/glob.h"
#include "runner/workspace/mask_index.h"

namespace bailiff::agents {
namespace {

constexpr char kWildcards[] = "*?[{(!\\";

absl::Status Refusal(absl::string_view path, absl::string_view why) {
  return absl::PermissionDeniedError(absl::StrCat(path, ": ", why));
}

absl::Status RefuseSearch(const std::set<std::string>& hidden) {
  if (hidden.empty()) return absl::OkStatus();
  return Refusal(*hidden.begin(),
                 "it is hidden, and this call would read it. Name a narrower "
                 "folder or pattern of files, such as *.ts, or search with rg "
                 "or grep in the shell");
}

// As JavaScript's and Rust's `trim`, which also know Unicode's spaces.
absl::string_view Trimmed(absl::string_view text) {
  size_t begin = text.size();
  size_t end = begin;
  for (size_t at = 0; at < text.size();) {
    const Utf8Character next = FirstCharacter(text.substr(at));
    const char32_t c = next.code;
    const bool space =
        next.size > 0 &&
        ((c >= 0x2000 && c <= 0x200a) ||
         std::u32string_view(U"\t\n\v\f\r \x85\xa0\x1680\x2028\x2029\x202f"
                             U"\x205f\x3000\xfeff")
                 .find(c) != std::u32string_view::npos);
    if (!space) begin = std::min(begin, at);
    at += std::max<size_t>(next.size, 1);
    if (!space) end = at;
  }
  return text.substr(begin, end - begin);
}

// The agents tidy a path before they use it, each in its own way.
std::set<std::string> Readings(const Call& call, absl::string_view given) {
  std::set<std::string> texts = {std::string(given),
                                 std::string(Trimmed(given))};
  if (call.agent.kind == Agent::kGemini) {
    for (std::string text : std::set(texts)) {
      if (text.starts_with('@')) {
        text.erase(0, text.find_first_not_of("/\\", 1));
        texts.insert(text);
      }
      if (text.starts_with("file://")) text.erase(0, text.find('/', 7));
      while (texts.insert(text), PercentDecode(text) != text) {
        text = PercentDecode(text);
      }
    }
  }
  std::set<std::string> paths;
  for (const std::string& text : texts) {
    const std::string path = text == "~" || text.starts_with("~/")
                                 ? call.host.home + text.substr(1)
                                 : JoinPath(call.folder, text);
    paths.insert({path, CleanPath(path)});
  }
  return paths;
}

// Whether a search under this filter could open a file of this name. It says
// yes when in doubt.
bool MayInclude(absl::string_view filter, absl::string_view name) {
  if (filter.empty() || filter.find_first_of("!() \t") != filter.npos)
    return true;
  const auto choices = ChoicesOfForeign(filter);
  if (!choices) return true;
  return std::ranges::any_of(*choices, [&](const std::string& glob) {
    return absl::StrContains(glob, ',') || glob.ends_with('/') ||
           NameMatches(BaseName(glob), name, LetterCase::kAny);
  });
}

absl::StatusOr<std::vector<std::string>> ChoicesOfGlob(absl::string_view glob) {
  std::optional<std::vector<std::string>> choices = ChoicesOf(glob);
  if (!choices) return Refusal(glob, "this pattern has too many choices");
  return *std::move(choices);
}

// Globbers take a part such as "[.][.]" for the plain name that it spells.
bool MayLeaveFolder(absl::string_view glob) {
  for (const absl::string_view part : absl::StrSplit(glob, '/')) {
    if (part.find_first_of("*?") == part.npos && NameMatches(part, ".."))
      return true;
  }
  return absl::StrContains(glob, "..") || absl::StrContains(glob, "{/") ||
         absl::StrContains(glob, ",/");
}

class FileJudge {
 public:
  static absl::StatusOr<FileJudge> Create(const Call& call,
                                          const Conversation& conversation) {
    ASSIGN_OR_RETURN(const HookPolicy hook,
                     HookPolicy::Load(call, conversation.workspace));
    const FileAccess& files = hook.scope->files;
    ASSIGN_OR_RETURN(const auto index, MaskIndex::Create(files, call.host, 0));
    ASSIGN_OR_RETURN(const auto found, index->Current());
    return FileJudge(call, PathJudge(files, found));
  }

  absl::Status Check(absl::string_view given, bool write) const {
    for (const std::string& path : Readings(call_, given)) {
      ASSIGN_OR_RETURN(const std::string real, FollowLinks(path));
      RETURN_IF_ERROR(CheckReal(real, write));
    }
    return absl::OkStatus();
  }

  // The folder beneath which all matches of one of `ChoicesOfGlob` lie.
  absl::StatusOr<std::string> CheckGlob(absl::string_view folder,
                                        absl::string_view glob) const {
    const size_t wild = glob.find_first_of(kWildcards);
    const absl::string_view fixed =
        wild == glob.npos ? glob : glob.substr(0, glob.rfind('/', wild) + 1);
    const absl::string_view rest = glob.substr(fixed.size());
    if (MayLeaveFolder(rest)) {
      return Refusal(glob, "this pattern could lead out of its folder");
    }
    const std::string top = JoinPath(folder.empty() ? "." : folder, fixed);
    RETURN_IF_ERROR(Check(top, /*write=*/false));
    return top;
  }

  // The hidden files and folders that a search of `given` could open.
  absl::StatusOr<std::set<std::string>> HiddenBeneath(
      absl::string_view given, absl::string_view filter) const {
    const FileAccess& files = judge_.files();
    std::set<std::string> hidden;
    for (const std::string& path : Readings(call_, given)) {
      ASSIGN_OR_RETURN(const std::string top, FollowLinks(path));
      if (IsWithin(files.home(), top) && !IsGranted(files.home())) {
        hidden.insert(files.home());
      }
      for (const auto& [covered, cover] : judge_.found()->covers) {
        if (!cover.hide || !IsWithin(covered, top)) continue;
        const absl::StatusOr<FileInfo> info = Stat(covered);
        if ((info.ok() && info->type == FileType::kDirectory) ||
            MayInclude(filter, BaseName(covered))) {
          hidden.insert(covered);
        }
      }
    }
    return hidden;
  }

  // For a tool that reads what `filter` matches up to `depth` names beneath
  // `given`, and follows symlinks.
  absl::Status CheckAllBeneath(absl::string_view given,
                               absl::string_view filter, size_t depth) const {
    std::deque<std::pair<std::string, size_t>> folders;
    const auto enter = [&](const std::string& path,
                           size_t left) -> absl::Status {
      ASSIGN_OR_RETURN(const std::string real, FollowLinks(path));
      RETURN_IF_ERROR(CheckReal(real, /*write=*/false));
      ASSIGN_OR_RETURN(const auto hidden, HiddenBeneath(real, filter));
      folders.emplace_back(real, left);
      return RefuseSearch(hidden);
    };
    for (const std::string& path : Readings(call_, given)) {
      RETURN_IF_ERROR(enter(path, depth));
    }
    // Breadth first, so that a folder is first met with the most depth left.
    for (std::set<std::string> seen; !folders.empty(); folders.pop_front()) {
      const auto [folder, left] = folders.front();
      if (left == 0 || !seen.insert(folder).second) continue;
      const auto entries = ListDirectory(folder);
      if (!entries.ok()) continue;
      for (const DirectoryEntry& entry : *entries) {
        const std::string path = JoinPath(folder, entry.name);
        if (entry.type == FileType::kDirectory)
          folders.emplace_back(path, left - 1);
        if (entry.type != FileType::kSymlink) continue;
        const absl::StatusOr<FileInfo> target = Stat(path);
        const bool is_folder =
            target.ok() && target->type == FileType::kDirectory;
        if (is_folder ? left > 1 : MayInclude(filter, entry.name)) {
          RETURN_IF_ERROR(enter(path, left - 1));
        }
      }
    }
    return absl::OkStatus();
  }

 private:
  FileJudge(const Call& call, PathJudge judge)
      : call_(call), judge_(std::move(judge)) {}

  // Whether commands see the host's own file there.
  bool IsGranted(const std::string& real) const {
    const FileView::Resolved inside = judge_.files().view().Resolve(real);
    return inside.path == real && inside.place.area == FileView::Area::kGrant;
  }

  absl::Status CheckReal(const std::string& real, bool write) const {
    if (IsAgentsOwn(real, write)) return absl::OkStatus();
    const v1::PathAccess access = judge_.Explain(real);
    if (!(write ? access.writable() : access.readable()) && IsGranted(real)) {
      return Refusal(real, access.explanation());
    }
    if (IsGranted(real)) return absl::OkStatus();
    return Refusal(
        real,
        absl::StrCat(
            "outside everything that the policy grants. Commands have a /tmp "
            "and a home of their own, which only the shell reaches. To allow "
            "it, add: ",
            SpellSetting(write ? "write" : "read", real)));
  }

  std::string FolderOf(OwnFiles::Base base) const {
    const Host& host = call_.host;
    switch (base) {
      case OwnFiles::Base::kSettings:
        return call_.agent.SettingsFolder(host);
      case OwnFiles::Base::kHome:
        return host.home;
      case OwnFiles::Base::kData:
        return FolderFrom(host, "XDG_DATA_HOME", ".local/share");
      case OwnFiles::Base::kTemporary:
        return FolderFrom(host, "CLAUDE_CODE_TMPDIR",
                          FolderFrom(host, "TMPDIR", "/tmp"));
      case OwnFiles::Base::kTranscripts: {
        std::string folder(DirName(TextAt(call_.message, {"transcript_path"})));
        return IsWithin(DirName(folder), FolderOf(OwnFiles::Base::kSettings))
                   ? folder
                   : "";
      }
      case OwnFiles::Base::kWorkspace:
        break;
    }
    return judge_.files().workspace();
  }

  bool IsAgentsOwn(const std::string& real, bool write) const {
    const NameClass name = judge_.files().Classify(real);
    if (!name.hidden.empty() && !name.hidden_as_unknown) return false;
    return std::ranges::any_of(call_.agent.own_files, [&](const OwnFiles& own) {
      const std::string named = FolderOf(own.base);
      if ((write && !own.writable) || named.empty()) return false;
      const absl::StatusOr<std::string> folder = FollowLinks(named);
      return folder.ok() && IsWithin(real, *folder) &&
             MatchesParts(own.glob, RelativeTo(real, *folder), '/');
    });
  }

  const Call& call_;
  PathJudge judge_;
};

// These agents hand the filter to ripgrep, which can leave files out.
absl::StatusOr<Answer> JudgeSearch(const Call& call, const FileJudge& judge,
                                   const std::string& folder,
                                   const std::string& filter) {
  RETURN_IF_ERROR(judge.Check(folder, /*write=*/false));
  ASSIGN_OR_RETURN(const auto hidden, judge.HiddenBeneath(folder, filter));
  if (hidden.empty()) return Answer();
  ASSIGN_OR_RETURN(const std::string top,
                   FollowLinks(JoinPath(call.folder, folder)));
  std::set<std::string> globs;
  for (const std::string& path : hidden) {
    // By its last two names, so that few others are left out with it.
    const absl::string_view folders = DirName(RelativeTo(path, top));
    const std::string glob =
        folders == "." ? std::string(BaseName(path))
                       : absl::StrCat(BaseName(folders), "/", BaseName(path));
    if (!filter.empty() || call.agent.kind == Agent::kGemini ||
        glob.find_first_of("*?[]{}\\, \t\n") != glob.npos ||
        !IsValidUtf8(glob)) {
      return RefuseSearch(hidden);
    }
    globs.insert(glob);
  }
  return Answer{.field = call.tool.detail,
                .value = absl::StrCat("!**/{", absl::StrJoin(globs, ","), "}")};
}

absl::Status CheckReadMany(const Call& call, const FileJudge& judge) {
  const json::Value* globs = ValueAt(call.input, {call.tool.field});
  if (globs == nullptr || globs->type != json::Value::kArray) {
    return absl::InvalidArgumentError("the list of files is missing");
  }
  for (const json::Value& glob : globs->children) {
    // Gemini CLI takes a backslash for a slash.
    for (const std::string& text : std::set<std::string>{
             glob.text, absl::StrReplaceAll(glob.text, {{"\\", "/"}})}) {
      ASSIGN_OR_RETURN(const auto choices, ChoicesOfGlob(text));
      for (const std::string& choice : choices) {
        ASSIGN_OR_RETURN(const std::string top, judge.CheckGlob("", choice));
        const size_t wild = choice.find_first_of(kWildcards);
        const bool plain = wild == std::string::npos;
        const size_t depth =
            plain || absl::StrContains(choice, "**")
                ? SIZE_MAX
                : 1 + std::ranges::count(choice.substr(wild), '/');
        RETURN_IF_ERROR(judge.CheckAllBeneath(top, plain ? "" : choice, depth));
      }
    }
  }
  return absl::OkStatus();
}

absl::Status CheckList(const FileJudge& judge, absl::string_view folder,
                       absl::string_view glob) {
  ASSIGN_OR_RETURN(const auto choices, ChoicesOfGlob(glob));
  for (const std::string& choice : choices) {
    RETURN_IF_ERROR(judge.CheckGlob(folder, choice).status());
  }
  return absl::OkStatus();
}

absl::Status CheckPatch(const FileJudge& judge, absl::string_view patch) {
  for (const absl::string_view line : absl::StrSplit(patch, '\n')) {
    for (const absl::string_view header :
         {"*** Add File:", "*** Update File:", "*** Delete File:",
          "*** Move to:"}) {
      absl::string_view path = Trimmed(line);
      if (absl::ConsumePrefix(&path, header)) {
        RETURN_IF_ERROR(judge.Check(Trimmed(path), /*write=*/true));
      }
    }
  }
  return absl::OkStatus();
}

// A refusal is an answer, and any other failure an error.
absl::StatusOr<Answer> AnswerFor(const absl::Status& status) {
  if (status.ok()) return Answer();
  if (!absl::IsPermissionDenied(status)) return status;
  return Answer::Deny("refused: " + EscapeForDisplay(status.message()));
}

absl::StatusOr<Answer> Judge(const Call& call, const FileJudge& judge) {
  using enum Tool::Use;
  const Tool::Use use = call.tool.use;
  if (use == kReadMany) return AnswerFor(CheckReadMany(call, judge));
  ASSIGN_OR_RETURN(const std::string path, call.Argument(call.tool.field));
  ASSIGN_OR_RETURN(const std::string glob, call.Argument(call.tool.detail));
  if (use == kList) return AnswerFor(CheckList(judge, path, glob));
  if (use == kSearch) return JudgeSearch(call, judge, path, glob);
  if (path.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the ", call.tool.field, " of ", call.tool.name, " is missing"));
  }
  if (use == kPatch) return AnswerFor(CheckPatch(judge, path));
  RETURN_IF_ERROR(judge.Check(path, use != kRead));
  if (use == kWriteNearest && !IsAbsolute(path) &&
      !Stat(JoinPath(call.folder, path)).ok() &&
      !TextAt(call.input, {"old_string"}).empty()) {
    return Refusal(path, "there is no such file. Give its whole path");
  }
  return Answer();
}

}  // namespace

absl::StatusOr<Answer> JudgeFileTool(const Call& call,
                                     const Conversation& conversation) {
  ASSIGN_OR_RETURN(const FileJudge judge,
                   FileJudge::Create(call, conversation));
  absl::StatusOr<Answer> answer = Judge(call, judge);
  return answer.ok() ? answer : AnswerFor(answer.status());
}

absl::StatusOr<Answer> JudgePatch(const Call& call,
                                  const Conversation& conversation,
                                  absl::string_view patch) {
  ASSIGN_OR_RETURN(const FileJudge judge,
                   FileJudge::Create(call, conversation));
  return AnswerFor(CheckPatch(judge, patch));
}

}  // namespace bailiff::agents
