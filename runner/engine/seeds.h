#ifndef BAILIFF_RUNNER_ENGINE_SEEDS_H_
#define BAILIFF_RUNNER_ENGINE_SEEDS_H_

#include <map>
#include <string>

#include "policy/files/file_access.h"
#include "runner/ports/trust.h"
#include "runner/workspace/mask_index.h"
#include "sandbox/spec.pb.h"

namespace bailiff {

// Adds the files that Bailiff itself gives a sandbox, and seals their places.
void AddSeeds(const FileAccess& files, const MaskSet& masks,
              internal::SandboxSpec& spec);

// Each follows what a seed of that name has already. In a home that lasts, most
// stay for later commands, which need them to find what was installed.
void AddToolSettings(const std::map<std::string, std::string>& files,
                     internal::SandboxSpec& spec);

// The same for the certificates that commands are to trust.
void AddTrustSeeds(const ports::Trust& trust, internal::SandboxSpec& spec);

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_ENGINE_SEEDS_H_
