#ifndef BAILIFF_POLICY_PROGRAMS_PIN_SET_H_
#define BAILIFF_POLICY_PROGRAMS_PIN_SET_H_

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "bailiff/v1/plan.pb.h"
#include "bailiff/v1/policy.pb.h"
#include "base/handle.h"
#include "policy/programs/program_file.h"

namespace bailiff {

// The policy's SHA-256 pins. Once filled, safe to share between threads.
class PinSet {
 public:
  // `real_path` is the file that the pin's program stands for now, if any. The
  // pin holds for that file under its other names too. If `folded`, names
  // are compared without their extension and letter case.
  void Add(const v1::Pin& pin, std::string real_path, bool folded);

  bool empty() const { return pins_.empty(); }

  // Why the file breaks a pin, if it does. Without a valid `content`, the file
  // is opened by its host path. One that cannot be read breaks its pins.
  std::optional<v1::Refusal> Check(const ProgramFile& file,
                                   const Handle& content) const;

 private:
  struct Entry {
    std::string program;
    std::string real_path;
    bool folded = false;
    std::vector<std::string> digests;

    bool Covers(const ProgramFile& file) const;
  };

  absl::StatusOr<std::string> Digest(const ProgramFile& file,
                                     const Handle& content) const;

  std::vector<Entry> pins_;
  mutable std::mutex mutex_;
  // For each of the host's own files, its change time and its digest then.
  mutable std::map<FileId, std::pair<int64_t, std::string>> known_;
};

}  // namespace bailiff

#endif  // BAILIFF_POLICY_PROGRAMS_PIN_SET_H_
