#include <sys/resource.h>

#include "base/file.h"
#include "cli/own_program.h"

namespace bailiff::cli {

std::string OwnProgram() { return ReadLink("/proc/self/exe").value_or(""); }

void RaiseOpenFileLimit() {
  rlimit limit = {};
  if (getrlimit(RLIMIT_NOFILE, &limit) < 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace bailiff::cli
