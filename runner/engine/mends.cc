#include "runner/engine/mends.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/utf8.h"
#include "policy/load/loader.h"
#include "policy/load/merged.pb.h"
#include "policy/load/settings.h"
#include "policy/load/text/parser.h"

namespace bailiff {
namespace {

constexpr absl::string_view kOffer = "To allow it, add: ";
constexpr absl::string_view kReplaces = "  # in place of the value at ";

// Where the policy's own files give a value to the same single field.
std::string OriginOfRival(const Policy& policy, const loading::Setting& added) {
  const auto* block = added.place.message->GetDescriptor();
  if (block->FindFieldByNumber(added.place.field)->is_repeated()) return "";
  const std::string line = added.Line();
  const std::string field = line.substr(0, line.find(": ") + 2);
  internal::MergedPolicy merged;
  merged.ParseFromString(policy.Serialize());
  std::string origin;
  for (const internal::Written& one : merged.written()) {
    if (absl::StartsWith(one.setting(), field)) origin = one.origin();
  }
  return loading::NamesProfile(origin) ? "" : origin;
}

// Empty if a ceiling withholds it.
std::optional<std::string> FittedLine(const Policy& policy,
                                      absl::string_view line) {
  loading::Document document("");
  // Rules are added freely, and their ceilings have been heard already.
  if (absl::StartsWith(line, "rule ") ||
      !loading::ParseDocument(line, document).ok()) {
    return std::string(line);
  }
  if (!policy.ceilings().empty()) {
    constexpr absl::string_view kName = "(the mend)";
    const absl::StatusOr<Policy> mended =
        policy.Narrow(document.settings(), std::string(kName));
    if (mended.ok() &&
        std::ranges::any_of(mended->Overruled(), [&](const std::string& cut) {
          return absl::StartsWith(cut, kName);
        })) {
      return std::nullopt;
    }
  }
  for (const auto& setting : loading::ListSettings(document.settings())) {
    if (const std::string at = OriginOfRival(policy, setting); !at.empty()) {
      return absl::StrCat(line, kReplaces, ToValidUtf8(at));
    }
  }
  return std::string(line);
}

// Of two numbers for one field, the greater serves both steps.
void AddLine(std::string line, std::vector<std::string>& lines) {
  const std::string field = line.substr(0, line.find(": ") + 2);
  const auto rival = std::ranges::find_if(lines, [&](const std::string& other) {
    return absl::StrContains(other, kReplaces) &&
           absl::StartsWith(other, field);
  });
  if (rival == lines.end()) {
    lines.push_back(std::move(line));
  } else if (std::pair(line.size(), line) > std::pair(rival->size(), *rival)) {
    *rival = std::move(line);
  }
}

}  // namespace

void FitMends(const Policy& policy, v1::Refusal& refusal) {
  std::vector<std::string> lines;
  for (const absl::string_view line :
       absl::StrSplit(refusal.suggestion(), '\n', absl::SkipEmpty())) {
    std::optional<std::string> fitted = FittedLine(policy, line);
    if (!fitted) {
      absl::StrAppend(refusal.mutable_message(), " (a ceiling withholds ", line,
                      ")");
      return refusal.clear_suggestion();
    }
    AddLine(*std::move(fitted), lines);
  }
  refusal.set_suggestion(absl::StrJoin(lines, "\n"));
}

void FitMends(const Policy& policy, v1::RunResult& result) {
  for (v1::Violation& violation : *result.mutable_violations()) {
    if (violation.routine()) continue;
    FitMends(policy, *violation.mutable_refusal());
  }
  for (std::string& note : *result.mutable_notes()) {
    const size_t offer = absl::string_view(note).find(kOffer);
    if (offer == absl::string_view::npos) continue;
    const std::string line = note.substr(offer + kOffer.size());
    const std::optional<std::string> fitted = FittedLine(policy, line);
    note.resize(offer);
    absl::StrAppend(&note, fitted ? kOffer : "A ceiling withholds ",
                    fitted.value_or(line));
  }
}

}  // namespace bailiff
