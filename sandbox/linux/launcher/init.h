#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_INIT_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_INIT_H_

#include <string>

#include "sandbox/linux/launcher/setup.h"
#include "sandbox/linux/wire/channel.h"

namespace bailiff {

// The whole life of a sandbox's first process. Init exists because something
// trusted has to stay inside: to reap and kill the command's processes, to look
// at their execs, to be their broker of files, and to make sockets for the
// host. With a pid namespace, the kernel kills everything else when init ends.
[[noreturn]] void RunInit(Heritage& heritage, const wire::Prepare& request,
                          const std::string& name, const Channel& control,
                          const Channel& sockets);

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_INIT_H_
