#ifndef BAILIFF_POLICY_GLOB_GLOB_H_
#define BAILIFF_POLICY_GLOB_GLOB_H_

// The one matcher of wildcards. Its ways in differ in which signs are special.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace bailiff {

// For variables: only "*" is special, and stands for any text.
bool StarMatches(absl::string_view glob, absl::string_view name);

// For programs, one of which is "[": "*", and "?" for any one byte.
bool GlobMatches(absl::string_view glob, absl::string_view name);
bool IsGlob(absl::string_view text);

enum class LetterCase : uint8_t { kExact, kAny };

// For a file's name: "*", "?", "[a-z]", "[!a-z]" and "\" escapes. A leading dot
// is not special.
bool NameMatches(absl::string_view glob, absl::string_view name,
                 LetterCase letters = LetterCase::kExact);
// The one name that `glob` matches in that way, unless it has a wildcard.
std::optional<std::string> PlainName(absl::string_view glob);

// NameMatches for each part of a path or of a script's name. A part "**" is any
// number of parts.
bool MatchesParts(absl::string_view glob, absl::string_view name,
                  char separator);

// For a path, as git reads a line of an ignore file. It differs from
// MatchesParts in going by bytes, in "[[:alpha:]]" and escapes within a set, in
// that a last "**" needs a part, and in that a faulty glob matches nothing.
bool GitGlobMatches(absl::string_view glob, absl::string_view path,
                    LetterCase letters);

inline constexpr size_t kMostChoices = 256;

// `glob` with each choice of "{a,b}". Nothing if there are too many.
std::optional<std::vector<std::string>> ChoicesOf(absl::string_view glob);
// The same for another tool's glob. Nothing, too, if that tool might read more
// into it: extended globs, ranges, escapes, or over 256 bytes.
std::optional<std::vector<std::string>> ChoicesOfForeign(
    absl::string_view glob);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_GLOB_GLOB_H_
