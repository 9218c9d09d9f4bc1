#ifndef BAILIFF_SERVE_C_INSTALLATION_H_
#define BAILIFF_SERVE_C_INSTALLATION_H_

#include <string>

namespace bailiff::serve {

// The `bailiff` program that was installed with this shared library. Empty if
// there is none, as when the library is linked into the host.
std::string InstalledProgram();

}  // namespace bailiff::serve

#endif  // BAILIFF_SERVE_C_INSTALLATION_H_
