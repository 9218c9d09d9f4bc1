#include "policy/programs/search_path.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "base/path.h"
#include "policy/programs/trust.h"

namespace bailiff {
namespace {

constexpr absl::string_view kSystemPath = "/usr/local/bin:/usr/bin:/bin";

std::vector<std::string> TrustedFolders(absl::string_view path,
                                        const FileAccess& files,
                                        const FileAccess& widest) {
  std::vector<std::string> folders;
  std::vector<FileId> seen;
  for (const absl::string_view entry : absl::StrSplit(path, ':')) {
    if (!IsAbsolute(entry)) continue;
    std::string folder = CleanPath(entry);
    const auto found = files.Locate(folder);
    // The entry as spelled counts too: a link in a writable place can be moved.
    if (!found.ok() || found->info.type != FileType::kDirectory ||
        !IsHostsOwn(widest, found->real_path) || !IsHostsOwn(widest, folder)) {
      continue;
    }
    // Searching /bin after /usr/bin costs every miss an exec, and finds
    // nothing.
    if (std::ranges::count(seen, found->info.id) > 0) continue;
    seen.push_back(found->info.id);
    folders.push_back(std::move(folder));
  }
  return folders;
}

}  // namespace

SearchPath SearchPath::Create(const Policy& policy, const Host& host,
                              const FileAccess& files,
                              const FileAccess& widest) {
  SearchPath path;
  const auto& set = policy.settings().env().set();
  if (const auto chosen = set.find("PATH"); chosen != set.end()) {
    // The policy's own choice stands. What is found in a writable folder is
    // still not trusted for its name.
    for (absl::string_view entry :
         absl::StrSplit(chosen->second, ':', absl::SkipEmpty())) {
      const bool in_home = absl::ConsumePrefix(&entry, "~/");
      path.folders.push_back(
          CleanPath(JoinPath(in_home ? host.home : files.workspace(), entry)));
    }
  } else {
    path.folders = TrustedFolders(host.Variable("PATH"), files, widest);
    path.stable = path.folders.size();
  }
  if (path.folders.empty()) path.folders = absl::StrSplit(kSystemPath, ':');
  for (; path.stable < path.folders.size(); ++path.stable) {
    if (TrustedFolders(path.folders[path.stable], files, widest).empty()) break;
  }
  return path;
}

}  // namespace bailiff
