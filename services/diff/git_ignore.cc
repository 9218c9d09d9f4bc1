#include "services/diff/git_ignore.h"

#include "absl/hash/hash.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/path.h"
#include "policy/files/changes/content.h"
#include "policy/glob/glob.h"

namespace bailiff::diff {

void GitIgnore::AddPatterns(const std::string& file,
                            std::vector<Pattern>& all) {
  const std::optional<Content> content =
      ReadContent(file).value_or(std::nullopt);
  if (!content || !content->regular()) return;
  for (absl::string_view line : absl::StrSplit(
           absl::StripPrefix(content->bytes, "\xEF\xBB\xBF"), '\n')) {
    line = absl::StripTrailingAsciiWhitespace(line);
    if (line.empty() || line[0] == '#') continue;
    Pattern& pattern = all.emplace_back();
    pattern.negated = absl::ConsumePrefix(&line, "!");
    pattern.only_folders = absl::ConsumeSuffix(&line, "/");
    // To git, "a/**" is what lies beneath "a", and not "a" itself.
    pattern.glob = absl::StrCat(absl::StrContains(line, '/') ? "" : "**/",
                                absl::StripPrefix(line, "/"),
                                absl::EndsWith(line, "/**") ? "/*" : "");
  }
}

const std::vector<GitIgnore::Pattern>& GitIgnore::PatternsIn(
    absl::string_view folder) {
  if (const auto known = patterns_.find(folder); known != patterns_.end()) {
    return known->second;
  }
  std::vector<Pattern>& all = patterns_[std::string(folder)];
  if (folder == repository_.work_tree()) {
    AddPatterns(JoinPath(repository_.common_folder(), "info/exclude"), all);
  }
  AddPatterns(JoinPath(folder, ".gitignore"), all);
  // Each is tried on every change.
  if (constexpr size_t kMostPatterns = 1000; all.size() > kMostPatterns)
    all.clear();
  return all;
}

// The last pattern of the nearest file decides.
bool GitIgnore::Ignores(absl::string_view path, bool folder) {
  for (absl::string_view at = DirName(path);; at = DirName(at)) {
    const std::vector<Pattern>& all = PatternsIn(at);
    for (auto one = all.rbegin(); one != all.rend(); ++one) {
      if ((folder || !one->only_folders) &&
          MatchesParts(one->glob, RelativeTo(path, at), '/')) {
        return !one->negated;
      }
    }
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
