// Turns a policy's `files` settings into grants and name rules.

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/status_macros.h"
#include "policy/files/defaults/home_rules.h"
#include "policy/files/defaults/system_paths.h"
#include "policy/files/defaults/toolchains.h"
#include "policy/files/defaults/windows_system.h"
#include "policy/files/file_access_state.h"

namespace bailiff {
namespace {

using GrantKind = PathGrant::Kind;

absl::string_view FieldOf(GrantKind kind) {
  if (kind == GrantKind::kSocket) return "socket";
  return kind == GrantKind::kWrite ? "write" : "read";
}

// The root itself is the sandbox's own, so a grant of it is one of each entry.
absl::StatusOr<std::vector<std::string>> EntriesOfRoot() {
  ASSIGN_OR_RETURN(const auto entries, ListDirectory("/"));
  std::vector<std::string> paths;
  for (const DirectoryEntry& entry : entries) {
    if (entry.name != "proc" && entry.name != "dev" && entry.name != "tmp") {
      paths.push_back("/" + entry.name);
    }
  }
  return paths;
}

// Another policy under the same ceilings may have written there.
v1::FileGrants WritesOfCeilings(const Policy& policy) {
  v1::FileGrants grants;
  for (const Policy& ceiling : policy.ceilings()) {
    grants.mutable_write()->MergeFrom(ceiling.settings().files().write());
    for (const v1::Rule& rule : ceiling.settings().rule()) {
      grants.mutable_write()->MergeFrom(rule.files().write());
    }
  }
  return grants;
}

// Without mounts, a file that is not granted is forbidden instead of missing,
// and git stops at a system config that it may not read.
bool IsSystemGitConfigShut(const std::vector<PathGrant>& grants) {
  constexpr char kPath[] = "/etc/gitconfig";
  return StatNoFollow(kPath).ok() &&
         std::ranges::none_of(grants, [&](const PathGrant& grant) {
           return IsWithin(kPath, grant.path);
         });
}

// What the rules say of a path or of any folder above it.
NameClass ClassAtOrAbove(const NameRules& names, absl::string_view path) {
  NameClass all;
  for (; path.size() > 1; path = DirName(path)) {
    const NameClass one = names.OfEntry(DirName(path), BaseName(path), false);
    if (!one.hidden.empty()) all.hidden = one.hidden;
    if (!one.protect.empty()) all.protect = one.protect;
  }
  return all;
}

}  // namespace

std::string RecordsFolder(const Host& host, absl::string_view workspace) {
  return absl::StrCat(FollowTrail(host.StateDirectory()).end, "/workspaces/",
                      Sha256(workspace).substr(0, 32));
}

absl::Status FileAccess::Settings::AddWishes(GrantKind kind,
                                             absl::string_view text,
                                             std::vector<Wish>& wishes) const {
  const std::string why = SpellSetting(FieldOf(kind), text);
  ASSIGN_OR_RETURN(
      const auto patterns,
      ParseSetting(FieldOf(kind), text, workspace, home, platform));
  for (const PathPattern& pattern : patterns) {
    const bool root = pattern.literal() && pattern.base() == "/";
    const auto paths = root ? EntriesOfRoot() : pattern.Expand();
    if (!paths.ok()) {
      return absl::InvalidArgumentError(
          absl::StrCat(why, ": ", paths.status().message()));
    }
    for (const std::string& path : *paths) {
      wishes.push_back({kind, FollowTrail(path, "/", platform), why});
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Wish>> FileAccess::Settings::WishesOf(
    const v1::FileGrants& more) const {
  std::vector<Wish> wishes;
  for (const std::string& text : more.read()) {
    RETURN_IF_ERROR(AddWishes(GrantKind::kRead, text, wishes));
  }
  for (const std::string& text : more.write()) {
    RETURN_IF_ERROR(AddWishes(GrantKind::kWrite, text, wishes));
  }
  return wishes;
}

absl::Status FileAccess::Settings::AddWorkspace(const std::string& named,
                                                bool read_only) {
  if (named.empty()) return absl::InvalidArgumentError("no workspace is named");
  std::string from = "/";
  if (!IsAbsolute(named)) {
    ASSIGN_OR_RETURN(from, CurrentDirectory());
  }
  const Wish wish{read_only ? GrantKind::kRead : GrantKind::kWrite,
                  FollowTrail(named, from, platform),
                  read_only ? "files { read_only_workspace: true }"
                            : "the default for the workspace"};
  workspace = wish.trail.end;
  const auto refuse = [&](absl::StatusCode code, absl::string_view why) {
    return absl::Status(
        code, absl::StrCat("the workspace ", PathForUser(named), " ", why));
  };
  if (!wish.trail.info) {
    const absl::Status status = Stat(named).status();
    if (absl::IsNotFound(status) || status.ok()) {
      return refuse(absl::StatusCode::kNotFound, "does not exist");
    }
    return refuse(status.code(),
                  absl::StrCat("cannot be opened: ", status.message()));
  }
  constexpr auto kUnfit = absl::StatusCode::kInvalidArgument;
  if (wish.trail.info->type != FileType::kDirectory) {
    return refuse(kUnfit, "is not a folder");
  }
  if (workspace == "/" || workspace == "/dev" ||
      IsWithinAny(workspace, {"/proc", "/sys"})) {
    return refuse(kUnfit,
                  "would open the whole system; name a project's folder");
  }
  if (IsWithin(workspace, state_folder)) {
    return refuse(kUnfit, "lies in Bailiff's own state folder");
  }
  workspace_id = wish.trail.info->id;
  GrantWish(wish, {}, candidates);
  projects = untrusted = {workspace};
  return absl::OkStatus();
}

absl::Status FileAccess::Settings::AddSystem(const Policy& policy,
                                             const Host& host) {
  const v1::FilePolicy& files = policy.settings().files();
  if (!platform.has_unix_folders) return AddWindowsSystem(files, host);
  if (!files.root_image().empty()) {
    const std::string& text = files.root_image();
    ASSIGN_OR_RETURN(const auto patterns,
                     ParseSetting("root_image", text, workspace, home));
    const Trail trail = FollowTrail(patterns[0].base());
    const auto refuse = [&](absl::string_view why) {
      return absl::InvalidArgumentError(
          absl::StrCat(SpellSetting("root_image", text), ": ", why));
    };
    if (patterns.size() > 1 || !patterns[0].literal() || trail.end == "/" ||
        !trail.info || trail.info->type != FileType::kDirectory) {
      return refuse("it must be one folder, which holds an unpacked image");
    }
    const auto is_in_image = [&](const std::string& folder) {
      return IsWithin(folder, trail.end);
    };
    if (IsWithinAny(trail.end, untrusted) || PassesThrough(trail, untrusted) ||
        std::ranges::any_of(untrusted, is_in_image)) {
      return refuse(
          "commands could change it; keep it apart from the "
          "workspace and the writable paths");
    }
    image = trail.end;
  }
  for (const Wish& wish : image.empty() ? SystemWishes() : MachineWishes()) {
    GrantWish(wish, untrusted, candidates);
  }
  if (files.toolchains() && image.empty()) AddToolchains(policy, host);
  return absl::OkStatus();
}

absl::Status FileAccess::Settings::AddWindowsSystem(const v1::FilePolicy& files,
                                                    const Host& host) {
  if (!files.root_image().empty()) {
    return absl::InvalidArgumentError(absl::StrCat(
        SpellSetting("root_image", files.root_image()), ": it needs Linux"));
  }
  if (IsWithin(WindowsFolder(host), workspace)) {
    return absl::InvalidArgumentError(
        absl::StrCat("the workspace ", ToWindowsPath(workspace),
                     " would open the whole system; name a project's folder"));
  }
  for (const Wish& wish : WindowsSystemWishes(host)) {
    GrantWish(wish, untrusted, candidates);
  }
  git_root = FindGitRoot(host, untrusted);
  if (!files.toolchains()) return absl::OkStatus();
  Toolchains found = FindWindowsToolchains(host, home, git_root, untrusted);
  for (const Wish& wish : found.wishes) GrantWish(wish, untrusted, candidates);
  variables = std::move(found.variables);
  return absl::OkStatus();
}

void FileAccess::Settings::AddOwnFiles(const Policy& policy, const Host& host) {
  constexpr char kWhy[] = "the rule for Bailiff's own state";
  names.Add({PathPattern(state_folder), true, kWhy});
  if (host.StateDirectory() != state_folder) {
    names.Add({PathPattern(host.StateDirectory()), true, kWhy});
  }
  for (const std::string& path : policy.source_files()) {
    names.Add(
        {PathPattern(path), false, "the rule for the policy's own files"});
  }
}

absl::Status FileAccess::Settings::Load(const Policy& policy, const Host& host,
                                        const std::string& named_workspace) {
  const v1::FilePolicy& files = policy.settings().files();
  platform = *host.platform;
  const Trail to_home = FollowTrail(host.home);
  home = to_home.end == "/" ? host.home : to_home.end;
  if (home != host.home) GrantLinks(to_home, candidates);
  state_folder = FollowTrail(host.StateDirectory()).end;
  ASSIGN_OR_RETURN(const std::string named, PathFromUser(named_workspace));
  RETURN_IF_ERROR(AddWorkspace(named, files.read_only_workspace()));
  records_folder = RecordsFolder(host, workspace);
  ASSIGN_OR_RETURN(names, NameRules::Create(files, workspace, home, platform));
  if (const std::string folder = CredentialsAround(workspace, home, names);
      !folder.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the workspace ", PathForUser(workspace), " lies in ",
        PathForUser(folder),
        ", which holds credentials; name a project's folder, or add: ",
        SpellSetting("read", PathForUser(folder))));
  }
  AddOwnFiles(policy, host);

  v1::FileGrants always;
  *always.mutable_read() = files.read();
  *always.mutable_write() = files.write();
  ASSIGN_OR_RETURN(std::vector<Wish> wishes, WishesOf(always));
  for (const std::string& text : files.socket()) {
    RETURN_IF_ERROR(AddWishes(GrantKind::kSocket, text, wishes));
  }
  v1::FileGrants sometimes;
  for (const v1::Rule& rule : policy.settings().rule()) {
    if (rule.has_files()) sometimes.MergeFrom(rule.files());
  }
  ASSIGN_OR_RETURN(std::vector<Wish> of_rules, WishesOf(sometimes));

  // First every place that commands may write, and only then the links.
  ASSIGN_OR_RETURN(std::vector<Wish> writes,
                   WishesOf(WritesOfCeilings(policy)));
  writes.insert(writes.end(), wishes.begin(), wishes.end());
  writes.insert(writes.end(), of_rules.begin(), of_rules.end());
  std::erase_if(writes, [](auto& w) { return w.kind != GrantKind::kWrite; });
  std::vector<std::string> suspect = untrusted;
  for (const Wish& wish : writes) suspect.push_back(wish.trail.end);
  for (const Wish& wish : writes) {
    if (!PassesThrough(wish.trail, {workspace}))
      untrusted.push_back(wish.trail.end);
  }
  AddRepository(policy.settings(), host, suspect);
  for (const Wish& wish : wishes) GrantWish(wish, untrusted, candidates);
  RETURN_IF_ERROR(AddSystem(policy, host));
  AddUserGitFiles(host);
  if (workspace == home) AddHomeAsWorkspace();
  if (files.persistent_home()) AddPersistentHome(host);
  if (platform.has_unix_folders &&
      policy.settings().sandbox().minimum() != v1::FULL &&
      IsSystemGitConfigShut(candidates)) {
    variables["GIT_CONFIG_NOSYSTEM"] = "1";
  }

  std::vector<PathGrant> widest = candidates;
  for (const Wish& wish : of_rules) GrantWish(wish, untrusted, widest);
  AddHomeRules(widest, host, home, workspace, names);
  if (of_rules.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const FileView view, MakeView(of_rules));
  widest_grants = view.grants();
  return absl::OkStatus();
}

absl::StatusOr<FileView> FileAccess::Settings::MakeView(
    const std::vector<Wish>& wishes) const {
  std::vector<PathGrant> all = candidates;
  for (const Wish& wish : wishes) GrantWish(wish, untrusted, all);
  std::vector<PathGrant> shown;
  for (PathGrant& grant : all) {
    if (grant.path == "/") continue;
    // `hide` and `protect` win over a grant of the same path or one beneath it.
    if (grant.path == grant.source) {
      const NameClass covered = ClassAtOrAbove(names, grant.path);
      if (!covered.hidden.empty() && grant.path == workspace) {
        return absl::InvalidArgumentError(
            absl::StrCat(covered.hidden, " hides the whole workspace"));
      }
      if (!covered.hidden.empty()) continue;
      if (!covered.protect.empty() && grant.kind == GrantKind::kWrite) {
        grant.kind = GrantKind::kRead;
        grant.why = std::string(covered.protect);
      }
    }
    shown.push_back(std::move(grant));
  }
  if (!image.empty()) {
    ASSIGN_OR_RETURN(const auto of_image, ImageGrants(image, shown, home));
    shown.insert(shown.end(), of_image.begin(), of_image.end());
  }
  FileView::Layout layout{workspace, home, projects, kept, caches, sealed};
  std::erase_if(layout.caches, [&](const PathGrant& cache) {
    return !ClassAtOrAbove(names, cache.source).hidden.empty() ||
           std::ranges::any_of(names.rules(), [&](const NameRules::Rule& rule) {
             return rule.hide &&
                    rule.pattern.LeadsInto(cache.source, LetterCase::kAny);
           });
  });
  return FileView(std::move(shown), std::move(layout), platform);
}

}  // namespace bailiff
