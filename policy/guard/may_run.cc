#include "policy/guard/may_run.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "base/path.h"
#include "policy/glob/glob.h"
#include "policy/programs/trust.h"

namespace bailiff {
namespace {

constexpr absl::string_view kAnyProgram = "**";

// An entry that cannot be read covers nothing.
std::vector<PathPattern> ParseEntry(const FileAccess& files,
                                    absl::string_view entry) {
  return PathPattern::Parse(entry, files.workspace(), files.home())
      .value_or(std::vector<PathPattern>());
}

}  // namespace

void MayRun::Add(absl::string_view entry) {
  if (entry == kAnyProgram) {
    any_ = true;
  } else {
    (absl::StrContains(entry, '/') ? waiting_ : names_).push_back(entry);
  }
}

bool MayRun::Covers(const ProgramFile& file) {
  if (any_) return true;
  if (file.real_path.empty()) return false;
  const auto names_file = [&](absl::string_view glob) {
    return NameMatches(glob, BaseName(file.path));
  };
  if (!file.writable && std::ranges::any_of(names_, names_file)) return true;
  for (const absl::string_view entry : std::exchange(waiting_, {})) {
    Compile(entry);
  }
  if (MatchesPath(file.real_path)) return true;
  // The path as given counts too, as node_modules/.bin/x and /usr/bin/cc are
  // links. But "/opt/x/../../bin/y" is not beneath /opt/x.
  if (file.path == file.real_path || absl::StrContains(file.path, "/../")) {
    return false;
  }
  const std::string path = CleanPath(file.path);
  if ((!file.writable || files_.InWritableArea(path)) && MatchesPath(path)) {
    return true;
  }
  const auto folder = files_.Locate(std::string(DirName(path)));
  return !file.writable && folder.ok() &&
         MatchesPath(JoinPath(folder->real_path, BaseName(path)));
}

bool MayRun::ReachesWritable(const FileAccess& files, absl::string_view entry) {
  if (entry == kAnyProgram) return true;
  if (!absl::StrContains(entry, '/')) return false;
  for (const PathPattern& pattern : ParseEntry(files, entry)) {
    const auto lies_beneath = [&](const PathGrant& grant) {
      return grant.kind == PathGrant::Kind::kWrite &&
             IsWithin(grant.path, pattern.base());
    };
    if (pattern.base() == "/" || files.InWritableArea(pattern.base()) ||
        IsWithin(files.workspace(), pattern.base()) ||
        std::ranges::any_of(files.widest_grants(), lies_beneath)) {
      return true;
    }
  }
  return false;
}

void MayRun::Compile(absl::string_view entry) {
  const bool beneath = absl::EndsWith(entry, "/**");
  for (PathPattern& pattern : ParseEntry(files_, entry)) {
    // "/lib/x/*" means /usr/lib/x/* where /lib is a link. A whole path is left
    // alone: /bin/ls must not stand for all of busybox.
    const std::string& base = pattern.base();
    const bool whole = pattern.literal() && !beneath;
    const std::string folder(whole ? DirName(base) : base);
    const auto found = files_.Locate(folder);
    if (found.ok() && found->real_path != folder &&
        IsHostsOwn(files_, folder)) {
      globs_.push_back({pattern.WithBase(JoinPath(found->real_path,
                                                  whole ? BaseName(base) : "")),
                        beneath});
    }
    globs_.push_back({std::move(pattern), beneath});
  }
}

bool MayRun::MatchesPath(absl::string_view path) const {
  return std::ranges::any_of(globs_, [&](const Glob& glob) {
    absl::string_view part = path;
    while (!glob.pattern.Matches(part, LetterCase::kExact)) {
      if (!glob.beneath || part.size() <= glob.pattern.base().size()) {
        return false;
      }
      part = DirName(part);
    }
    return true;
  });
}

}  // namespace bailiff
