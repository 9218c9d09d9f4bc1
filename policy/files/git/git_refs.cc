#include "policy/files/git/git_refs.h"

#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/file.h"
#include "base/path.h"
#include "policy/files/git/git_config.h"
#include "policy/files/trail.h"

namespace bailiff {
namespace {

constexpr size_t kLargestPackedRefs = size_t{16} << 20;
constexpr size_t kMostLooseRefs = 20'000;

// The hash that a line starts with, as leniently as git reads it, or "".
std::string LeadingHash(absl::string_view line) {
  const absl::string_view digits =
      line.substr(0, line.find_first_not_of("0123456789abcdefABCDEF"));
  return digits.size() == 40 || digits.size() == 64
             ? absl::AsciiStrToLower(digits)
             : "";
}

}  // namespace

bool IsBranchName(absl::string_view name) {
  return (absl::StartsWithIgnoreCase(name, "refs/heads/") ||
          absl::StartsWithIgnoreCase(name, "refs/remotes/")) &&
         !absl::EndsWith(name, ".lock");
}

GitRefs ParseGitRefs(absl::string_view name, absl::string_view content) {
  GitRefs refs;
  if (IsBranchName(name)) {
    if (std::string hash = LeadingHash(content); !hash.empty()) {
      refs.emplace(name, std::move(hash));
    }
    return refs;
  }
  for (const absl::string_view line : absl::StrSplit(content, '\n')) {
    std::string hash = LeadingHash(line);
    const absl::string_view ref = absl::ClippedSubstr(line, hash.size() + 1);
    if (!hash.empty() && IsBranchName(ref)) refs.emplace(ref, std::move(hash));
  }
  return refs;
}

GitRefs ReadGitRefs(const std::string& common_folder) {
  const auto read = [&](const std::string& name) {
    return ParseGitRefs(name, ReadUnlinkedFile(JoinPath(common_folder, name),
                                               kLargestPackedRefs)
                                  .value_or(""));
  };
  GitRefs refs = read("packed-refs");
  std::vector<std::string> pending = {"refs/remotes", "refs/heads"};
  for (size_t seen = 0; !pending.empty() && seen < kMostLooseRefs;) {
    const std::string folder = std::move(pending.back());
    pending.pop_back();
    for (const DirectoryEntry& entry :
         ListDirectory(JoinPath(common_folder, folder))
             .value_or(std::vector<DirectoryEntry>())) {
      const std::string name = JoinPath(folder, entry.name);
      ++seen;
      if (entry.type == FileType::kDirectory) {
        pending.push_back(name);
      } else if (IsBranchName(name)) {
        refs.erase(name);
        refs.merge(read(name));
      }
    }
  }
  return refs;
}

GitRefs OwnBranches(const GitRefs& refs, absl::string_view config) {
  std::map<std::string, std::pair<std::string, std::string>> upstreams;
  for (const GitSetting& setting : ParseGitConfig(config).settings) {
    if (setting.section != "branch" || !setting.subsection) continue;
    auto& [remote, branch] = upstreams[*setting.subsection];
    if (setting.name == "remote") remote = setting.value.value_or("");
    if (setting.name == "merge") branch = setting.value.value_or("");
  }
  GitRefs own;
  for (const auto& ref : refs) {
    if (ref.first.starts_with("refs/heads/")) own.insert(ref);
  }
  for (const auto& [name, upstream] : upstreams) {
    const auto tracked = refs.find(
        absl::StrCat("refs/remotes/", upstream.first, "/",
                     absl::StripPrefix(upstream.second, "refs/heads/")));
    if (tracked != refs.end()) own.insert(*tracked);
  }
  return own;
}

}  // namespace bailiff
