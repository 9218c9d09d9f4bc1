#ifndef BAILIFF_SERVICES_FILES_SEARCH_SEARCH_JOB_H_
#define BAILIFF_SERVICES_FILES_SEARCH_SEARCH_JOB_H_

#include <functional>
#include <stop_token>

#include "absl/status/status.h"
#include "base/host.h"
#include "services/files/search/search_log.h"
#include "services/files/tree/tree.h"

namespace bailiff::file_ops {

// Does the search that `log` describes from `progress` on, with a thread for
// each core, and appends the results in the order of the walk. It calls
// `appended` after each. If `stop` comes without a request to cancel, the log
// is left for another runner to go on with.
absl::Status RunSearch(const Tree& tree, const Host& host, SearchLog& log,
                       const SearchLog::Progress& progress,
                       const std::stop_token& stop,
                       std::function<void()> appended);

}  // namespace bailiff::file_ops

#endif  // BAILIFF_SERVICES_FILES_SEARCH_SEARCH_JOB_H_
