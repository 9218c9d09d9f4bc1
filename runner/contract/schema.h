#ifndef BAILIFF_RUNNER_CONTRACT_SCHEMA_H_
#define BAILIFF_RUNNER_CONTRACT_SCHEMA_H_

#include <deque>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "runner/contract/document.h"
#include "runner/contract/keywords.h"

namespace bailiff::contract {

// A JSON Schema of draft 7. Neither it nor the document is trusted: patterns
// are RE2's, nothing is fetched, and the work of a check is bounded.
class Schema {
 public:
  static absl::StatusOr<std::unique_ptr<Schema>> Compile(
      absl::string_view text);

  // The first fault. Passing the bound on work is one.
  std::optional<Fault> Check(const Json& document) const {
    return FirstFault(parts_.front(), document);
  }

 private:
  Json source_;
  // The first is the whole schema. They point into `source_`, and at each
  // other.
  std::deque<SchemaPart> parts_;
};

}  // namespace bailiff::contract

#endif  // BAILIFF_RUNNER_CONTRACT_SCHEMA_H_
