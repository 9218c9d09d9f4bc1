#include <link.h>

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "base/file.h"
#include "base/path.h"
#include "runner/signing/signer.h"

namespace bailiff::signing {
namespace {

std::vector<std::string> LoadedLibraries() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* list) {
        static_cast<std::vector<std::string>*>(list)->push_back(
            CleanPath(library->dlpi_name));
        return 0;
      },
      &paths);
  return paths;
}

}  // namespace

// The client was linked as this process was, so it needs no more than what this
// process has loaded from protobuf's folder.
void GrantClientLibraries(internal::SandboxSpec& spec) {
  const std::vector<std::string> loaded = LoadedLibraries();
  const auto protobuf = std::ranges::find_if(loaded, [](const auto& path) {
    return IsAbsolute(path) &&
           absl::StartsWith(BaseName(path), "libprotobuf.so");
  });
  if (protobuf == loaded.end()) return;
  for (const std::string& path : loaded) {
    if (DirName(path) != DirName(*protobuf)) continue;
    const absl::StatusOr<std::string> real = RealPath(path);
    const auto shows_it = [&](const internal::Grant& grant) {
      return IsWithin(path, grant.path()) &&
             (grant.source() == grant.path() ||
              grant.kind() == internal::Grant::SYMLINK);
    };
    if (!real.ok() || std::ranges::any_of(spec.grants(), shows_it)) continue;
    internal::Grant& grant = *spec.add_grants();
    grant.set_path(path);
    grant.set_source(*real);
  }
}

}  // namespace bailiff::signing
