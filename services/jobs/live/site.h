#ifndef BAILIFF_SERVICES_JOBS_LIVE_SITE_H_
#define BAILIFF_SERVICES_JOBS_LIVE_SITE_H_

#include <string>

#include "absl/strings/str_cat.h"
#include "base/sha256.h"
#include "policy/scope/scope.h"

namespace bailiff::jobs {

// As much of a `Scope` as it takes to find a supervisor, or to have one made.
struct Site {
  static Site Of(const Scope& scope, std::string owner_key) {
    return {scope.policy,
            scope.host,
            std::move(owner_key),
            scope.files.workspace(),
            scope.files.workspace_id(),
            scope.files.state_folder()};
  }

  // What one owner has in one workspace is stored under this name.
  std::string group() const {
    return Sha256(absl::StrCat(owner_key.size(), ":", owner_key, workspace));
  }

  Policy policy;
  Host host;
  std::string owner_key;
  std::string workspace;
  FileId workspace_id;
  std::string state_folder;
};

}  // namespace bailiff::jobs

#endif  // BAILIFF_SERVICES_JOBS_LIVE_SITE_H_
