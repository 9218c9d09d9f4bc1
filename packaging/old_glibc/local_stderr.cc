// Debian's static libraries are compiled for a program, which has its own copy
// of the variable `stderr`. The C library is linked with --wrap=stderr, and
// gets its copy here, before any other constructor runs.

#include <cstdio>

extern "C" {
extern FILE* __real_stderr;
FILE* __wrap_stderr = nullptr;
}

[[gnu::constructor(101)]] static void CopyStderr() {
  __wrap_stderr = __real_stderr;
}
