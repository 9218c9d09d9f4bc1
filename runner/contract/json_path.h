#ifndef BAILIFF_RUNNER_CONTRACT_JSON_PATH_H_
#define BAILIFF_RUNNER_CONTRACT_JSON_PATH_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "runner/contract/document.h"

namespace bailiff::contract {

// The part of JSONPath that has names, indexes and wildcards.
class JsonPath {
 public:
  // Gets null where the path leads nowhere. Returns what is wrong, or null.
  using Visitor = absl::FunctionRef<const char*(const Json*)>;

  static absl::StatusOr<JsonPath> Parse(absl::string_view text);

  // Visits each value that the path leads to, until one is at fault.
  std::optional<Fault> Visit(const Json& document, Visitor visit) const {
    return VisitFrom(0, &document, visit);
  }

 private:
  std::optional<Fault> VisitFrom(size_t step, const Json* value,
                                 Visitor visit) const;

  // A name or an index, or nothing for a wildcard.
  std::vector<std::optional<std::string>> steps_;
};

}  // namespace bailiff::contract

#endif  // BAILIFF_RUNNER_CONTRACT_JSON_PATH_H_
