#ifndef BAILIFF_CLI_REQUEST_FLAGS_H_
#define BAILIFF_CLI_REQUEST_FLAGS_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bailiff/v1/request.pb.h"
#include "cli/flags.h"
#include "cli/runner_flags.h"

namespace bailiff::cli {

// The command, its environment and its limits. Declare these flags last, since
// they have sections of their own in the help.
class RequestFlags {
 public:
  explicit RequestFlags(Flags& flags);
  RequestFlags(const RequestFlags&) = delete;
  RequestFlags& operator=(const RequestFlags&) = delete;

  bool has_command() const { return text_.has_value() || !argv_.empty(); }

  // Only a terminal can do without a command.
  absl::StatusOr<v1::RunRequest> Build(const RunnerFlags& where,
                                       bool terminal = false) const;

 private:
  absl::Status SetVariable(const std::string& setting);

  const Flags& flags_;
  v1::RunRequest request_;
  std::vector<std::string> argv_;
  bool merge_stderr_ = false;
  std::optional<std::string> text_;
  std::optional<std::string> folder_;
};

}  // namespace bailiff::cli

#endif  // BAILIFF_CLI_REQUEST_FLAGS_H_
