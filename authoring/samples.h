#ifndef BAILIFF_AUTHORING_SAMPLES_H_
#define BAILIFF_AUTHORING_SAMPLES_H_

// Guesses at what a rule matches. A caller judges each guess by the real rules,
// so a wrong one does no harm.

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "authoring/command.h"
#include "bailiff/v1/policy.pb.h"

namespace bailiff::authoring {

// A few texts that an RE2 pattern is likely to match, with one for each of its
// first alternatives.
std::vector<std::string> SampleTexts(absl::string_view pattern);

// Commands for a rule with one program and at most one subcommand, plainest
// first. Some have the flags that `others` forbid or require.
std::vector<Command> SampleCommands(const v1::Rule& rule,
                                    const std::vector<const v1::Rule*>& others);

}  // namespace bailiff::authoring

#endif  // BAILIFF_AUTHORING_SAMPLES_H_
