#ifndef BAILIFF_RUNNER_ENGINE_SEEDS_H_
#define BAILIFF_RUNNER_ENGINE_SEEDS_H_

#include "policy/files/file_access.h"
#include "runner/ports/trust.h"
#include "runner/workspace/mask_index.h"
#include "sandbox/spec.pb.h"

namespace bailiff {

// Adds the files that Bailiff itself gives a sandbox, and seals their places.
void AddSeeds(const FileAccess& files, const MaskSet& masks,
              internal::SandboxSpec& spec);

// The same for the certificates that commands are to trust.
void AddTrustSeeds(const ports::Trust& trust, internal::SandboxSpec& spec);

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_ENGINE_SEEDS_H_
