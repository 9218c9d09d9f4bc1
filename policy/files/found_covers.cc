#include "policy/files/found_covers.h"

#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "policy/files/name_rules.h"

namespace bailiff {

const FoundCovers::Entry* FoundCovers::CoverOver(absl::string_view path) const {
  const Entry* found = nullptr;
  for (; path.size() > 1; path = DirName(path)) {
    const auto entry = covers.find(path);
    if (entry != covers.end() && (found == nullptr || entry->second.hide)) {
      found = &*entry;
    }
  }
  return found;
}

std::string FoundCovers::WhyCovered(absl::string_view path,
                                    bool symlink) const {
  if (const Entry* over = CoverOver(path)) {
    return absl::StrCat(over->second.hide ? "hidden by " : "protected by ",
                        over->second.why);
  }
  for (const auto& [lead, cover] : absent) {
    if (IsWithin(path, lead) || (symlink && IsWithin(lead, path))) {
      return absl::StrCat("protected by ", cover.why);
    }
  }
  return "";
}

const FoundCovers::Entry* FoundCovers::ReferenceBeneath(
    const std::string& folder, bool of_git_folders) const {
  for (const Covers* all : {&covers, &absent}) {
    for (auto one = all->lower_bound(folder + "/");
         one != all->end() && IsWithin(one->first, folder); ++one) {
      if (one->second.by_reference() &&
          (of_git_folders || one->second.why != kGitFolderReason)) {
        return &*one;
      }
    }
  }
  return nullptr;
}

}  // namespace bailiff
