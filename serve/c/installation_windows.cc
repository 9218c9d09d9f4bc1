#include "serve/c/installation.h"

namespace bailiff::serve {

// There is no DLL: a host links the library in, and names the program.
std::string InstalledProgram() { return ""; }

}  // namespace bailiff::serve
