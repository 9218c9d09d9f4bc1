#ifndef BAILIFF_POLICY_WINDOWS_NAMES_H_
#define BAILIFF_POLICY_WINDOWS_NAMES_H_

// What the name of a file, a program or a variable means to Windows. Letter
// case is folded for ASCII alone.

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace bailiff::windows {

// ".com", ".exe", ".bat" or ".cmd", if the name ends so in any case. Else "".
absl::string_view ProgramExtension(absl::string_view name);

// Whether cmd.exe is what runs a file of this name.
bool IsBatchName(absl::string_view name);

// The name by which rules know a program: "git" for "Git.EXE".
std::string ProgramName(absl::string_view name);

// Whether a policy's `program`, which is no glob, means the one called `name`.
bool IsSameProgram(absl::string_view program, absl::string_view name);

// Those of a PATHEXT that Windows starts without a file association, in its
// order. All four if it lists none.
std::vector<std::string> ProgramExtensions(absl::string_view pathext);

// Whether it has the form of another file's 8.3 alias, as "PROGRA~1" has.
bool LooksLikeShortName(absl::string_view name);

// Whether Bailiff lets a variable have this name. cmd_text.h relies on there
// being none with a caret, a quote or a space.
bool IsVariableName(absl::string_view name);

}  // namespace bailiff::windows

#endif  // BAILIFF_POLICY_WINDOWS_NAMES_H_
