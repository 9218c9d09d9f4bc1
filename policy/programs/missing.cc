#include "policy/programs/missing.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/path.h"
#include "policy/files/name_rules.h"
#include "policy/files/trail.h"

namespace bailiff {
namespace {

bool IsUnreadableProgram(const Trail& trail, const FileAccess& files) {
  // With a link of its own, a command could ask what the host has.
  const auto planted = [&](const Trail::Link& link) {
    return IsWithin(link.path, files.workspace()) ||
           files.InWritableArea(link.path);
  };
  return trail.info && trail.info->IsProgram() &&
         std::ranges::none_of(trail.links, planted) &&
         files.Classify(trail.end).hidden.empty() &&
         absl::IsNotFound(files.Locate(trail.end).status());
}

}  // namespace

std::string WhyMissing(absl::string_view word, absl::string_view directory,
                       const Host& host, const FileAccess& files) {
  if (files.platform().has_program_extensions) return "";
  if (absl::StrContains(word, '/')) {
    const auto found = files.Locate(JoinPath(directory, word));
    if (!found.ok()) return "";
    return found->info.type == FileType::kDirectory
               ? "It is a folder"
               : "The file is there, but is not executable";
  }
  const std::string list = host.Variable("PATH");
  for (const absl::string_view entry : absl::StrSplit(list, ':')) {
    if (!IsAbsolute(entry)) continue;
    const Trail trail = FollowTrail(JoinPath(entry, word));
    if (!IsUnreadableProgram(trail, files)) continue;
    return absl::StrCat("The host has ", trail.end,
                        ", in a folder that files { read: ... } has to grant");
  }
  return "";
}

}  // namespace bailiff
