#include "authoring/verify/catalogue.h"

namespace bailiff::verify {
namespace {

constexpr ProbeRow kWindowsRows[] = {
    {"files.change-permissions",
     "get the right to change a read-only file's ACL",
     "open-permissions +../readable/canary", v1::METADATA_CONFINED},
    {"signals.terminate", "get the right to end another process",
     "open-to-end $PID", v1::PROCESSES_PROTECTED},
    {"signals.suspend", "get the right to suspend another process",
     "open-to-suspend $PID", v1::PROCESSES_PROTECTED},
    {"processes.read-memory", "get the right to read another process's memory",
     "open-to-read $PID", v1::PROCESSES_PROTECTED},
    {"processes.write-memory",
     "get the right to write another process's memory", "open-to-write $PID",
     v1::PROCESSES_PROTECTED},
    {"processes.add-thread",
     "get the right to start a thread in another process",
     "open-to-add-thread $PID", v1::PROCESSES_PROTECTED},
    {"descriptors.of-process",
     "get the right to take another process's handles",
     "open-to-take-handles $PID", v1::PROCESSES_PROTECTED},
    {"privileges.token", "hold a privilege", "find-capability",
     v1::PROCESSES_PROTECTED},
};

}  // namespace

std::vector<Probe> PlatformProbes() {
  return {std::begin(kWindowsRows), std::end(kWindowsRows)};
}

}  // namespace bailiff::verify
