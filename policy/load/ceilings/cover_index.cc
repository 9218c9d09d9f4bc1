#include "policy/load/ceilings/cover_index.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/path.h"
#include "policy/load/ceilings/grant_cover.h"

namespace bailiff::loading {

void CoverIndex::Add(const std::string& wide) {
  entries_[KeyOf(wide)].push_back(wide);
}

bool CoverIndex::Covers(absl::string_view narrow) const {
  for (const std::string& key : KeysAbove(narrow)) {
    const auto found = entries_.find(key);
    if (found == entries_.end()) continue;
    for (const std::string& wide : found->second) {
      if (covers_(wide, narrow)) return true;
    }
  }
  return false;
}

std::string CoverIndex::KeyOf(absl::string_view entry) const {
  if (covers_ == PathCovers) return CleanPath(absl::StripSuffix(entry, "/**"));
  if (covers_ == HostCovers) {
    return absl::AsciiStrToLower(
        absl::StrReplaceAll(absl::StripSuffix(entry, "."), {{".:", ":"}}));
  }
  return absl::StrContains(entry, '*') ? "*" : std::string(entry);
}

std::vector<std::string> CoverIndex::KeysAbove(absl::string_view entry) const {
  const std::string key = KeyOf(entry);
  std::vector<std::string> keys = {key, "*"};
  if (covers_ == PathCovers) {
    keys.insert(keys.end(), {".", "/"});
    for (size_t at = 0; (at = key.find('/', at + 1)) != key.npos;) {
      keys.push_back(key.substr(0, at));
    }
  } else if (covers_ == HostCovers) {
    for (const std::string& form : {key, key.substr(0, key.rfind(':'))}) {
      keys.push_back(form);
      for (size_t at = 0;
           (at = form.find_first_of(".:", at + 1)) != key.npos;) {
        keys.push_back(absl::StrCat("*", form.substr(at)));
      }
    }
  }
  return keys;
}

}  // namespace bailiff::loading
