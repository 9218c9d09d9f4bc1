#include "policy/files/defaults/toolchains.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/file.h"
#include "base/path.h"

namespace bailiff {
namespace {

// A tool that installs others beneath one root. Lists are split at spaces.
struct Manager {
  // The root: this variable's value, or else this folder of the home.
  absl::string_view variable;
  absl::string_view folder;
  // What is read of the root when the PATH leads into it. "." is all.
  absl::string_view parts;
  // What is read of the home as well.
  absl::string_view settings;
  // The host's variables that choose a version.
  absl::string_view passed;
  // Whether `variable` is passed on. Not if the tool must write to its root.
  bool pass_root = true;
};

constexpr Manager kManagers[] = {
    {"PYENV_ROOT", ".pyenv", ".", ".python-version", "PYENV_VERSION"},
    {"RBENV_ROOT", ".rbenv", ".", ".ruby-version", "RBENV_VERSION"},
    {"NODENV_ROOT", ".nodenv", ".", ".node-version", "NODENV_VERSION"},
    {"GOENV_ROOT", ".goenv", ".", ".go-version", "GOENV_VERSION"},
    {"NVM_DIR", ".nvm", "versions"},
    {"FNM_DIR", ".local/share/fnm", "node-versions aliases"},
    {"VOLTA_HOME", ".volta", "."},
    {"ASDF_DATA_DIR", ".asdf", ".", ".tool-versions"},
    {"MISE_DATA_DIR", ".local/share/mise", "installs shims", ".tool-versions"},
    {"SDKMAN_DIR", ".sdkman", "candidates"},
    {"ELAN_HOME", ".elan", "."},
    {"", ".ghcup", "bin ghc hls"},
    {"", ".yarn", "bin", ".config/yarn/global/node_modules"},
    {"CARGO_HOME", ".cargo", "bin", "", "RUSTUP_TOOLCHAIN", false},
    {"BUN_INSTALL", ".bun", "bin install/global/node_modules", "", "", false},
    {"", ".local",
     "bin lib pipx/venvs pipx/shared share/pipx/venvs share/pipx/shared "
     "share/uv/python share/uv/tools"},
};

// A folder whose "bin" has one of these is an installation, of which more than
// "bin" is needed. So is anything under /opt.
constexpr absl::string_view kInstalledPrograms[] = {
    "node",  "python3", "java", "go",     "ruby", "perl",  "rustc", "gcc",
    "clang", "cmake",   "mvn",  "gradle", "brew", "conda", "julia", "swift"};

// Not build tools: a link to one of those often leads to a project's wrapper.
constexpr absl::string_view kLinkedPrograms[] = {
    "node", "python3", "java", "go", "ruby", "julia", "swift"};

// Not "etc" or "var", where an installation keeps its settings and data.
constexpr absl::string_view kInstallationParts[] = {
    "bin",    "sbin",       "lib", "lib64",  "libexec", "include", "share",
    "jmods",  "release",    "jre", "boot",   "pkg",     "src",     "VERSION",
    "go.env", "pyvenv.cfg", "ssl", "Cellar", "opt",     "conf"};

// Within an installation or a part of one.
constexpr absl::string_view kInstallationCredentials[] = {
    "etc/npmrc", "pip.conf", "conf/settings.xml", "ssl/private"};

// Python environments lead here, whether or not the PATH does.
constexpr Manager kPythonManagers[] = {
    {"UV_PYTHON_INSTALL_DIR", ".local/share/uv/python", "."},
    {"PYENV_ROOT", ".pyenv", "versions"}};

// From the home. A workspace's link can lead only to an installation in these.
constexpr absl::string_view kCondaRoots =
    "miniconda3 anaconda3 miniforge3 mambaforge micromamba .conda/envs "
    ".local/share/mamba /opt";

// Where toolchains are, when they are not beneath a home or named "bin".
constexpr absl::string_view kToolchainRoots[] = {"/opt", "/nix", "/gnu"};

std::vector<absl::string_view> Words(absl::string_view list) {
  return absl::StrSplit(list, ' ', absl::SkipEmpty());
}

class ToolchainFinder {
 public:
  ToolchainFinder(const Host& host, const std::string& home,
                  const std::vector<std::string>& untrusted)
      : host_(host), home_(home), untrusted_(untrusted) {}

