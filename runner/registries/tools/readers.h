#ifndef BAILIFF_RUNNER_REGISTRIES_TOOLS_READERS_H_
#define BAILIFF_RUNNER_REGISTRIES_TOOLS_READERS_H_

// Each is the `read` of a row in table.cc. An error quotes nothing that it has
// read, since that may be a secret.

#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "base/json/value.h"
#include "runner/registries/tool.h"

namespace bailiff::registries {

using Answers = std::span<const std::string>;
using Reader = absl::StatusOr<internal::Findings>(Answers, const UserSettings&);

Reader ReadNpm, ReadYarn, ReadUv, ReadCargo, ReadGo;
// For a question that prints the findings themselves, as a line of JSON.
Reader ReadFindings;

// For a proxy that supplies the real one.
inline constexpr char kStandInToken[] = "bailiff-placeholder";

// An empty object if there is no such answer, or it is no JSON.
json::Value JsonAnswer(Answers answers, size_t index);
// The text of an object's member, or "".
std::string TextOf(const json::Value& object, absl::string_view member);
// The members of one, or none.
std::span<const json::Value> MembersOf(const json::Value& object,
                                       absl::string_view member);

internal::Registry& AddRegistry(
    internal::Findings& findings, absl::string_view url,
    internal::Registry::Kind kind = internal::Registry::PLAIN);

// With each ${NAME}, ${NAME?} and ${NAME:-DEFAULT} replaced.
std::string ExpandVariables(std::string text, const UserSettings& settings);

// The mappings of a YAML file, as objects. A list is left out.
json::Value ReadYamlMappings(absl::string_view text);

}  // namespace bailiff::registries

#endif  // BAILIFF_RUNNER_REGISTRIES_TOOLS_READERS_H_
