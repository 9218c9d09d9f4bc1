#include "policy/programs/search_path.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "base/path.h"
#include "policy/programs/trust.h"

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

}  // namespace

SearchPath SearchPath::Create(const Policy& policy, const Host& host,
                              const FileAccess& files) {
  SearchPath path;
  const auto& set = policy.settings().env().set();
  if (const auto chosen = set.find("PATH"); chosen != set.end()) {
    AddChosen(chosen->second, files, path);
  } else {
    AddTrusted(host.Variable("PATH"), files, path);
  }
  if (path.folders.empty()) AddChosen(kSystemPath, files, path);
  const std::vector<std::string>& extra = files.extra_path();
  path.folders.insert(path.folders.begin(), extra.begin(), extra.end());
  path.stable.insert(path.stable.begin(), extra.size(), false);
  return path;
}

}  // namespace bailiff