  void AddPathEntry(const std::string& entry) {
    if (!seen_.insert(entry).second) return;
    const auto* manager = std::ranges::find_if(
        kManagers, [&](const auto& m) { return IsWithin(entry, RootOf(m)); });
    if (manager != std::end(kManagers)) AddManager(*manager);
    if (IsWithin(entry, "/usr/local")) FollowLinkedPrograms(entry);
    if (IsWithin(entry, "/usr")) return;
    const Trail trail = FollowTrail(entry);
    if (!trail.info || !MayHoldPrograms(trail.end)) return;
    Add(trail);
    if (BaseName(trail.end) != "bin" || IsWithin(trail.end, "/usr")) return;
    if (!PassesThrough(trail, untrusted_)) FollowLinkedPrograms(trail.end);
    const std::string prefix(DirName(trail.end));
    if (prefix == JoinPath(home_, ".local")) return;
    if (IsInstallation(prefix)) return AddInstallation(prefix);
    // An npm prefix.
    Add(FollowTrail("lib/node_modules", prefix));
  }

  void AddPythons(const std::vector<PythonEnvironment>& environments) {
    for (const Manager& manager : kPythonManagers) {
      const std::string root = RootOf(manager);
      Add(FollowTrail(JoinPath(root, manager.parts)));
    }
    // Commands have another XDG_DATA_HOME, if any.
    if (const std::string data = host_.Variable("XDG_DATA_HOME");
        IsAbsolute(data)) {
      Add(FollowTrail(JoinPath(data, "uv/python")));
    }
    for (const PythonEnvironment& environment : environments) {
      const std::string prefix(DirName(DirName(environment.interpreter.end)));
      if (StatNoFollow(JoinPath(prefix, "conda-meta")).ok() &&
          IsConda(prefix)) {
        AddInstallation(prefix);
      }
    }
  }

  // Passes on a variable that names an installation, such as JAVA_HOME.
  void AddNamedInstallation(const std::string& variable) {
    const std::string prefix = host_.Variable(variable);
    if (!IsAbsolute(prefix)) return;
    AddPathEntry(CleanPath(JoinPath(prefix, "bin")));
    found_.variables[variable] = prefix;
  }

  Toolchains Take() { return std::move(found_); }

 private:
  std::string RootOf(const Manager& manager) const {
    const std::string root = host_.Variable(std::string(manager.variable));
    return IsAbsolute(root) ? CleanPath(root)
                            : JoinPath(host_.home, manager.folder);
  }

  bool IsConda(const std::string& prefix) const {
    std::vector<std::string> roots = absl::StrSplit(kCondaRoots, ' ');
    if (const Trail list = FollowTrail(".conda/environments.txt", home_);
        !IsWithinAny(list.end, untrusted_) &&
        !PassesThrough(list, untrusted_)) {
      const std::string text = ReadFile(list.end, 1 << 20).value_or("");
      for (const absl::string_view line :
           absl::StrSplit(text, absl::ByAnyChar("\r\n"))) {
        roots.emplace_back(line);
      }
    }
    roots.push_back(host_.Variable("CONDA_PREFIX"));
    roots.push_back(host_.Variable("MAMBA_ROOT_PREFIX"));
    roots.emplace_back(DirName(DirName(host_.Variable("CONDA_EXE"))));
    return std::ranges::any_of(roots, [&](const std::string& root) {
      const std::string real = FollowTrail(root, home_).end;
      return !IsWithin(home_, real) && IsWithin(prefix, real);
    });
  }

  bool MayHoldPrograms(const std::string& folder) const {
    if (IsWithinAny(folder, untrusted_)) return false;
    const absl::string_view name = BaseName(folder);
    return IsWithin(folder, home_) || name == "bin" || name == "sbin" ||
           std::ranges::any_of(kToolchainRoots, [&](absl::string_view root) {
             return IsWithin(folder, root);
           });
  }

