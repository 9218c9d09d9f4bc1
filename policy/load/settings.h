#ifndef BAILIFF_POLICY_LOAD_SETTINGS_H_
#define BAILIFF_POLICY_LOAD_SETTINGS_H_

// A policy's values as text that loads again.

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "google/protobuf/message.h"
#include "policy/load/text/document.h"

namespace bailiff::loading {

// One single value, or one entry of a list.
struct Setting {
  // Such as `files { read: "~/data" }`.
  std::string Line() const;
  // Without a variable's value, which may be a secret.
  std::string LineForLogs() const;

  // Such as "files.read".
  std::string path;
  // Such as `"~/data"`, `3000` or `{ inside: 80 }`.
  std::string value;
  Place place;
};

std::vector<Setting> ValuesOf(const google::protobuf::Message& message,
                              const google::protobuf::FieldDescriptor& field,
                              const std::string& path);

// All but the rules, in the order of the schema.
std::vector<Setting> ListSettings(const v1::Policy& policy);

// A rule's `network` and `files`, as the settings of a policy.
v1::Policy GrantsOf(const v1::Rule& rule);

// A string in quotes. Whatever `text` holds, it is one token, on one line, and
// safe for a terminal.
std::string Literal(absl::string_view text);

// One value of a field. `index` counts only for a list.
std::string ValueText(const google::protobuf::Message& message,
                      const google::protobuf::FieldDescriptor& field,
                      int index = 0);

// Sets `default_verdict`, the sandbox's levels, and every field of `limits` and
// `jobs`, where they are unset.
void FillDefaults(v1::Policy& settings);

}  // namespace bailiff::loading

#endif  // BAILIFF_POLICY_LOAD_SETTINGS_H_
