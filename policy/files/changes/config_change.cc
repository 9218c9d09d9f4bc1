#include "policy/files/changes/config_change.h"

#include <algorithm>
#include <map>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/words/words.h"
#include "policy/files/git/git_folder.h"
#include "policy/files/git/harmless_git.h"
#include "policy/files/name_rules.h"
#include "policy/files/trail.h"

namespace bailiff {
namespace {

using SettingsByKey = std::map<std::string, std::vector<GitSetting>>;
// What says where a remote's fetches and pushes go, by its name.
using Remotes = std::map<std::string, std::set<std::string>>;

SettingsByKey ByKey(const std::vector<GitSetting>& settings) {
  SettingsByKey keys;
  for (const GitSetting& one : settings) keys[one.Key()].push_back(one);
  return keys;
}

Remotes RemotesOf(const std::vector<GitSetting>& settings) {
  Remotes remotes;
  for (const GitSetting& one : settings) {
    if (one.section != "remote" || !one.subsection ||
        !HasWord("url pushurl push mirror", one.name)) {
      continue;
    }
    std::set<std::string>& parts = remotes[*one.subsection];
    // With its position, since a fetch goes to the first address.
    parts.insert(
        absl::StrCat(one.name, parts.size(), " ", one.value.value_or("")));
  }
  return remotes;
}

// The remote that git would use unasked because of this setting, if any.
std::optional<std::string> RemoteChosenBy(const GitSetting& one) {
  if (one.Is("remote", "promisor")) return one.subsection;
  const bool chooses =
      one.Is("branch", "remote") || one.Is("branch", "pushremote") ||
      one.Is("remote", "pushdefault") || one.Is("extensions", "partialclone");
  return chooses ? one.value : std::nullopt;
}

// A name that no remote has is an address.
std::set<std::string> RouteOf(const Remotes& remotes, const std::string& name) {
  const auto remote = remotes.find(name);
  return remote == remotes.end() ? std::set{"url0 " + name} : remote->second;
}

std::string DigestOf(const std::set<std::string>& route) {
  return Sha256(absl::StrJoin(route, "\n"));
}

class ConfigJudge {
 public:
  ConfigJudge(const ConfigChange& change, const Ledger& ledger)
      : change_(change),
        ledger_(ledger),
        before_(RemotesOf(change.before)),
        after_(RemotesOf(change.after)) {
    std::set<std::string> chosen;
    for (const GitSetting& one : change.before) {
      if (const auto name = RemoteChosenBy(one)) chosen.insert(*name);
    }
    for (const auto& [name, route] : before_) {
      if (chosen.contains(name) ||
          !ledger.Recall(Ledger::Note::kAddedRemote, DigestOf(route))) {
        users_routes_.insert(route);
      }
    }
  }

  std::set<std::string> HarmfulKeys() const {
    std::set<std::string> harmful;
    SettingsByKey before = ByKey(change_.before);
    SettingsByKey after = ByKey(change_.after);
    for (const auto& [key, settings] : before) after.try_emplace(key);
    for (const auto& [key, settings] : after) {
      if (settings != before[key] && !MayChange(before[key], settings)) {
        harmful.insert(key);
      }
    }
    if (change_.is_main && !change_.commands_own) AddRerouted(harmful);
    return harmful;
  }

  void NoteRemotes(Ledger& ledger) const {
    for (const auto& [name, route] : before_) {
      if (users_routes_.contains(route) && !after_.contains(name)) {
        ledger.Remember(Ledger::Note::kUsersRemote, Subject(name),
                        DigestOf(route));
      }
    }
    for (const auto& [name, route] : after_) {
      if (!users_routes_.contains(route) && !IsAsTheUserHad(name)) {
        ledger.Remember(Ledger::Note::kAddedRemote, DigestOf(route));
      }
    }
  }

