#ifndef BAILIFF_CLI_OWN_PROGRAM_H_
#define BAILIFF_CLI_OWN_PROGRAM_H_

#include <string>

namespace bailiff::cli {

// This program's file, which also supervises detached jobs. Empty if unknown.
std::string OwnProgram();

}  // namespace bailiff::cli

#endif  // BAILIFF_CLI_OWN_PROGRAM_H_
