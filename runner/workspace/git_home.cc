#include "runner/workspace/git_home.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/path.h"
#include "policy/files/git_folder.h"
#include "policy/files/name_rules.h"
#include "policy/files/path_pattern.h"
#include "policy/files/wish.h"

namespace bailiff::workspace {
namespace {

constexpr int kMostUserConfigFiles = 32;
constexpr char kIgnoreList[] = ".gitignore-hidden";
constexpr size_t kMostExcludesBytes = 1 << 20;
constexpr absl::string_view kPassedKeys[] = {
    "user.name",     "user.email", "init.defaultbranch",
    "core.autocrlf", "core.eol",   "pull.rebase",
    "pull.ff"};

class UserConfigReader {
 public:
  // `excludes` is the file that counts if the config names none.
  UserConfigReader(const Host& host, const FileAccess& files,
                   std::string excludes)
      : host_(host), files_(files), excludes_(std::move(excludes)) {}

  void Read(const std::string& file) {
    if (--files_left_ < 0) return;
    const absl::StatusOr<GitConfig> config = ReadGitConfig(file);
    if (!config.ok()) return;
    steerable_ = steerable_ || CommandsCanChange(FollowTrail(file));
    for (const GitSetting& setting : config->settings) {
      const std::string included = IncludedPath(setting, file, host_.home);
      if (!included.empty()) {
        if (!setting.subsection || Holds(*setting.subsection, file)) {
          Read(included);
        }
      } else if (setting.subsection || !setting.value) {
        continue;
      } else if (std::ranges::count(kPassedKeys, setting.Key()) > 0) {
        user_.passed.push_back(setting);
      } else if (setting.Is("core", "excludesfile")) {
        excludes_ =
            ExpandGitPath(*setting.value, files_.workspace(), host_.home);
      } else if (setting.Is("core", "hookspath")) {
        user_.hooks_path = *setting.value;
      }
    }
  }

  UserGitConfig Finish() && {
    const Trail excludes = FollowTrail(excludes_);
    if (MayCopy(excludes)) {
      user_.excludes =
          ReadUnlinkedFile(excludes.end, kMostExcludesBytes).value_or("");
    }
    return std::move(user_);
  }

 private:
  // Commands get the copy, so they may not choose the file. Its name counts
  // too, since a run in another workspace may have planted a link.
  bool MayCopy(const Trail& excludes) const {
    const std::string name = absl::AsciiStrToLower(BaseName(excludes.end));
    return !steerable_ && !CommandsCanChange(excludes) &&
           (absl::StrContains(name, "ignore") ||
            absl::StrContains(name, "exclude")) &&
           files_.Classify(excludes.end).hidden.empty();
  }

  bool CommandsCanChange(const Trail& trail) const {
    std::vector<std::string> writable = files_.projects();
    for (const PathGrant& grant : files_.widest_grants()) {
      if (grant.kind == PathGrant::Kind::kWrite)
        writable.push_back(grant.source);
    }
    return IsWithinAny(trail.end, writable) || PassesThrough(trail, writable);
  }

  // Of includeIf's conditions, only those on the git folder's path.
  bool Holds(absl::string_view condition, const std::string& file) const {
    const bool any_case = absl::ConsumePrefix(&condition, "gitdir/i:");
    if (!any_case && !absl::ConsumePrefix(&condition, "gitdir:")) return false;
    const bool anchored = IsAbsolute(condition) ||
                          absl::StartsWith(condition, "~/") ||
                          absl::StartsWith(condition, "./");
    const auto patterns =
        PathPattern::Parse(absl::StrCat(anchored ? "" : "/**/", condition),
                           DirName(file), host_.home);
    if (!patterns.ok()) return false;
    const PathPattern pattern =
        patterns->front().WithBase(FollowTrail(patterns->front().base()).end);
    const bool beneath =
        absl::EndsWith(condition, "/") || absl::EndsWith(condition, "/**");
    const std::optional<Trail> own = GitFolderOf(files_.workspace());
    const std::string folder =
        own ? own->end : JoinPath(files_.workspace(), ".git");
    for (absl::string_view path = folder; path != "/"; path = DirName(path)) {
      if (pattern.Matches(path,
                          any_case ? LetterCase::kAny : LetterCase::kExact)) {
        return true;
      }
      if (!beneath) break;
    }
    return false;
  }

  const Host& host_;
  const FileAccess& files_;
  std::string excludes_;
  bool steerable_ = false;
  int files_left_ = kMostUserConfigFiles;
  UserGitConfig user_;
};

// A line that ignores this path and, but for a line break in it, no other.
std::string IgnoreLine(absl::string_view path) {
  std::string line = "/";
  for (const char c : path) {
    if (absl::StrContains("\\*?[ ", c)) line += '\\';
    line += c == '\n' || c == '\r' ? '?' : c;
  }
  return line + "\n";
}

}  // namespace

UserGitConfig UserGitConfig::Read(const Host& host, const FileAccess& files) {
  std::string settings = host.Variable("XDG_CONFIG_HOME");
  if (!IsAbsolute(settings)) settings = JoinPath(host.home, ".config");
  UserConfigReader reader(host, files, JoinPath(settings, "git/ignore"));
  if (const std::string file = host.Variable("GIT_CONFIG_GLOBAL");
      IsAbsolute(file)) {
    reader.Read(file);
  } else {
    reader.Read(JoinPath(settings, "git/config"));
    reader.Read(JoinPath(host.home, ".gitconfig"));
  }
  return std::move(reader).Finish();
}

std::string ExpandGitPath(absl::string_view path, absl::string_view folder,
                          absl::string_view home) {
  if (absl::ConsumePrefix(&path, "~/")) return absl::StrCat(home, "/", path);
  return JoinPath(folder, path);
}

std::string IncludedPath(const GitSetting& setting, absl::string_view file,
                         absl::string_view home) {
  const bool includes =
      setting.Is(setting.subsection ? "includeif" : "include", "path");
  if (!includes || setting.value.value_or("").empty()) return "";
  return ExpandGitPath(*setting.value, DirName(file), home);
}

std::vector<HomeFile> GitHomeFiles(const UserGitConfig& user,
                                   const std::vector<std::string>& ignored,
                                   bool likenesses) {
  std::vector<GitSetting> settings = user.passed;
  const auto set = [&](const char* section, const char* name,
                       const std::string& value) {
    settings.push_back({section, {}, name, value});
  };
  set("core", "excludesFile", absl::StrCat("~/", kIgnoreList));
  if (likenesses) {
    // A mask can share a file's size and time, and not its inode.
    set("core", "checkStat", "minimal");
    set("core", "trustCtime", "false");
  }
  // Inside, files of other users all seem to be nobody's.
  set("safe", "directory", "*");
  // A worktree that is out of sight seems to be gone.
  set("gc", "worktreePruneExpire", "never");
  // The last line that matches decides.
  std::string lines =
      absl::StrCat(DefaultHiddenAsGitIgnore(),
                   absl::StripPrefix(user.excludes, "\xEF\xBB\xBF"), "\n");
  for (const std::string& path : ignored) lines += IgnoreLine(path);
  return {{".gitconfig", FormatGitConfig(settings)}, {kIgnoreList, lines}};
}

}  // namespace bailiff::workspace
