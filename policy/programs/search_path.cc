#include "policy/programs/search_path.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "base/path.h"
#include "policy/files/defaults/windows_system.h"
#include "policy/programs/trust.h"
#include "policy/windows/names.h"
#include "policy/windows/paths.h"

namespace bailiff {
namespace {

constexpr absl::string_view kSystemPath = "/usr/local/bin:/usr/bin:/bin";

// The folder's identity, if commands can see it and only the host can change
// it.
std::optional<FileId> TrustedFolder(const FileAccess& files,
                                    const std::string& folder) {
  // The folder as spelled counts too: a link in a writable place can be moved.
  const auto found = files.Locate(folder);
  if (!found.ok() || found->info.type != FileType::kDirectory ||
      !IsHostsOwn(files, found->real_path) || !IsHostsOwn(files, folder)) {
    return std::nullopt;
  }
  return found->info.id;
}

void AddTrusted(absl::string_view list, const FileAccess& files,
                SearchPath& path) {
  std::vector<FileId> seen;
  for (const absl::string_view entry : absl::StrSplit(list, ':')) {
    if (!IsAbsolute(entry)) continue;
    std::string folder = CleanPath(entry);
    const std::optional<FileId> id = TrustedFolder(files, folder);
    // Searching /bin after /usr/bin costs every miss an exec, and finds
    // nothing.
    if (!id || std::ranges::count(seen, *id) > 0) continue;
    seen.push_back(*id);
    path.folders.push_back(std::move(folder));
    path.stable.push_back(true);
  }
}

// What is found in a writable one of these is still not trusted for its name.
void AddChosen(absl::string_view list, const FileAccess& files,
               SearchPath& path) {
  for (absl::string_view entry : absl::StrSplit(list, ':', absl::SkipEmpty())) {
    const bool in_home = absl::ConsumePrefix(&entry, "~/");
    path.folders.push_back(
        CleanPath(JoinPath(in_home ? files.home() : files.workspace(), entry)));
    path.stable.push_back(
        TrustedFolder(files, path.folders.back()).has_value());
  }
}

SearchPath PosixSearchPath(const Policy& policy, const Host& host,
                           const FileAccess& files) {
  SearchPath path;
  const auto& set = policy.settings().env().set();
  if (const auto chosen = set.find("PATH"); chosen != set.end()) {
    AddChosen(chosen->second, files, path);
  } else {
    AddTrusted(host.Variable("PATH"), files, path);
  }
  if (path.folders.empty()) AddChosen(kSystemPath, files, path);
  return path;
}

std::optional<std::string> SetInAnyCase(const Policy& policy,
                                        absl::string_view name) {
  for (const auto& [key, value] : policy.settings().env().set()) {
    if (absl::EqualsIgnoreCase(key, name)) return value;
  }
  return std::nullopt;
}

// Adds a folder that only the host can change, or one that the policy `chose`.
void AddOnWindows(const std::string& folder, bool chose,
                  const FileAccess& files, SearchPath& path) {
  const absl::StatusOr<FileAccess::Located> found = files.Reach(folder);
  const bool stable = found.ok() && found->info.type == FileType::kDirectory &&
                      !found->planted && IsHostsOwn(files, found->real_path);
  const std::string& entry = stable ? found->real_path : folder;
  // Not every program reads the quotes that a ";" would need.
  if ((!stable && !chose) || absl::StrContains(entry, ';') ||
      std::ranges::count(path.folders, entry) > 0) {
    return;
  }
  path.folders.push_back(entry);
  path.stable.push_back(stable);
}

SearchPath WindowsSearchPath(const Policy& policy, const Host& host,
                             const FileAccess& files) {
  SearchPath path{
      .extensions = windows::ProgramExtensions(
          SetInAnyCase(policy, "PATHEXT").value_or(host.Variable("PATHEXT")))};
  const std::string system = JoinPath(WindowsFolder(host), "System32");
  if (const std::optional<std::string> chosen = SetInAnyCase(policy, "PATH")) {
    for (const std::string& entry : windows::SplitPathList(*chosen)) {
      const bool in_home =
          absl::StartsWith(entry, "~/") || absl::StartsWith(entry, "~\\");
      const absl::StatusOr<std::string> folder =
          in_home ? windows::ResolvePath(files.home(), entry.substr(2))
                  : windows::ResolvePath(files.workspace(), entry);
      if (folder.ok()) AddOnWindows(*folder, /*chose=*/true, files, path);
    }
  } else {
    std::vector<std::string> folders = WindowsPathFolders(host);
    // Rules for find, sort, timeout and bash are not about the programs that
    // Windows has by those names.
    if (!files.git_root().empty()) {
      const auto of_windows =
          std::ranges::find_if(folders, [&](const std::string& folder) {
            return absl::StartsWithIgnoreCase(folder, DirName(system));
          });
      folders.insert(of_windows, JoinPath(files.git_root(), "usr/bin"));
    }
    for (const std::string& folder : folders) {
      AddOnWindows(folder, /*chose=*/false, files, path);
    }
  }
  if (path.folders.empty()) AddOnWindows(system, /*chose=*/true, files, path);
  return path;
}

}  // namespace

SearchPath SearchPath::Create(const Policy& policy, const Host& host,
                              const FileAccess& files) {
  SearchPath path = files.platform().has_program_extensions
                        ? WindowsSearchPath(policy, host, files)
                        : PosixSearchPath(policy, host, files);
  const std::vector<std::string>& extra = files.extra_path();
  path.folders.insert(path.folders.begin(), extra.begin(), extra.end());
  path.stable.insert(path.stable.begin(), extra.size(), false);
  return path;
}

}  // namespace bailiff
