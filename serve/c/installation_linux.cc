#include <dlfcn.h>

#include "base/file.h"
#include "serve/c/installation.h"

namespace bailiff::serve {

std::string InstalledProgram() {
  static const char kInThisLibrary = 0;
  Dl_info library{};
  if (dladdr(&kInThisLibrary, &library) == 0) return "";
  const std::string path = RealPath(library.dli_fname).value_or("");
  const size_t place = path.rfind("/lib/libbailiff.so");
  if (place == path.npos) return "";
  return RealPath(path.substr(0, place) + "/bin/bailiff").value_or("");
}

}  // namespace bailiff::serve
