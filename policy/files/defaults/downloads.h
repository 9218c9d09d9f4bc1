#ifndef BAILIFF_POLICY_FILES_DEFAULTS_DOWNLOADS_H_
#define BAILIFF_POLICY_FILES_DEFAULTS_DOWNLOADS_H_

#include <string>
#include <utility>
#include <vector>

#include "base/host.h"
#include "policy/files/path_grant.h"
#include "policy/files/wish.h"

namespace bailiff {

// What the user's package tools have already fetched, for commands that cannot
// fetch their own. None of it holds the tools' credentials.
struct Downloads {
  // For tools that do not mind a folder that they cannot write.
  std::vector<Wish> read_only;
  // By their names in the home: read-only too, but `caches` where installs add
  // to them.
  std::vector<std::pair<std::string, Wish>> until_install;
  // For the rest. What commands change there goes to the private home.
  std::vector<PathGrant> caches;
  Variables variables;
};

// `home` is a real path. Nothing in or through `untrusted` counts.
Downloads FindDownloads(const Host& host, const std::string& home,
                        const std::vector<std::string>& untrusted);

// From the home: pre-commit's list of its downloads, which it writes in place.
inline constexpr char kPreCommitList[] = ".cache/pre-commit/db.db";

}  // namespace bailiff

#endif  // BAILIFF_POLICY_FILES_DEFAULTS_DOWNLOADS_H_