 private:
  bool MayChange(const std::vector<GitSetting>& was,
                 const std::vector<GitSetting>& now) const {
    const GitSetting& any = now.empty() ? was.front() : now.front();
    // That key is how a config is known, so that its tokens are hidden.
    if (any.Is("core", "repositoryformatversion") &&
        (now.empty() || !HasWord("0 1", now.back().value.value_or("")))) {
      return false;
    }
    if (any.Is("core", "worktree")) {
      return std::ranges::all_of(now, [&](const GitSetting& one) {
        return IsOwnWorkTree(one.value.value_or(""));
      });
    }
    // With its branch, remote or submodule.
    if (now.empty() && change_.is_main && any.subsection &&
        HasWord("branch remote submodule", any.section)) {
      return true;
    }
    if (!change_.is_main && (any.section == "remote" || RemoteChosenBy(any) ||
                             any.Is("submodule", "url"))) {
      return false;
    }
    if (any.Is("submodule", "url") && !was.empty() && !change_.commands_own) {
      return false;
    }
    return std::ranges::all_of(now.empty() ? was : now, IsHarmless);
  }

  // A submodule's, whose hooks were judged when it got its ".git" file.
  // Anywhere else, the user's git would write what commands may not.
  bool IsOwnWorkTree(const std::string& value) const {
    const std::string git_folder(DirName(change_.path));
    const Trail trail = FollowTrail(value, git_folder);
    const std::optional<Trail> back = GitFolderOf(trail.end);
    return trail.links.empty() && back && back->end == git_folder &&
           (BaseName(git_folder) != ".git" ||
            DirName(git_folder) == trail.end) &&
           IsWithin(trail.end, change_.files.workspace()) &&
           !absl::StrContains(absl::AsciiStrToLower(trail.end) + "/",
                              "/.git/") &&
           !change_.files.Classify(trail.end).any();
  }

  std::string Subject(const std::string& remote) const {
    return absl::StrCat(BirthMark(std::string(DirName(change_.path))), " ",
                        remote);
  }

  bool IsAsTheUserHad(const std::string& name) const {
    return ledger_.Recall(Ledger::Note::kUsersRemote, Subject(name)) ==
           DigestOf(RouteOf(after_, name));
  }

  bool IsInWorkspace(const std::string& part) const {
    const absl::string_view address =
        absl::ClippedSubstr(part, part.find(' ') + 1);
    const absl::string_view folder = DirName(change_.path);
    return absl::StrContains(part.substr(0, part.find(' ')), "url") &&
           address.find_first_of(":~") == address.npos &&
           IsWithin(
               FollowTrail(address, BaseName(folder) == ".git" ? DirName(folder)
                                                               : folder)
                   .end,
               change_.files.workspace());
  }

  bool IsTrusted(const std::string& name) const {
    const std::set<std::string> route = RouteOf(after_, name);
    return users_routes_.contains(route) || IsAsTheUserHad(name) ||
           std::ranges::all_of(route, [&](const std::string& part) {
             return IsInWorkspace(part);
           });
  }

  void AddRerouted(std::set<std::string>& harmful) const {
    for (const auto& [name, route] : after_) {
      const auto was = before_.find(name);
      if (was != before_.end() && was->second == route) continue;
      const bool users =
          was != before_.end()
              ? users_routes_.contains(was->second)
              : ledger_.Recall(Ledger::Note::kUsersRemote, Subject(name)) &&
                    !IsAsTheUserHad(name);
      // Git takes "origin" where nothing is chosen.
      const bool takes_over =
          name == "origin" && !users_routes_.empty() && !IsTrusted(name);
      if (users || takes_over) harmful.insert("remote." + name + ".url");
    }
    const SettingsByKey before = ByKey(change_.before);
    for (const GitSetting& one : change_.after) {
      const std::optional<std::string> name = RemoteChosenBy(one);
      if (!name || IsTrusted(*name)) continue;
      const auto was = before.find(one.Key());
      if (was == before.end() || was->second.back() != one ||
          RouteOf(before_, *name) != RouteOf(after_, *name)) {
        harmful.insert(one.Key());
      }
    }
  }

  const ConfigChange& change_;
  const Ledger& ledger_;
  const Remotes before_;
  const Remotes after_;
  std::set<std::set<std::string>> users_routes_;
};

}  // namespace

std::set<std::string> ConfigChange::HarmfulKeys(const Ledger& ledger) const {
  return ConfigJudge(*this, ledger).HarmfulKeys();
}

void ConfigChange::NoteRemotes(Ledger& ledger) const {
  if (is_main && !commands_own) ConfigJudge(*this, ledger).NoteRemotes(ledger);
}

}  // namespace bailiff
