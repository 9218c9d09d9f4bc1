#ifndef BAILIFF_SERVICES_FILES_CALL_H_
#define BAILIFF_SERVICES_FILES_CALL_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "runner/checkpoints/recorder.h"
#include "services/files/tree/tree.h"

namespace bailiff::file_ops {

// A path of a request, and what is to be done with it.
struct Target {
  enum class Use : uint8_t { kRead, kChange, kRemove };

  std::string text;
  Use use = Use::kRead;
  Follow follow = Follow::kYes;

  // Resolves it, and applies the policy. An error names the path.
  absl::StatusOr<Node> Find(const Tree& tree) const;
};

// One operation that the policy and the host have let through.
struct Call {
  // Fails if a target no longer leads where it did when the host was asked.
  absl::StatusOr<Node> Find(size_t target) const;

  absl::Status CheckNotCancelled() const;
  absl::Status CheckFileSize(uint64_t size) const;

  // Comes before each change, so that what it loses can be kept.
  using Change = checkpoint::Notice::Kind;
  void Announce(Change change, const std::string& path,
                const std::string& from = "") const;

  std::shared_ptr<const Tree> tree;
  std::vector<Target> targets;
  // The real path of each target.
  std::vector<absl::StatusOr<std::string>> admitted;
  // A lone target that is only read. It is the very one that the host was asked
  // about, so it is not looked for again.
  std::optional<Node> held;
  // 0 for no limit.
  uint64_t most_file_bytes = 0;
  std::stop_token stop;
  // Null if nothing is kept.
  checkpoint::Recorder* recorder = nullptr;
};

}  // namespace bailiff::file_ops

#endif  // BAILIFF_SERVICES_FILES_CALL_H_
