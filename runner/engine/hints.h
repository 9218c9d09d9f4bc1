#ifndef BAILIFF_RUNNER_ENGINE_HINTS_H_
#define BAILIFF_RUNNER_ENGINE_HINTS_H_

// Puts a mend to the errors that a command prints when it meets a wall.

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "bailiff/v1/result.pb.h"
#include "policy/files/file_access.h"
#include "runner/workspace/mask_index.h"

namespace bailiff {

class Hints {
 public:
  // Keeps the end of each stream.
  void Observe(v1::Stream stream, absl::string_view bytes);

  void Observe(std::vector<internal::MissedPath> missed) {
    missed_.insert(missed_.end(), missed.begin(), missed.end());
  }

  // What the command may have said of its troubles.
  std::string Complaints(const v1::RunResult& result) const;

  // Adds notes, and the violations for paths outside the grants. The output
  // only chooses among them: none of it is repeated but paths that exist.
  void AddTo(const FileAccess& files, const MaskSet& masks,
             v1::RunResult& result) const;

 private:
  std::array<std::string, 2> tails_;
  std::vector<internal::MissedPath> missed_;
};

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_ENGINE_HINTS_H_
