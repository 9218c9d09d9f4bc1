#include "runner/workspace/git_home.h"

#include <optional>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/path.h"
#include "base/words/words.h"
#include "policy/environment/tool_settings.h"
#include "policy/files/file_view.h"
#include "policy/files/git/git_folder.h"
#include "policy/files/name_rules.h"
#include "runner/redact/named_secrets.h"
#include "runner/redact/redactor.h"
#include "sandbox/host_line.h"

namespace bailiff::workspace {
namespace {

constexpr size_t kLargestCopiedFile = 1 << 20;
constexpr char kSystemAttributes[] = "/etc/gitattributes";

// A list that git reads beside its config.
struct GitList {
  const char* key;
  const char* usual_name;
  const char* words;
};
constexpr GitList kIgnoreList{"excludesfile", "ignore", "ignore exclude"};
constexpr GitList kAttributesList{"attributesfile", "attributes", "attr"};

// They serve what outlives a command, or lies outside its sandbox.
bool IsForTheHost(const GitSetting& setting) {
  return setting.section == "trace2" || setting.section == "safe" ||
         setting.Is("maintenance", "repo") || setting.Is("core", "fsmonitor");
}

// Public keys, by which ssh-keygen checks signatures.
bool IsListOfSigners(const GitSetting& setting) {
  return setting.Is("gpg", "allowedsignersfile") ||
         setting.Is("gpg", "revocationfile");
}

bool IsOptionalFilter(const GitSetting& setting) {
  bool required = true;
  return setting.Is("filter", "required") && setting.value &&
         (setting.value->empty() || *setting.value == "off" ||
          (absl::SimpleAtob(*setting.value, &required) && !required));
}

// Matches this path and, but for a line break in it, no other.
std::string GlobOfPath(absl::string_view path) {
  std::string glob = "/";
  for (const char c : path) {
    if (absl::StrContains("\\*?[ ", c)) glob += '\\';
    glob += c == '\n' || c == '\r' ? '?' : c;
  }
  return glob;
}

bool WouldBeRedacted(const std::string& text) {
  static const Redactor* const kShapes =
      new Redactor(Redactor::Strictest({}), {});
  return MaskNamedSecrets(text) != text || kShapes->FindsSecretIn(text);
}

class GitHomeWriter {
 public:
  GitHomeWriter(const UserGitConfig& user, const Host& host,
                const FileAccess& files, const GitSurroundings& around,
                MaskSet& masks)
      : user_(user),
        host_(host),
        files_(files),
        around_(around),
        masks_(masks),
        top_(files.mount_variables().contains("GIT_CONFIG_GLOBAL") ? "/" : "") {
  }

  void Write() {
    for (const std::string& file : user_.unread()) {
      masks_.unhonoured.push_back(absl::StrCat(
          "your git settings in ", PathForUser(file),
          " cannot be passed on: it has a fault, is too large, or a command "
          "could have chosen it"));
    }
    std::vector<GitSetting> all = FilterDefaults();
    for (const GitList& list : {kIgnoreList, kAttributesList}) {
      all.push_back(
          {"core",
           {},
           list.key,
           Copy(list, JoinPath(UserGitFolder(host_), list.usual_name))});
    }
    AddPart(0, all);
    CheckRepository(all);
    AddOwnSettings(all);
    masks_.home_files.push_back(
        MakeSeed(top_ + ".gitconfig", FormatGitConfig(all)));
    if (!files_.platform().has_mounts) return;
    // For a git that is given other settings of its own.
    masks_.home_files.push_back(MakeSeed(
        kSystemAttributes,
        ReadFile(kSystemAttributes, kLargestCopiedFile).value_or("") + "\n",
        true));
  }

 private:
  void AddPart(size_t part, std::vector<GitSetting>& settings) {
    for (const GitSetting& given : user_.parts()[part]) {
      std::optional<GitSetting> setting =
          WithoutCredentials(given, WouldBeRedacted);
      if (!setting || IsForTheHost(*setting) || IsOptionalFilter(*setting)) {
        continue;
      }
      if (setting->value) Translate(*setting);
      settings.push_back(*std::move(setting));
    }
  }

