#ifndef BAILIFF_POLICY_FILES_PATH_PATTERN_H_
#define BAILIFF_POLICY_FILES_PATH_PATTERN_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "policy/glob/glob.h"

namespace bailiff {

// A path or glob from a policy, made absolute. "**" stands for any number of
// folders other than ".git".
class PathPattern {
 public:
  // One pattern for each choice of "{a,b}". `text` is absolute, under "~", or
  // relative to `folder`. "x/**" is the same as "x", which covers all beneath.
  static absl::StatusOr<std::vector<PathPattern>> Parse(
      absl::string_view text, absl::string_view folder, absl::string_view home);

  // Exactly this clean, absolute path.
  explicit PathPattern(std::string path) : base_(std::move(path)) {}

  // What comes before the first wildcard.
  const std::string& base() const { return base_; }
  bool literal() const { return globs_.empty(); }
  PathPattern WithBase(std::string base) const;

  // Whether the last part says what the name starts with, as ".env*" does.
  bool SpellsName() const;

  // Whether "**" comes straight after the base.
  bool MatchesAtAnyDepth() const { return !literal() && globs_[0] == "**"; }

  // A quick test that every path that matches passes.
  bool MayMatchName(absl::string_view name, LetterCase letters) const;
  // Text that is in the last name of every path that matches. It may be empty.
  std::string NameFragment() const;
  bool Matches(absl::string_view path, LetterCase letters) const;
  // Whether something beneath `folder` could match.
  bool LeadsInto(absl::string_view folder, LetterCase letters) const;

  // The paths that match now, without looking beneath a match or through a
  // symlink past the base. A literal path is given whether or not it exists.
  absl::StatusOr<std::vector<std::string>> Expand() const;

 private:
  // Bit i is set if the first i globs can match the names so far.
  using Progress = uint64_t;

  static absl::StatusOr<PathPattern> ParseChoice(absl::string_view text,
                                                 absl::string_view folder,
                                                 absl::string_view home);
  Progress SkipEmptyFolders(Progress progress) const;
  Progress Step(Progress progress, absl::string_view name,
                LetterCase letters) const;
  Progress Walk(absl::string_view path, LetterCase letters) const;
  Progress Complete() const { return Progress{1} << globs_.size(); }

  std::string base_;
  std::vector<std::string> globs_;
};

// The pattern that matches this path and no other.
std::string AsLiteralPattern(absl::string_view path);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_FILES_PATH_PATTERN_H_
