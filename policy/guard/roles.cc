#include "policy/guard/roles.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/path.h"
#include "policy/guard/shell_watch.h"

namespace bailiff {
namespace {

// Each acts as argv[0] says, or under its own name as its first argument says.
constexpr absl::string_view kToolboxes[] = {"busybox", "toybox", "coreutils"};

// GNU's spellings of that first argument. The second is followed by a script.
constexpr absl::string_view kAppletFlag = "--coreutils-prog=";
constexpr absl::string_view kShebangAppletFlag = "--coreutils-prog-shebang=";

// A login shell's has a dash in front.
absl::string_view NameInArgv0(absl::string_view argv0) {
  return BaseName(absl::StripPrefix(argv0, "-"));
}

bool IsToolboxName(absl::string_view name) {
  return std::ranges::any_of(kToolboxes, [&](absl::string_view toolbox) {
    return absl::StartsWith(name, toolbox);
  });
}

Role Renamed(Role role, absl::string_view name) {
  role.file.path = JoinPath(DirName(role.file.path), name);
  return role;
}

void AddApplet(absl::string_view alias, std::vector<Role>& roles) {
  Role& started = roles.back();
  if (!IsToolboxName(alias)) {
    if (alias == BaseName(started.file.path)) return;
    Role applet = Renamed(started, alias);
    // This is how the toolbox's own shell starts an applet.
    if (IsToolboxName(BaseName(started.file.path))) {
      started.scrutiny = Scrutiny::kRestrictions;
    }
    roles.push_back(std::move(applet));
    return;
  }
  // `busybox busybox rm` is `rm` too.
  auto word = std::ranges::find_if(started.arguments, [](const Argument& next) {
    return !IsToolboxName(BaseName(next.text));
  });
  if (word == started.arguments.end()) return;
  absl::string_view name = (word++)->text;
  if (absl::ConsumePrefix(&name, kShebangAppletFlag)) {
    if (word != started.arguments.end()) ++word;
  } else if (!absl::ConsumePrefix(&name, kAppletFlag) &&
             absl::StartsWith(name, "--")) {
    return;
  }
  Role applet = Renamed(started, NameInArgv0(name));
  applet.arguments.assign(word, started.arguments.end());
  roles.push_back(std::move(applet));
}

}  // namespace

std::vector<Role> RoleFinder::Find(Role started, absl::string_view argv0,
                                   const std::string& directory) {
  std::vector<Role> roles;
  roles.push_back(std::move(started));
  if (Role& loader = roles.back(); loaders_.IsLoader(loader.file)) {
    const LoaderCall call = ParseLoaderCall(loader.arguments);
    if (!call.program) return roles;
    Role loaded = LoadedRole(loader, *call.program, directory);
    // Under the loader's name, a shell could not be watched.
    if (!call.loads_more && !loader.file.writable &&
        !SetsVariables(loaded.file)) {
      loader.scrutiny = Scrutiny::kRestrictions;
    }
    argv0 = call.argv0;
    roles.push_back(std::move(loaded));
  }
  const absl::string_view alias = NameInArgv0(argv0);
  if (IsToolboxName(BaseName(roles.back().file.real_path))) {
    AddApplet(alias, roles);
  } else if (IsGit(roles.back().file)) {
    AddGitCommands(alias, roles);
  } else {
    AddAlias(alias, roles);
  }
  return roles;
}

bool RoleFinder::HasOneRole(const ProgramFile& file) {
  return !IsToolboxName(BaseName(file.real_path)) && !IsGit(file) &&
         !loaders_.IsLoader(file);
}

Role RoleFinder::LoadedRole(const Role& loader, size_t index,
                            const std::string& directory) const {
  const absl::string_view word = loader.arguments[index].text;
  // The loader looks for a bare name among the libraries, not on the PATH.
  std::optional<Program> found;
  if (absl::StrContains(word, '/')) {
    found = scope_.programs.Find(word, directory);
  }
  return {.file = found ? std::move(found->file)
                        : ProgramFile{.path = JoinPath(directory, word),
                                      .writable = true},
          .arguments = {loader.arguments.begin() + index + 1,
                        loader.arguments.end()},
          .scrutiny = loader.scrutiny,
          .loaded = true};
}

// Any file that is installed under two names may tell them apart, as unzip and
// zipinfo do. Under the other's argv[0] it has to pass as both.
void RoleFinder::AddAlias(absl::string_view alias,
                          std::vector<Role>& roles) const {
  const ProgramFile& file = roles.back().file;
  if (alias == BaseName(file.path)) return;
  std::optional<Program> other = scope_.programs.Find(alias, "/");
  if (!other || other->file.info.id != file.info.id) return;
  Role role = roles.back();
  role.file.path = std::move(other->file.path);
  roles.push_back(std::move(role));
}

bool RoleFinder::IsGit(const ProgramFile& file) const {
  const absl::string_view name = BaseName(file.real_path);
  if (name == "git") return true;
  if (!absl::StartsWith(name, "git-")) return false;
  if (BaseName(DirName(file.real_path)) == "git-core") return true;
  const auto git =
      scope_.files.Locate(JoinPath(DirName(file.real_path), "git"));
  return git.ok() && git->info.id == file.info.id;
}

// git-push is `git push`, whether the path or argv[0] says so.
void RoleFinder::AddGitCommands(absl::string_view alias,
                                std::vector<Role>& roles) const {
  const Role& started = roles.back();
  const bool forged = alias != BaseName(started.file.path);
  const bool dashed = absl::ConsumePrefix(&alias, "git-");
  if (!dashed && BaseName(started.file.path) == "git") return;
  Role git = Renamed(started, "git");
  if (dashed) git.arguments.insert(git.arguments.begin(), Argument{alias});
  if (!forged) git.scrutiny = Scrutiny::kRestrictions;
  roles.push_back(std::move(git));
}

}  // namespace bailiff
