#ifndef BAILIFF_POLICY_FILES_DEFAULTS_TOOLCHAINS_H_
#define BAILIFF_POLICY_FILES_DEFAULTS_TOOLCHAINS_H_

#include <string>
#include <vector>

#include "base/host.h"
#include "policy/files/wish.h"

namespace bailiff {

struct PythonEnvironment {
  std::string folder;
  Trail interpreter;
};

// Those at the workspace's top, under their usual names.
std::vector<PythonEnvironment> FindPythonEnvironments(
    const std::string& workspace);

// What makes the programs on the host's PATH work.
struct Toolchains {
  std::vector<Wish> wishes;
  Variables variables;
  // Files within the wishes that may hold credentials. Real paths.
  std::vector<std::string> credentials;
};

inline constexpr char kToolchainsReason[] = "files { toolchains: true }";

// `home` is a real path. Nothing in `untrusted` counts as a toolchain.
// `pythons` are where the workspace's Python environments lead.
Toolchains FindToolchains(const Host& host, const std::string& home,
                          const std::vector<std::string>& untrusted,
                          const std::vector<PythonEnvironment>& pythons);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_FILES_DEFAULTS_TOOLCHAINS_H_
