#include "runner/workspace/prepare.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/fs/directory.h"
#include "base/fs/new_file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "policy/files/file_access.h"
#include "policy/files/trail.h"
#include "runner/workspace/unique_name.h"

namespace bailiff {
namespace {

constexpr char kPipScript[] = R"(#!/bin/sh
exec "${0%/*}/python3" -m pip "$@"
)";

// The real path of the python3 that commands would start.
std::optional<std::string> FindPython(const FileAccess& files,
                                      const Host& host) {
  const std::string path = host.Variable("PATH");
  for (const absl::string_view entry : absl::StrSplit(path, ':')) {
    if (!IsAbsolute(entry)) continue;
    std::string program = JoinPath(entry, "python3");
    // A shim is a script, and an environment needs the interpreter itself.
    if (BaseName(entry) == "shims") {
      const absl::string_view root = DirName(entry);
      std::string version = host.Variable("PYENV_VERSION");
      if (version.empty()) {
        version = ReadFile(JoinPath(root, "version"), 4096).value_or("");
      }
      version.resize(std::min(version.find_first_of(" :\r\n"), version.size()));
      program = absl::StrCat(root, "/versions/", version, "/bin/python3");
    }
    const auto located = files.Locate(program);
    if (located.ok() && located->info.IsProgram() &&
        !files.InWritableArea(located->real_path)) {
      return located->real_path;
    }
  }
  return std::nullopt;
}

// What `python3 -m venv --system-site-packages` would make. It is written by
// hand, since nothing is run outside the sandbox.
absl::Status MakePythonEnvironment(const fs::Directory& home,
                                   const std::string& python) {
  // Made whole under another name, since runners may start at the same time.
  const std::string draft = ".venv-" + workspace::UniqueName();
  ASSIGN_OR_RETURN(const fs::Directory venv, home.MakeBeneath(draft));
  RETURN_IF_ERROR(
      fs::WriteNewFile(venv, "pyvenv.cfg",
                       absl::StrCat("home = ", DirName(python),
                                    "\ninclude-system-site-packages = true\n"),
                       0644));
  ASSIGN_OR_RETURN(const fs::Directory bin, venv.MakeBeneath("bin"));
  for (const char* name : {"python", "python3"}) {
    RETURN_IF_ERROR(bin.MakeSymlink(name, python));
  }
  for (const char* name : {"pip", "pip3"}) {
    RETURN_IF_ERROR(fs::WriteNewFile(bin, name, kPipScript, 0755));
  }
  const absl::Status renamed =
      home.Rename(draft, home, ".venv", fs::Overwrite::kNo);
  return absl::IsAlreadyExists(renamed) ? absl::OkStatus() : renamed;
}

absl::Status FurnishHome(const fs::Directory& home, const FileAccess& files,
                         const Host& host) {
  RETURN_IF_ERROR(home.ChangeMode(".", 0700));
  // Whatever has these names is the commands' own affair.
  if (!home.Inspect(".npm-global").ok()) {
    RETURN_IF_ERROR(home.MakeBeneath(".npm-global/lib").status());
  }
  if (home.Inspect(".venv").ok()) return absl::OkStatus();
  const std::optional<std::string> python = FindPython(files, host);
  return python ? MakePythonEnvironment(home, *python) : absl::OkStatus();
}

absl::Status PrepareHome(const Policy& policy, const Host& host,
                         const std::string& real_workspace) {
  const std::string path =
      JoinPath(RecordsFolder(host, real_workspace), "home");
  ASSIGN_OR_RETURN(const fs::Directory home, fs::Directory::Make(path));
  ASSIGN_OR_RETURN(const FileAccess files,
                   FileAccess::Create(policy, host, real_workspace));
  if (files.persistent_home().empty()) return absl::OkStatus();
  return fs::About(path, FurnishHome(home, files, host));
}

bool GrantsWrites(const v1::Policy& policy) {
  return !policy.files().write().empty() ||
         std::ranges::any_of(policy.rule(), [](const v1::Rule& rule) {
           return !rule.files().write().empty();
         });
}

}  // namespace

absl::Status PrepareWorkspace(const Policy& policy, const Host& host,
                              const std::string& workspace) {
  const absl::StatusOr<std::string> real = RealPath(workspace);
  // FileAccess says what is wrong with it.
  if (!real.ok()) return absl::OkStatus();
  if (policy.settings().files().persistent_home()) {
    const absl::Status status = PrepareHome(policy, host, *real);
    if (status.ok()) return status;
    return absl::Status(
        status.code(),
        absl::StrCat("files { persistent_home: true }: ", status.message()));
  }
  const Trail state = FollowTrail(host.StateDirectory());
  if (state.info) return absl::OkStatus();
  if (!IsWithin(state.end, *real) && !GrantsWrites(policy.settings())) {
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const FileAccess files,
                   FileAccess::Create(policy, host, *real));
  const bool writable =
      std::ranges::any_of(files.widest_grants(), [&](const PathGrant& grant) {
        return grant.kind == PathGrant::Kind::kWrite &&
               IsWithin(state.end, grant.path);
      });
  return writable ? MakePrivateDirectories(state.end) : absl::OkStatus();
}

}  // namespace bailiff
