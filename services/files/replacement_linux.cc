#include <fcntl.h>

#include <cerrno>
#include <csignal>

#include "services/files/replacement.h"

namespace bailiff::file_ops {

// The kernel gives a write lease only to a file's sole user. An open while the
// lease is held would send this process SIGIO, which ends it. SIGURG is
// ignored.
bool IsOpenElsewhere(const fs::File& file) {
  const int descriptor = file.handle().get();
  if (fcntl(descriptor, F_SETSIG, SIGURG) < 0) return false;
  if (fcntl(descriptor, F_SETLEASE, F_WRLCK) < 0) return errno == EAGAIN;
  fcntl(descriptor, F_SETLEASE, F_UNLCK);
  return false;
}

}  // namespace bailiff::file_ops
