#ifndef BAILIFF_RUNNER_REGISTRIES_DOWNLOADS_H_
#define BAILIFF_RUNNER_REGISTRIES_DOWNLOADS_H_

// Many registries keep their files on another host, which no setting names.
// Only the registry's own word opens one: a redirect, a link in a Python index,
// or the `dl` of cargo's config.json. What a package's publisher writes does
// not.

#include <vector>

#include "runner/registries/access.h"

namespace bailiff::registries {

// For GET and HEAD.
v1::RequestRule ReadingRule(const Address& address);

void FollowToDownloads(const std::vector<KnownRegistry>& registries,
                       ports::LearntAccess& access);

}  // namespace bailiff::registries

#endif  // BAILIFF_RUNNER_REGISTRIES_DOWNLOADS_H_
