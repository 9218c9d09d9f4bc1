#ifndef BAILIFF_CLI_OWN_PROGRAM_H_
#define BAILIFF_CLI_OWN_PROGRAM_H_

#include <string>

namespace bailiff::cli {

// This program's file, which also supervises detached jobs. Empty if unknown.
std::string OwnProgram();

// As far as the hard limit. The usual soft limit of 1024 would bound how many
// runs and relayed connections there can be at once.
void RaiseOpenFileLimit();

}  // namespace bailiff::cli

#endif  // BAILIFF_CLI_OWN_PROGRAM_H_
