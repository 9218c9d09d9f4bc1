#ifndef BAILIFF_SERVICES_JOBS_OUTPUT_SEARCH_H_
#define BAILIFF_SERVICES_JOBS_OUTPUT_SEARCH_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <stop_token>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "bailiff/v1/job.pb.h"
#include "re2/re2.h"
#include "services/jobs/stored_output.h"

namespace bailiff::jobs {

// An error that names the request's field, unless the pattern is sound.
absl::Status CheckPattern(absl::string_view field, const RE2& pattern);

// Finds the lines of a request's `pattern`, as output comes.
class OutputSearch {
 public:
  // It gives about `most_bytes` of lines.
  OutputSearch(const v1::ReadOutputRequest& request, size_t most_bytes);

  absl::Status status() const;

  // Adds the lines from the response's `next_offset` on, and moves that. An
  // unfinished line that does not match is left for the next time.
  absl::Status Continue(const StoredOutput& output, const std::stop_token& stop,
                        v1::ReadOutputResponse& response);

 private:
  // False if the line is left.
  bool Take(absl::string_view bytes, bool finished,
            v1::ReadOutputResponse& response);
  void Give(v1::OutputLine line, v1::ReadOutputResponse& response);

  const v1::Stream stream_;
  const RE2 pattern_;
  const size_t context_;
  const size_t most_bytes_;
  size_t given_bytes_ = 0;
  std::deque<v1::OutputLine> before_;
  size_t after_ = 0;
};

}  // namespace bailiff::jobs

#endif  // BAILIFF_SERVICES_JOBS_OUTPUT_SEARCH_H_
