#ifndef BAILIFF_SERVICES_JOBS_KEPT_OUTPUTS_H_
#define BAILIFF_SERVICES_JOBS_KEPT_OUTPUTS_H_

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "bailiff/plan.h"
#include "base/fs/new_file.h"
#include "services/jobs/stored_output.h"

namespace bailiff::jobs {

// All that one run printed. A long stream goes to a file with no name, in the
// state folder, so nothing is left of it however the host ends.
class RunOutput {
 public:
  explicit RunOutput(std::string folder) : path_(std::move(folder)) {}

  // After a failure, nothing more is kept, and the run goes on.
  void Add(v1::Stream stream, absl::string_view bytes);

 private:
  friend class KeptOutputs;

  struct Part {
    std::string memory;
    std::optional<fs::NewFile> file;
    uint64_t size = 0;
  };

  static size_t IndexOf(v1::Stream stream) {
    return stream == kTurnLog ? 2 : stream == v1::STDERR ? 1 : 0;
  }
  absl::Status Append(Part& part, absl::string_view bytes);
  absl::StatusOr<std::string> Read(v1::Stream stream, uint64_t offset,
                                   size_t size) const;
  uint64_t size() const;

  const std::string path_;
  std::optional<fs::Directory> folder_;
  std::array<Part, 3> parts_;
  OutputOrder order_;
  absl::Status failure_;
};

// The output of a runner's latest runs. Safe to share between threads.
class KeptOutputs {
 public:
  // `scope` must outlive this.
  explicit KeptOutputs(const Scope& scope) : scope_(scope) {}

  std::shared_ptr<RunOutput> Begin() const;
  // Gives the result an id for it, or a note on why it has none.
  void Keep(std::shared_ptr<const RunOutput> output, v1::RunResult& result);
  std::optional<StoredOutput> Find(const std::string& id);

 private:
  const Scope& scope_;
  std::mutex mutex_;
  // Oldest first.
  std::deque<std::pair<std::string, std::shared_ptr<const RunOutput>>> kept_;
  uint64_t bytes_ = 0;
};

}  // namespace bailiff::jobs

#endif  // BAILIFF_SERVICES_JOBS_KEPT_OUTPUTS_H_