  // As bin/go leads to go/bin/go in a conda environment.
  void FollowLinkedPrograms(const std::string& folder) {
    for (const absl::string_view name : kLinkedPrograms) {
      const std::string path = JoinPath(folder, name);
      if (!ReadLink(path).ok()) continue;
      const Trail trail = FollowTrail(path);
      const std::string target(DirName(trail.end));
      if (!trail.info || BaseName(target) != "bin" ||
          IsWithin(target, "/usr") || PassesThrough(trail, untrusted_)) {
        continue;
      }
      // That is somebody's project, and no installation.
      if (StatNoFollow(JoinPath(DirName(target), ".git")).ok()) continue;
      Add(trail);
      AddPathEntry(target);
    }
  }

  bool IsInstallation(const std::string& prefix) const {
    if (IsWithin(home_, prefix)) return false;
    if (IsWithin(prefix, "/opt") && !IsWithin(prefix, home_)) return true;
    return std::ranges::any_of(kInstalledPrograms, [&](absl::string_view name) {
      return StatNoFollow(absl::StrCat(prefix, "/bin/", name)).ok();
    });
  }

  void AddInstallation(const std::string& prefix) {
    for (const absl::string_view part : kInstallationParts) {
      Add(FollowTrail(part, prefix));
    }
    for (const absl::string_view name : kInstallationCredentials) {
      std::string path = JoinPath(prefix, name);
      if (StatNoFollow(path).ok())
        found_.credentials.push_back(std::move(path));
    }
  }

  void AddManager(const Manager& manager) {
    const std::string root = RootOf(manager);
    if (!seen_.insert(root + "/").second) return;
    for (const absl::string_view part : Words(manager.parts)) {
      Add(FollowTrail(JoinPath(root, part)));
    }
    for (const absl::string_view name : Words(manager.settings)) {
      Add(FollowTrail(name, home_));
    }
    for (const absl::string_view word : Words(manager.passed)) {
      const std::string name(word);
      const std::string value = host_.Variable(name);
      if (!value.empty()) found_.variables[name] = value;
    }
    if (manager.pass_root && !manager.variable.empty()) {
      found_.variables[std::string(manager.variable)] = root;
    }
    // Cargo's programs are rustup's stand-ins for the real ones.
    if (manager.folder == ".cargo") AddManager({"RUSTUP_HOME", ".rustup", "."});
  }

  // Never the home itself, whatever the PATH or a variable says.
  void Add(Trail trail) {
    if (!trail.info || IsWithin(home_, trail.end) || trail.end == "/tmp" ||
        IsWithinAny(trail.end, untrusted_)) {
      return;
    }
    found_.wishes.push_back(
        {.trail = std::move(trail), .why = kToolchainsReason});
  }

  const Host& host_;
  const std::string& home_;
  const std::vector<std::string>& untrusted_;
  absl::flat_hash_set<std::string> seen_;
  Toolchains found_;
};

}  // namespace

std::vector<PythonEnvironment> FindPythonEnvironments(
    const std::string& workspace) {
  std::vector<PythonEnvironment> found;
  for (const char* name : {".venv", "venv", ".env", "env"}) {
    std::string folder = JoinPath(workspace, name);
    if (!StatNoFollow(JoinPath(folder, "pyvenv.cfg")).ok()) continue;
    Trail interpreter = FollowTrail(JoinPath(folder, "bin/python"));
    if (interpreter.info) {
      found.push_back({std::move(folder), std::move(interpreter)});
    }
  }
  return found;
}

Toolchains FindToolchains(const Host& host, const std::string& home,
                          const std::vector<std::string>& untrusted,
                          const std::vector<PythonEnvironment>& pythons) {
  ToolchainFinder finder(host, home, untrusted);
  const std::string path = host.Variable("PATH");
  for (const absl::string_view entry : absl::StrSplit(path, ':')) {
    if (IsAbsolute(entry)) finder.AddPathEntry(CleanPath(entry));
  }
  for (const char* variable : {"JAVA_HOME", "GOROOT"}) {
    finder.AddNamedInstallation(variable);
  }
  finder.AddPythons(pythons);
  return finder.Take();
}

}  // namespace bailiff
