#ifndef BAILIFF_AUTHORING_VERIFY_PROBE_PROGRAMS_WINDOWS_H_
#define BAILIFF_AUTHORING_VERIFY_PROBE_PROGRAMS_WINDOWS_H_

// The ways in which programs start children and talk to them.

#include <windows.h>

#include <string>

#include "authoring/verify/probe/attempt.h"

namespace bailiff::probe {

// From a call that sets the last error.
Obstacle Succeeded(bool succeeded);

// Null if it did not start. A null `program` is this one.
HANDLE StartProcess(const char* program, std::string arguments, DWORD flags);

Obstacle RunChild(DWORD flags);
Obstacle NestJob(Words);
Obstacle UseNamedPipe(bool with_descriptor);

// The program is made suspended, looked at and ended.
Obstacle StartUnrestricted(Words words);
Obstacle StartOutsideJob(Words words);

}  // namespace bailiff::probe

#endif  // BAILIFF_AUTHORING_VERIFY_PROBE_PROGRAMS_WINDOWS_H_
