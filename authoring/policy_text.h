#ifndef BAILIFF_AUTHORING_POLICY_TEXT_H_
#define BAILIFF_AUTHORING_POLICY_TEXT_H_

// Writes policies for people to read. Names and arguments come from workspaces
// that nobody has vetted, so all of a generated policy passes through here.

#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "bailiff/v1/policy.pb.h"

namespace bailiff::authoring {

// On one line if it fits in 80 columns. Ends with a line feed.
std::string RuleText(const v1::Rule& rule);

// A line for each setting, and then the rules.
std::string SettingsText(const v1::Policy& settings);

// Lines that start with "#", whatever `text` holds.
std::string Comment(absl::string_view text);

// Why a policy could not hold these settings, if it could not.
absl::Status CheckLoads(const v1::Policy& settings);
absl::Status CheckLoads(const v1::Rule& rule);

// The part of an `argv_match` that matches exactly this argument.
std::string WordPattern(absl::string_view word);

// As a shell would need it typed.
std::string CommandLine(std::span<const std::string> words);

template <typename List, typename Value>
void AddOnce(List& list, const Value& value) {
  for (const auto& held : list) {
    if (held == value) return;
  }
  *list.Add() = value;
}

// A generated policy, and what its reader should be told.
struct Draft {
  std::string text;
  std::vector<std::string> notes;
};

}  // namespace bailiff::authoring

#endif  // BAILIFF_AUTHORING_POLICY_TEXT_H_
