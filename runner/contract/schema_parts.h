#ifndef BAILIFF_RUNNER_CONTRACT_SCHEMA_PARTS_H_
#define BAILIFF_RUNNER_CONTRACT_SCHEMA_PARTS_H_

// Valijson trusts both the schema and the document. It follows a cycle of
// references for ever, matches patterns by backtracking on the stack, and takes
// quadratic time over "uniqueItems". So a schema is first cut into numbered
// parts that refer only to each other, and the keywords that valijson cannot be
// given are taken out of them.

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "re2/re2.h"
#include "runner/contract/document.h"

namespace bailiff::contract {

// A schema, or one of its subschemas.
struct SchemaPart {
  // For valijson. Part N is {"$ref": "#/definitions/N"} in here.
  Json keywords = Json::object();

  // What "$ref" leads to.
  std::optional<size_t> reference;
  // The schema `false`.
  bool refuses_all = false;
  std::unique_ptr<RE2> pattern;
  uint64_t min_length = 0;
  uint64_t max_length = UINT64_MAX;
  std::optional<double> multiple_of;
  bool unique_items = false;
  std::vector<std::pair<std::unique_ptr<RE2>, size_t>> pattern_properties;
  // Only beside `pattern_properties`.
  std::optional<size_t> additional_properties;

  // The parts that apply to the same value as this one.
  std::vector<size_t> in_place;
  // About how much work it is to apply it once.
  size_t cost = 1;
};

// The first is the whole schema's.
absl::StatusOr<std::deque<SchemaPart>> CutIntoParts(const Json& schema);

Json ReferenceToPart(size_t part);

}  // namespace bailiff::contract

#endif  // BAILIFF_RUNNER_CONTRACT_SCHEMA_PARTS_H_
