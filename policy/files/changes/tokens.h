#ifndef BAILIFF_POLICY_FILES_CHANGES_TOKENS_H_
#define BAILIFF_POLICY_FILES_CHANGES_TOKENS_H_

// Git's config and a project's .npmrc have to be read, and can hold tokens.
// Commands are shown them without, and the tokens are put back in what commands
// write. A token that a command wrote itself is shown.

#include <string>

#include "absl/strings/string_view.h"
#include "policy/files/changes/ledger.h"

namespace bailiff {

// Whether the file is one of those, wherever it lies. `text` decides only for a
// file named "config".
bool IsSettingsFile(absl::string_view name, absl::string_view text);
// Whether it could be, for all that its name says.
bool MayBeSettingsFile(absl::string_view name);

bool HoldsToken(absl::string_view text);

std::string HideTokens(absl::string_view text, const Ledger& ledger);

// What to store when a command has changed the shown form of `real` into
// `written`. A token whose line is gone is kept all the same if `keep_all` is
// set.
std::string RestoreTokens(absl::string_view written, absl::string_view real,
                          bool keep_all, Ledger& ledger);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_FILES_CHANGES_TOKENS_H_
