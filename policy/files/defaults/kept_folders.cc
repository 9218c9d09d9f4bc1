#include "policy/files/defaults/kept_folders.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "base/file.h"
#include "base/path.h"
#include "base/sha256.h"

namespace bailiff {

std::string KeptSetName(const v1::Policy& policy, const std::string& workspace,
                        absl::string_view owner_key) {
  // Only what decides a command's reach, so that a set outlasts other changes.
  v1::Policy walls;
  v1::FilePolicy& files = *walls.mutable_files() = policy.files();
  files.set_toolchains(files.toolchains());
  files.clear_keep_private_folders();
  files.set_enclosing_repository(files.enclosing_repository());
  *walls.mutable_network() = policy.network();
  *walls.mutable_packages() = policy.packages();
  // What one run installs in the home is for those that follow.
  walls.mutable_packages()->clear_install();
  *walls.mutable_env()->mutable_pass() = policy.env().pass();
  v1::SandboxPolicy& sandbox = *walls.mutable_sandbox() = policy.sandbox();
  sandbox.clear_minimum();
  sandbox.clear_require();

  std::string text;
  const auto add = [&](absl::string_view part) {
    absl::StrAppend(&text, part.size(), ":", part);
  };
  add(workspace);
  add(BirthMark(workspace));
  add(owner_key);
  add(walls.SerializeAsString());
  const auto& set = policy.env().set();
  for (const auto& [name, value] :
       std::map<std::string, std::string>(set.begin(), set.end())) {
    add(name);
    add(value);
  }
  // Short, for the sockets that programs make there.
  return Sha256(text).substr(0, 24);
}

std::vector<PathGrant> KeptGrants(const std::string& set,
                                  const std::string& home,
                                  const std::vector<PathGrant>& others) {
  std::vector<PathGrant> grants;
  const auto add = [&](const std::string& path, const char* name) {
    // The home goes over a granted folder's entry, if there is one.
    const bool covers = path == home && StatNoFollow(home).ok();
    const auto takes = [&](const PathGrant& other) {
      return other.path == path || (!covers && IsWithin(path, other.path));
    };
    if (std::ranges::any_of(others, takes) ||
        std::ranges::count(grants, path, &PathGrant::path) != 0) {
      return;
    }
    grants.push_back({.kind = PathGrant::Kind::kWrite,
                      .path = path,
                      .source = JoinPath(set, name),
                      .directory = true,
                      .why = "files { keep_private_folders: true }"});
  };
  add(home, kKeptHome);
  add("/tmp", kKeptTmp);
  add("/var/tmp", kKeptVarTmp);
  return grants;
}

std::vector<std::string> SettingsOfKeptHome() {
  return {".gitconfig", ".config/git/config",
          ".npmrc",     ".config/pnpm/",
          ".yarnrc",    ".yarnrc.yml",
          ".profile",   ".bash_profile",
          ".bashrc",    ".zshenv",
          ".zprofile",  ".zshrc"};
}

}  // namespace bailiff
