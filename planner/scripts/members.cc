#include <algorithm>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "planner/scripts/project_files.h"
#include "policy/glob/glob.h"

namespace bailiff::scripts {
namespace {

constexpr size_t kMaxMemberSteps = 1'000'000;

class MemberSearch {
 public:
  MemberSearch(ProjectFiles& files, const std::string& root)
      : files_(files), root_(root) {}

  absl::Status AddPattern(absl::string_view written) {
    const size_t marks =
        std::min(written.find_first_not_of('!'), written.size());
    const auto patterns = ChoicesOfForeign(
        absl::StrReplaceAll(written.substr(marks), {{"\\", "/"}}));
    if (!patterns) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the pattern ", written.substr(0, 100), " is not supported"));
    }
    for (const std::string& pattern : *patterns) {
      std::string clean = CleanPath(absl::StrCat("./", pattern));
      RETURN_IF_ERROR(Count(1 + excluded_.size()));
      if (marks % 2 == 1) {
        excluded_.push_back(std::move(clean));
        continue;
      }
      // For npm, a later pattern lifts each exclusion that covers it.
      std::erase_if(excluded_, [&](const std::string& exclusion) {
        return MatchesParts(exclusion, clean, '/');
      });
      RETURN_IF_ERROR(Walk(clean));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Packages> Members() {
    Packages members;
    absl::flat_hash_set<absl::string_view> seen;
    for (const std::string& folder : found_) {
      RETURN_IF_ERROR(Count(excluded_.size()));
      const absl::string_view relative = RelativeTo(folder, root_);
      if (!seen.insert(folder).second ||
          std::ranges::any_of(excluded_, [&](const auto& glob) {
            return MatchesParts(glob, relative, '/');
          })) {
        continue;
      }
      if (const Package* member = files_.PackageIn(folder)) {
        members.push_back(member);
      }
    }
    return members;
  }

 private:
  absl::Status Count(size_t steps) {
    if ((steps_ += steps) <= kMaxMemberSteps) return absl::OkStatus();
    return absl::ResourceExhaustedError(
        "the workspace patterns reach too many folders");
  }

  const std::vector<DirectoryEntry>& List(const std::string& folder) {
    const auto [entry, added] = listings_.try_emplace(folder);
    if (added && files_.Is(FileType::kDirectory, folder)) {
      entry->second = ListDirectory(files_.Locate(folder)->host_path)
                          .value_or(std::vector<DirectoryEntry>());
      std::erase_if(entry->second, [](const DirectoryEntry& child) {
        return child.name == "node_modules" ||
               (child.type != FileType::kDirectory &&
                child.type != FileType::kSymlink);
      });
    }
    return entry->second;
  }

  // The folders that one part of a pattern leads to from `folders`.
  absl::StatusOr<std::vector<std::string>> Step(
      std::vector<std::string> folders, absl::string_view part) {
    const bool deep = part == "**";
    std::vector<std::string> next;
    for (size_t i = 0; i < folders.size(); ++i) {
      const std::string folder = folders[i];
      if (part.find_first_of("*?[") == part.npos) {
        RETURN_IF_ERROR(Count(1));
        next.push_back(CleanPath(JoinPath(folder, part)));
        continue;
      }
      if (deep) next.push_back(folder);
      RETURN_IF_ERROR(Count(1 + List(folder).size()));
      for (const DirectoryEntry& child : List(folder)) {
        if ((child.name[0] == '.' && part[0] != '.') ||
            !NameMatches(part, child.name)) {
          continue;
        }
        // "**" reaches a link but does not go on beneath it, so it cannot loop.
        const bool descend = deep && child.type == FileType::kDirectory;
        (descend ? folders : next).push_back(JoinPath(folder, child.name));
      }
    }
    std::ranges::sort(next);
    next.erase(std::unique(next.begin(), next.end()), next.end());
    return next;
  }

  absl::Status Walk(absl::string_view pattern) {
    std::vector<std::string> folders = {root_};
    for (absl::string_view part : absl::StrSplit(pattern, '/')) {
      ASSIGN_OR_RETURN(folders, Step(std::move(folders), part));
    }
    found_.insert(found_.end(), folders.begin(), folders.end());
    return absl::OkStatus();
  }

  ProjectFiles& files_;
  const std::string& root_;
  std::vector<std::string> found_;
  std::vector<std::string> excluded_;
  absl::node_hash_map<std::string, std::vector<DirectoryEntry>> listings_;
  size_t steps_ = 0;
};

}  // namespace

absl::StatusOr<Packages> FindMembers(ProjectFiles& files,
                                     const std::string& root,
                                     std::span<const std::string> patterns) {
  MemberSearch search(files, root);
  for (const std::string& pattern : patterns) {
    RETURN_IF_ERROR(search.AddPattern(pattern));
  }
  return search.Members();
}

}  // namespace bailiff::scripts
