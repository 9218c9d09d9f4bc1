#ifndef BAILIFF_CLI_DISPATCH_H_
#define BAILIFF_CLI_DISPATCH_H_

#include <string>
#include <vector>

namespace bailiff::cli {

// Runs the subcommand that `words` name, and returns the exit status. `words`
// is the command line without the program's own name.
int Dispatch(std::vector<std::string> words);

}  // namespace bailiff::cli

#endif  // BAILIFF_CLI_DISPATCH_H_
