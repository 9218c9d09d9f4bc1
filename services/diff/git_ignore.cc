#include "services/diff/git_ignore.h"

#include "absl/hash/hash.h"
#include "base/path.h"
#include "policy/files/changes/content.h"

namespace bailiff::diff {

const IgnoreList& GitIgnore::PatternsIn(absl::string_view folder) {
  if (const auto known = patterns_.find(folder); known != patterns_.end()) {
    return known->second;
  }
  IgnoreList& all = patterns_[std::string(folder)];
  const auto add = [&](const std::string& file) {
    const std::optional<Content> content =
        ReadContent(file).value_or(std::nullopt);
    if (content && content->regular()) all.Add(content->bytes);
  };
  if (folder == repository_.work_tree()) {
    add(JoinPath(repository_.common_folder(), "info/exclude"));
  }
  add(JoinPath(folder, ".gitignore"));
  // Each is tried on every change.
  if (constexpr size_t kMostPatterns = 1000; all.size() > kMostPatterns)
    all = {};
  return all;
}

// The last pattern of the nearest file decides.
bool GitIgnore::Ignores(absl::string_view path, bool folder) {
  for (absl::string_view at = DirName(path);; at = DirName(at)) {
    const std::optional<bool> said =
        PatternsIn(at).Ignores(RelativeTo(path, at), folder);
    if (said) return *said;
    if (at.size() <= repository_.work_tree().size()) return false;
  }
}

bool GitIgnore::IsTracked(absl::string_view path) {
  if (!tracked_) {
    auto& all = tracked_.emplace();
    repository_
        .VisitIndex([&](const GitIndexEntry& entry) {
          all.insert(absl::Hash<absl::string_view>()(entry.path));
        })
        .IgnoreError();
  }
  return tracked_->contains(absl::Hash<absl::string_view>()(
      RelativeTo(path, repository_.work_tree())));
}

absl::string_view GitIgnore::TopOfIgnored(absl::string_view path, bool folder) {
  if (path.size() <= repository_.work_tree().size()) return "";
  for (size_t end = path.find('/', repository_.work_tree().size() + 1);
       end != path.npos; end = path.find('/', end + 1)) {
    const absl::string_view above = path.substr(0, end);
    auto known = folders_.find(above);
    if (known == folders_.end()) {
      known = folders_.emplace(above, Ignores(above, true)).first;
    }
    if (known->second) return IsTracked(path) ? "" : above;
  }
  return Ignores(path, folder) && !IsTracked(path) ? path : "";
}

}  // namespace bailiff::diff
