#ifndef BAILIFF_CLI_JOBS_JOB_FLAGS_H_
#define BAILIFF_CLI_JOBS_JOB_FLAGS_H_

#include <memory>
#include <string>

#include "bailiff/jobs.h"
#include "cli/flags.h"

namespace bailiff::cli {

// --owner, and that owner's jobs, which need no policy and no workspace.
class OwnerFlag {
 public:
  explicit OwnerFlag(Flags& flags);
  OwnerFlag(const OwnerFlag&) = delete;
  OwnerFlag& operator=(const OwnerFlag&) = delete;

  const std::string& key() const { return key_; }
  Jobs& jobs();

 private:
  std::string key_;
  std::unique_ptr<Jobs> jobs_;
};

// The same, and the id of one job.
class JobFlags : public OwnerFlag {
 public:
  explicit JobFlags(Flags& flags, const char* footer = "");

  const std::string& id() const { return id_; }

  template <typename Request>
  Request NewRequest() const {
    Request request;
    request.set_job_id(id_);
    return request;
  }

 private:
  std::string id_;
};

}  // namespace bailiff::cli

#endif  // BAILIFF_CLI_JOBS_JOB_FLAGS_H_
