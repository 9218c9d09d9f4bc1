#ifndef BAILIFF_RUNNER_CONTRACT_SCHEMA_H_
#define BAILIFF_RUNNER_CONTRACT_SCHEMA_H_

#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "runner/contract/document.h"

namespace bailiff::contract {

// A JSON Schema of draft 7. For one thread at a time.
class Schema {
 public:
  static absl::StatusOr<std::unique_ptr<Schema>> Compile(
      absl::string_view text);
  virtual ~Schema() = default;

  // The first fault. Its work is bounded, and passing the bound is a fault.
  virtual std::optional<Fault> Check(const Json& document) = 0;
};

}  // namespace bailiff::contract

#endif  // BAILIFF_RUNNER_CONTRACT_SCHEMA_H_
