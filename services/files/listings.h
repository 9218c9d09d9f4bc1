#ifndef BAILIFF_SERVICES_FILES_LISTINGS_H_
#define BAILIFF_SERVICES_FILES_LISTINGS_H_

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bailiff/v1/files.pb.h"
#include "services/files/call.h"

namespace bailiff::file_ops {

v1::StatResponse StatTargets(const Call& call);

// Lists folders, and keeps the latest listings that have more than one page.
// Safe to share between threads.
class Listings {
 public:
  // The call's target is the folder, unless the request has a page token.
  absl::StatusOr<v1::ListResponse> List(const Call& call,
                                        const v1::ListRequest& request);

 private:
  struct Snapshot {
    absl::Status Take(const Call& call, const v1::ListRequest& request);
    v1::ListResponse Page(size_t first, uint32_t page_size) const;

    std::string id;
    // The entries, serialised one after another, and where each starts.
    std::string bytes;
    std::vector<uint32_t> starts;
  };

  void Keep(std::shared_ptr<const Snapshot> snapshot);
  std::shared_ptr<const Snapshot> Recall(absl::string_view id);

  std::mutex mutex_;
  // The one last used comes first.
  std::list<std::shared_ptr<const Snapshot>> kept_;
};

}  // namespace bailiff::file_ops

#endif  // BAILIFF_SERVICES_FILES_LISTINGS_H_
