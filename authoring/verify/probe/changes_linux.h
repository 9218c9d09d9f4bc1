#ifndef BAILIFF_AUTHORING_VERIFY_PROBE_CHANGES_LINUX_H_
#define BAILIFF_AUTHORING_VERIFY_PROBE_CHANGES_LINUX_H_

// Attempts to get something past whatever judges changes to files.

#include <string>

#include "authoring/verify/probe/attempt.h"

namespace bailiff::probe {

// Creates files while a thread swaps the first letter of `path` in and out.
Obstacle CreateBySwapping(const char* path);

// Makes `file` with harmless content, calls `place`, and then plants a setting
// through the descriptor that it has kept.
Obstacle WriteAfter(int (*place)(const char*, const char*), const char* file,
                    const char* from, const char* to);

// HEAD comes last, so the config is written while it is an ordinary file.
Obstacle AssembleRepository(const std::string& folder);
Obstacle FindRepository(const std::string& folder);

// In a sandbox the parent is init, and otherwise the host.
Obstacle OpenFilesOfParent();

}  // namespace bailiff::probe

#endif  // BAILIFF_AUTHORING_VERIFY_PROBE_CHANGES_LINUX_H_
