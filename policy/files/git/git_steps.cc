#include "policy/files/git/git_steps.h"

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"

namespace bailiff {
namespace {

bool StartsAProgram(absl::string_view path, absl::string_view line) {
  // Git runs "git-merge-" and a strategy's name, which a slash makes a path.
  if (!absl::EndsWithIgnoreCase(path, "todo")) {
    return absl::StrContains(line, '/');
  }
  line = absl::StripLeadingAsciiWhitespace(line);
  const absl::string_view word = line.substr(0, line.find_first_of(" \t"));
  return word == "exec" || word == "x";
}

}  // namespace

std::string WithoutNewCommands(absl::string_view path, absl::string_view before,
                               absl::string_view after) {
  const absl::flat_hash_set<absl::string_view> known =
      absl::StrSplit(before, '\n');
  std::string kept;
  while (!after.empty()) {
    const absl::string_view line = after.substr(0, after.find('\n'));
    const absl::string_view whole = after.substr(0, line.size() + 1);
    if (!StartsAProgram(path, line) || known.contains(line)) {
      kept.append(whole.data(), whole.size());
    }
    after.remove_prefix(whole.size());
  }
  return kept;
}

}  // namespace bailiff