  void Translate(GitSetting& setting) {
    std::string& value = *setting.value;
    const std::string path = ExpandGitPath(value, ".", host_.home);
    if (size_t part = 0;
        setting.Is("includeif", "path") && absl::SimpleAtoi(value, &part)) {
      std::vector<GitSetting> included;
      AddPart(part, included);
      value = AddFile(FormatGitConfig(included), false);
    } else if (setting.Is("core", kIgnoreList.key)) {
      value = Copy(kIgnoreList, path);
    } else if (setting.Is("core", kAttributesList.key)) {
      value = Copy(kAttributesList, path);
    } else if (IsListOfSigners(setting) && !files_.signing_client().empty()) {
      if (IsAbsolute(path)) value = CopySigners(path);
    } else if (setting.Is("lfs", "storage") && IsAbsolute(path)) {
      const FileView::Resolved place = files_.view().Resolve(path);
      // Or the content of large files would stay in the private home.
      value = place.place.area == FileView::Area::kGrant ||
                      !files_.platform().has_mounts
                  ? PathForUser(path)
                  : kUngrantedStorage + path;
    } else if (!WordsOfGitPath(setting).empty() && IsAbsolute(path)) {
      if (setting.Is("core", "hookspath")) CheckHooks(path);
      if (value.starts_with('~')) value = PathForUser(path);
    }
  }

  // Git takes a filter that fails for one that changes nothing, unless it is
  // required. It then needs both directions.
  std::vector<GitSetting> FilterDefaults() const {
    std::set<std::string> filters;
    std::set<std::string> required;
    const auto note = [&](const std::vector<GitSetting>& settings) {
      for (const GitSetting& one : settings) {
        if (one.section != "filter" || !one.subsection) continue;
        const bool requires_it =
            one.name == "required" && !IsOptionalFilter(one);
        (requires_it ? required : filters).insert(*one.subsection);
      }
    };
    for (const auto& part : user_.parts()) note(part);
    for (const auto& [file, settings] : around_.configs) note(settings);
    std::vector<GitSetting> defaults;
    for (const std::string& name : filters) {
      if (required.contains(name)) continue;
      defaults.push_back({"filter", name, "required", "true"});
      // They also serve where the filter's own settings do not count.
      defaults.push_back({"filter", name, "clean", "cat"});
      defaults.push_back({"filter", name, "smudge", "cat"});
    }
    return defaults;
  }

  // Git skips hooks and includes that are missing, without a word.
  void CheckRepository(std::vector<GitSetting>& settings) {
    const std::string& enclosing = files_.enclosing_repository();
    const std::string& top = enclosing.empty() ? files_.workspace() : enclosing;
    const std::optional<Trail> git_folder = GitFolderOf(top);
    if (!git_folder) return;
    const std::string common = CommonGitFolder(git_folder->end);
    const auto config = around_.configs.find(JoinPath(common, "config"));
    if (config == around_.configs.end()) return;
    std::string hooks = user_.Values("core", "hookspath").empty()
                            ? JoinPath(common, "hooks")
                            : "";
    for (const GitSetting& setting : config->second) {
      if (setting.Is("core", "hookspath") && setting.value) {
        hooks = ExpandGitPath(*setting.value, top, host_.home);
      }
      CheckInSight("included settings",
                   IncludedPath(setting, config->first, host_.home));
    }
    CheckHooks(hooks);
    if (!files_.platform().has_mounts || files_.Explain(common).writable())
      return;
    // Git LFS stores what it merely compares, and nothing can be committed.
    settings.push_back(
        {"includeif", "gitdir:" + GlobOfPath(git_folder->end.substr(1)), "path",
         AddFile(FormatGitConfig({{"lfs", {}, "storage", "/dev/shm/lfs"}}),
                 false)});
  }

  void CheckHooks(const std::string& folder) {
    if (!CheckInSight("hooks", folder)) return;
    for (const DirectoryEntry& hook :
         ListDirectory(folder).value_or(std::vector<DirectoryEntry>())) {
      if (hook.type == FileType::kSymlink)
        CheckInSight("hook", JoinPath(folder, hook.name));
    }
  }

  bool CheckInSight(absl::string_view what, const std::string& path) {
    if (!Stat(path).ok() || files_.Reach(path).ok() || IsWithin(path, "/dev")) {
      return true;
    }
    const std::string real = FollowTrail(path).end;
    masks_.unhonoured.push_back(absl::StrCat(
        "git would skip the ", what, " at ", real,
        ", out of sight here. To allow it, add: ", SpellSetting("read", real)));
    return false;
  }

  void AddOwnSettings(std::vector<GitSetting>& settings) const {
    const auto set = [&](const char* section, const char* name,
                         const char* value) {
      settings.push_back({section, {}, name, value});
    };
    if (around_.likenesses) {
      // A mask can share a file's size and time, and not its inode.
      set("core", "checkStat", "minimal");
      set("core", "trustCtime", "false");
    }
    // Inside, files of other users all seem to be nobody's.
    set("safe", "directory", "*");
    // A worktree that is out of sight seems to be gone.
    set("gc", "worktreePruneExpire", "never");
    // What goes on in the background ends with the run.
    set("gc", "autoDetach", "false");
    set("maintenance", "autoDetach", "false");
    if (const std::string& client = files_.signing_client(); !client.empty()) {
      settings.push_back({"gpg", {}, "program", client});
      settings.push_back({"gpg", "ssh", "program", client});
      settings.push_back(
          {"gpg", "ssh", "defaultKeyCommand",
           absl::StrCat(SingleQuoted(client), " ", kDefaultKeyArgument)});
    }
    // No commit gets past a mode that git does not know.
    if (!masks_.unhonoured.empty()) set("commit", "cleanup", kCommitRefusal);
  }

