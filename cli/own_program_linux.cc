#include "base/file.h"
#include "cli/own_program.h"

namespace bailiff::cli {

std::string OwnProgram() { return ReadLink("/proc/self/exe").value_or(""); }

}  // namespace bailiff::cli
