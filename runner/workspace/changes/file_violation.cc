#include "runner/workspace/changes/file_violation.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/path.h"
#include "base/utf8.h"
#include "policy/files/path_pattern.h"

namespace bailiff::workspace {

v1::Violation FileViolation(const std::string& path, absl::string_view message,
                            absl::string_view suggestion,
                            absl::string_view caller) {
  v1::Violation violation;
  violation.set_kind(v1::Violation::FILE);
  violation.set_subject(ToValidUtf8(path));
  violation.set_parent(ToValidUtf8(caller));
  violation.set_count(1);
  v1::Refusal& refusal = *violation.mutable_refusal();
  refusal.set_reason(v1::PATH_NOT_ALLOWED);
  refusal.set_message(ToValidUtf8(message));
  refusal.set_suggestion(ToValidUtf8(suggestion));
  return violation;
}

v1::Violation RefusalOfFile(const FileAccess& files, const std::string& path,
                            const PathRole& role, absl::string_view why,
                            bool write, absl::string_view caller) {
  const NameClass& name = role.name;
  const bool liftable = role.hidden()
                            ? name.hidden_by_default || name.hidden_as_unknown
                            : name.protected_by_default;
  const absl::string_view top =
      RelativeTo(absl::StripSuffix(role.top, ".lock"), files.workspace());
  return FileViolation(
      path,
      absl::StrCat(write ? "changing " : "reading ",
                   RelativeTo(path, files.workspace()),
                   " is not allowed: ", why),
      liftable ? SpellSetting(write ? "write" : "read", AsLiteralPattern(top))
               : "",
      caller);
}

std::string StandInMessage(const FileAccess& files, const std::string& path) {
  return absl::StrCat(
      RelativeTo(path, files.workspace()),
      " is hidden by default, so the command read only comments there");
}

void AddViolation(v1::Violation violation, std::vector<v1::Violation>& all) {
  constexpr size_t kMostFileViolations = 100;
  for (v1::Violation& known : all) {
    if (known.refusal().message() != violation.refusal().message()) continue;
    if (known.count() < UINT32_MAX) known.set_count(known.count() + 1);
    return;
  }
  if (all.size() < kMostFileViolations) all.push_back(std::move(violation));
}

}  // namespace bailiff::workspace
