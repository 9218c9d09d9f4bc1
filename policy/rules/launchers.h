#ifndef BAILIFF_POLICY_RULES_LAUNCHERS_H_
#define BAILIFF_POLICY_RULES_LAUNCHERS_H_

// Commands that are another spelling of a program, as `python -m twine` is.
// Most run it in their own process, where no exec shows it.

#include <optional>

#include "policy/rules/invocation.h"

namespace bailiff::matching {

// How many launchers in a row are followed.
inline constexpr int kLaunchersFollowed = 4;

// Whether some arguments would make it one.
bool MayLaunch(const Invocation& invocation);

// The command that it plainly stands for. That views the same text.
std::optional<Invocation> LaunchedBy(const Invocation& invocation);

}  // namespace bailiff::matching

#endif  // BAILIFF_POLICY_RULES_LAUNCHERS_H_
