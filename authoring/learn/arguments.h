#ifndef BAILIFF_AUTHORING_LEARN_ARGUMENTS_H_
#define BAILIFF_AUTHORING_LEARN_ARGUMENTS_H_

#include <string>

#include "authoring/command.h"
#include "policy/files/file_access.h"

namespace bailiff::learning {

// An `argv_match` for the same command on other files, or on more of them. Its
// flags and subcommands stay as they are. `directory` is where it ran. Empty if
// nothing is known of its arguments.
std::string LearnedPattern(authoring::Command command, const FileAccess& files,
                           const std::string& directory);

}  // namespace bailiff::learning

#endif  // BAILIFF_AUTHORING_LEARN_ARGUMENTS_H_
