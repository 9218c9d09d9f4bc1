#ifndef BAILIFF_CLI_SERVER_FLAGS_H_
#define BAILIFF_CLI_SERVER_FLAGS_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "cli/flags.h"
#include "cli/runner_flags.h"
#include "serve/options.h"

namespace bailiff::cli {

// The flags that `serve` and `mcp` share.
class ServerFlags {
 public:
  explicit ServerFlags(Flags& flags);

  // Gives the policy, and fills in what these flags decide.
  absl::StatusOr<Policy> Load(serve::ServiceOptions& options) const;

 private:
  RunnerFlags where_;
  std::optional<std::string> owner_;
  std::optional<std::string> device_id_;
};

Flags::Reader ReadCountInto(std::optional<uint64_t>& target, uint64_t least,
                            uint64_t most);

}  // namespace bailiff::cli

#endif  // BAILIFF_CLI_SERVER_FLAGS_H_
