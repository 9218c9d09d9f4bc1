// What commands get of the user's own setup: toolchains, downloads, git's
// files, and private folders that stand in for the rest.

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "policy/files/defaults/downloads.h"
#include "policy/files/defaults/home_rules.h"
#include "policy/files/defaults/kept_folders.h"
#include "policy/files/defaults/toolchains.h"
#include "policy/files/file_access_state.h"
#include "policy/files/git/git_folder.h"

namespace bailiff {
namespace {

bool LeadsToOtherHosts(const v1::NetworkPolicy& network) {
  return !network.allow_host().empty() || !network.allow_request().empty() ||
         network.share_host_network() ||
         (network.has_unlisted_host() && network.unlisted_host() != v1::DENY);
}

bool MayUseNetwork(const v1::Policy& policy) {
  return LeadsToOtherHosts(policy.network()) ||
         std::ranges::any_of(policy.rule(), LeadsToOtherHosts,
                             &v1::Rule::network);
}

// The ceilings count, or a policy could read the caches by giving up a grant.
bool SharesCaches(const Policy& policy) {
  const auto shares = [](const Policy& layer) {
    return !layer.settings().files().persistent_home() &&
           !MayUseNetwork(layer.settings());
  };
  return shares(policy) && std::ranges::all_of(policy.ceilings(), shares);
}

}  // namespace

void FileAccess::Settings::AddToolchains(const Policy& policy,
                                         const Host& host) {
  const std::vector<PythonEnvironment> pythons =
      FindPythonEnvironments(workspace);
  Toolchains found = FindToolchains(host, home, untrusted, pythons);
  for (const Wish& wish : found.wishes) GrantWish(wish, untrusted, candidates);
  variables.merge(found.variables);
  for (std::string& path : found.credentials) {
    if (names.IsOpenedToRead(path)) continue;
    names.Add(
        {PathPattern(std::move(path)), true, "the default for credentials"});
  }
  for (const auto& [folder, interpreter] : pythons) {
    const auto holds = [&](const PathGrant& grant) {
      return IsWithin(interpreter.end, grant.path);
    };
    if (std::ranges::any_of(candidates, holds) ||
        names.IsOpenedToWrite(folder)) {
      continue;
    }
    // uv would take it for broken, and delete it.
    names.Add({PathPattern(folder), false,
               "the default for an environment whose Python is out of sight"});
    stranded_pythons.emplace_back(folder, interpreter.end);
  }
  if (!SharesCaches(policy)) return;
  Downloads downloads = FindDownloads(host, home, untrusted);
  for (const Wish& wish : downloads.read_only) {
    GrantWish(wish, untrusted, candidates);
  }
  caches = std::move(downloads.caches);
  until_install = std::move(downloads.until_install);
  mount_variables.merge(downloads.variables);
}

void FileAccess::Settings::AddInstallCaches(const Policy& policy) {
  for (const auto& [name, wish] : until_install) {
    const bool added_to =
        !policy.settings().packages().install().empty() ||
        (!kept_set.empty() &&
         !ListDirectory(absl::StrCat(kept_set, "/", kKeptHome, "/", name))
              .value_or(std::vector<DirectoryEntry>())
              .empty());
    if (!added_to) {
      GrantWish(wish, untrusted, candidates);
      continue;
    }
    caches.push_back({.path = JoinPath(home, name),
                      .source = wish.trail.end,
                      .directory = true,
                      .why = wish.why});
  }
}

void FileAccess::Settings::AddRepository(
    const v1::Policy& policy, const Host& host,
    const std::vector<std::string>& suspect) {
  const v1::FilePolicy& files = policy.files();
  const auto add = [&](const Wish& wish) {
    const size_t before = candidates.size();
    GrantWish(wish, suspect, candidates);
    if (candidates.size() == before) return;
    projects.push_back(wish.trail.end);
    untrusted.push_back(wish.trail.end);
  };
  if (const std::optional<Trail> git = OutsideGitFolder(workspace, suspect)) {
    add({files.read_only_workspace() ? PathGrant::Kind::kRead
                                     : PathGrant::Kind::kWrite,
         *git, "the default for the workspace's git folder"});
  }
  if (!files.enclosing_repository() || !platform.has_mounts) return;
  const std::optional<std::string> top = EnclosingWorkTree(workspace, home);
  std::string log = policy.audit().log();
  if (log.starts_with("~/")) log.replace(0, 1, host.home);
  if (!top || (!log.empty() && IsWithin(FollowTrail(log).end, *top))) return;
  constexpr char kWhy[] = "files { enclosing_repository: true }";
  const std::optional<Trail> git = OutsideGitFolder(*top, suspect);
  const size_t first = candidates.size();
  add({.trail = FollowTrail(*top), .why = kWhy});
  if (git) add({.trail = *git, .why = kWhy});
  for (size_t i = first; i < candidates.size(); ++i) {
    candidates[i].needs_masks = true;
  }
  enclosing_repository = *top;
  names.ExtendHiding(workspace, *top);
  // The workspace is a mount of its own.
  mount_variables["GIT_DISCOVERY_ACROSS_FILESYSTEM"] = "1";
}

UserGitConfig FileAccess::Settings::ReadUserGitConfig(const Host& host) const {
  return {host, untrusted, image.empty()};
}

void FileAccess::Settings::AddUserGitFiles(const Host& host) {
  const UserGitConfig user = ReadUserGitConfig(host);
  // As in a repository of dotfiles, where the user's git would obey an edit.
  const auto protect = [&](const std::string& path, const Trail& trail) {
    if ((IsWithinAny(trail.end, untrusted) ||
         PassesThrough(trail, untrusted)) &&
        !IsWithin(workspace, trail.end) && !names.IsOpenedToWrite(trail.end)) {
      names.Add({PathPattern(CleanPath(path)), false,
                 "the default for your own git settings"});
    }
  };
  for (const std::string& file : user.files()) protect(file, FollowTrail(file));
  for (const std::vector<GitSetting>& part : user.parts()) {
    for (const GitSetting& setting : part) {
      const absl::string_view words = WordsOfGitPath(setting);
      if (words.empty()) continue;
      // Any other is a path in each repository.
      const std::string path = ExpandGitPath(*setting.value, ".", host.home);
      if (!IsAbsolute(path)) continue;
      Trail trail = FollowTrail(path);
      if (setting.Is("core", "hookspath")) protect(path, trail);
      if (IsWithin(home, trail.end) || IsWithin(trail.end, "/dev") ||
          !user.MayShow(trail, words)) {
        continue;
      }
      GrantWish({.trail = std::move(trail),
                 .why = "the default for what your git settings name"},
                untrusted, candidates);
    }
  }
}

void FileAccess::Settings::AddHomeAsWorkspace() {
  HideUnknownDotNames(home, names);
  if (!platform.has_mounts) return;
  // Their usual places are hidden.
  mount_variables["XDG_CACHE_HOME"] = "/tmp/.cache";
  mount_variables["NPM_CONFIG_CACHE"] = "/tmp/.cache/npm";
  if (!names.IsOpenedToRead(JoinPath(home, ".gitconfig"))) {
    mount_variables["GIT_CONFIG_GLOBAL"] = kGitConfigInRoot;
  }
}

void FileAccess::Settings::AddPersistentHome(const Host& host) {
  if (std::ranges::count(candidates, home, &PathGrant::path) != 0) return;
  const std::string source = JoinPath(records_folder, "home");
  if (!platform.has_mounts) {
    // Nothing can be mounted, so commands use it where it is.
    const std::string prefix = JoinPath(source, ".npm-global");
    variables["NPM_CONFIG_PREFIX"] = ToWindowsPath(prefix);
    extra_path = {JoinPath(source, ".venv/Scripts"), prefix};
  } else {
    const std::string prefix = JoinPath(host.home, ".npm-global");
    variables["NPM_CONFIG_PREFIX"] = prefix;
    extra_path = {JoinPath(host.home, ".venv/bin"), JoinPath(prefix, "bin")};
  }
  // It is missing only for `check`, which makes nothing.
  const absl::StatusOr<FileInfo> info = StatNoFollow(source);
  if (!info.ok() || info->type != FileType::kDirectory) return;
  persistent_home = source;
  untrusted.push_back(source);
  candidates.push_back({.kind = PathGrant::Kind::kWrite,
                        .path = home,
                        .source = source,
                        .id = info->id,
                        .directory = true,
                        .why = "files { persistent_home: true }"});
}

void FileAccess::Settings::AddPrivateFolders(const Policy& policy,
                                             absl::string_view owner_key) {
  if (!platform.has_mounts) return;
  if (policy.settings().files().keep_private_folders()) {
    if (kept_set.empty()) {
      kept_set =
          absl::StrCat(state_folder, "/", kKeptSets, "/",
                       KeptSetName(policy.settings(), workspace, owner_key));
    }
    kept = KeptGrants(kept_set, home, candidates);
  }
  AddInstallCaches(policy);
  if (std::ranges::count(kept, home, &PathGrant::path) != 0) {
    sealed = SettingsOfKeptHome();
  } else {
    caches.clear();
    if (!persistent_home.empty()) sealed = {".gitconfig"};
  }
  sealed.emplace_back(".bailiff/");
}

}  // namespace bailiff