  // Returns the copy's path, as a setting's value.
  std::string Copy(const GitList& list, const std::string& path) {
    const Trail trail = FollowTrail(path, files_.workspace());
    std::string text;
    if (trail.info && trail.info->type == FileType::kRegular) {
      const NameClass name = files_.Classify(trail.end);
      const absl::StatusOr<std::string> content =
          ReadUnlinkedFile(trail.end, kLargestCopiedFile);
      if (content.ok() && user_.MayShow(trail, list.words) &&
          (name.hidden.empty() || name.hidden_as_unknown)) {
        text = absl::StrCat(absl::StripPrefix(*content, "\xEF\xBB\xBF"), "\n");
      } else {
        masks_.unhonoured.push_back(absl::StrCat(
            "git's core.", list.key, " names ", PathForUser(path),
            ", which is hidden or too large, or could have been chosen by a "
            "command. Name a plain file with \"",
            list.usual_name, "\" in its name"));
      }
    }
    if (list.key == kAttributesList.key) return AddFile(std::move(text), true);
    // The last line that matches decides.
    text.insert(0, DefaultHiddenAsGitIgnore());
    for (const std::string& ignored : around_.ignored) {
      absl::StrAppend(&text, GlobOfPath(ignored), "\n");
    }
    return AddFile(std::move(text), false);
  }

  // Such a list often lies in ~/.ssh, which is hidden as a whole.
  std::string CopySigners(const std::string& path) {
    const Trail trail = FollowTrail(path);
    if (!trail.info || files_.Reach(trail.end).ok()) return trail.end;
    const absl::StatusOr<std::string> content =
        ReadUnlinkedFile(trail.end, kLargestCopiedFile);
    if (content.ok() && user_.MayShow(trail, "signer revo krl") &&
        !absl::StrContains(*content, "PRIVATE KEY")) {
      return AddFile(*content, false);
    }
    // Git would skip a list of revoked keys that it cannot find.
    return AddFile("this list of keys cannot be shown\n", false);
  }

  std::string AddFile(std::string content, bool attributes) {
    std::string name =
        absl::StrCat(top_, ".bailiff/git-", masks_.home_files.size());
    masks_.home_files.push_back(MakeSeed(name, std::move(content), attributes));
    return top_.empty() ? "~/" + name : name;
  }

  const UserGitConfig& user_;
  const Host& host_;
  const FileAccess& files_;
  const GitSurroundings& around_;
  MaskSet& masks_;
  // Empty for the home, or "/".
  const std::string top_;
};

}  // namespace

internal::SeedFile MakeSeed(std::string name, std::string content,
                            bool lists_stand_ins) {
  internal::SeedFile seed;
  seed.set_name(std::move(name));
  seed.set_content(std::move(content));
  seed.set_lists_stand_ins(lists_stand_ins);
  return seed;
}

void AddGitHome(const UserGitConfig& user, const Host& host,
                const FileAccess& files, const GitSurroundings& around,
                MaskSet& masks) {
  GitHomeWriter(user, host, files, around, masks).Write();
}

std::vector<std::string> CopiedGitFiles(const UserGitConfig& user,
                                        const Host& host) {
  std::vector<std::string> paths;
  for (const GitList& list : {kIgnoreList, kAttributesList}) {
    paths.push_back(JoinPath(UserGitFolder(host), list.usual_name));
    for (const std::string& value : user.Values("core", list.key)) {
      paths.push_back(ExpandGitPath(value, "/", host.home));
    }
  }
  for (const std::vector<GitSetting>& part : user.parts()) {
    for (const GitSetting& setting : part) {
      if (!IsListOfSigners(setting) || !setting.value) continue;
      paths.push_back(ExpandGitPath(*setting.value, "/", host.home));
    }
  }
  return paths;
}

// Git stores no file that it cannot convert from its encoding.
std::string UncommittableLine(absl::string_view path) {
  return absl::StrCat(
      "\"",
      absl::StrReplaceAll(GlobOfPath(path), {{"\\", "\\\\"}, {"\"", "\\\""}}),
      "\" working-tree-encoding=hidden-by-bailiff\n");
}

}  // namespace bailiff::workspace
