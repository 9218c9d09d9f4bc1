#include "policy/files/defaults/windows_system.h"

#include <utility>

#include "base/path.h"
#include "policy/files/trail.h"
#include "policy/windows/paths.h"

namespace bailiff {
namespace {

// Empty unless `text` leads to one place from every folder.
std::string FixedFolder(const Host& host, absl::string_view text) {
  if (!windows::IsRooted(text)) return "";
  return windows::ResolvePath(host.home, text).value_or("");
}

Trail TrailOnWindows(absl::string_view path) {
  return path.empty() ? Trail() : FollowTrail(path, "/", kWindowsPlatform);
}

}  // namespace

std::string WindowsFolder(const Host& host) {
  const std::string named = FixedFolder(host, host.Variable("SYSTEMROOT"));
  return named.empty() ? "/C:/Windows" : named;
}

std::vector<std::string> WindowsPathFolders(const Host& host) {
  std::vector<std::string> folders;
  for (const std::string& entry :
       windows::SplitPathList(host.Variable("PATH"))) {
    folders.push_back(FixedFolder(host, entry));
  }
  std::erase(folders, "");
  return folders;
}

std::string FindGitRoot(const Host& host,
                        const std::vector<std::string>& untrusted) {
  // Its installer puts "cmd" on the PATH, and its own shell "mingw64/bin".
  std::vector<std::string> roots;
  for (const std::string& folder : WindowsPathFolders(host)) {
    if (!HasEntryOnWindows(folder, "git.exe")) continue;
    roots.emplace_back(DirName(folder));
    roots.emplace_back(DirName(DirName(folder)));
  }
  if (const std::string all = FixedFolder(host, host.Variable("PROGRAMFILES"));
      !all.empty()) {
    roots.push_back(JoinPath(all, "Git"));
  }
  for (const std::string& root : roots) {
    Trail trail = TrailOnWindows(root);
    if (!IsWithinAny(trail.end, untrusted) && !IsWithinAny(root, untrusted) &&
        HasEntryOnWindows(JoinPath(trail.end, "usr/bin"), "msys-2.0.dll")) {
      return std::move(trail.end);
    }
  }
  return "";
}

std::vector<Wish> WindowsSystemWishes(const Host& host) {
  constexpr char kWhy[] = "the default for the system's files";
  std::vector<Wish> wishes = {
      {.trail = TrailOnWindows(WindowsFolder(host)), .why = kWhy}};
  for (const char* name :
       {"PROGRAMFILES", "PROGRAMFILES(X86)", "PROGRAMW6432"}) {
    wishes.push_back(
        {.trail = TrailOnWindows(FixedFolder(host, host.Variable(name))),
         .why = kWhy});
  }
  return wishes;
}

Toolchains FindWindowsToolchains(const Host& host, const std::string& home,
                                 const std::string& git_root,
                                 const std::vector<std::string>& untrusted) {
  Toolchains found;
  const auto add = [&](const std::string& folder) {
    Trail trail = TrailOnWindows(folder);
    // Never the home itself, whatever the PATH or a variable says.
    if (!trail.info || IsWithin(home, trail.end) ||
        IsWithinAny(trail.end, untrusted)) {
      return false;
    }
    found.wishes.push_back(
        {.trail = std::move(trail), .why = "files { toolchains: true }"});
    return true;
  };
  for (const std::string& folder : WindowsPathFolders(host)) add(folder);
  add(git_root);
  for (const std::string name : {"JAVA_HOME", "GOROOT", "RUSTUP_HOME"}) {
    std::string folder = FixedFolder(host, host.Variable(name));
    // Commands get another home, where rustup would find nothing.
    if (folder.empty() && name == "RUSTUP_HOME") {
      folder = JoinPath(home, ".rustup");
    }
    if (add(folder)) found.variables[name] = ToWindowsPath(folder);
  }
  return found;
}

}  // namespace bailiff
