#ifndef BAILIFF_SERVICES_RUNNER_NOTES_H_
#define BAILIFF_SERVICES_RUNNER_NOTES_H_

// A run's result in words, for a person or a model.

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "bailiff/v1/result.pb.h"

namespace bailiff {

// What was blocked, held or skipped, and why the command ended unless it
// simply exited. Each is safe for a terminal, and may have several lines. An
// uneventful run has none.
std::vector<std::string> RenderNotes(const v1::RunResult& result);

// Those of them that are about held changes.
using HeldReports = google::protobuf::RepeatedPtrField<v1::Quarantined>;
std::vector<std::string> RenderHeld(const HeldReports& held);

std::string OutcomeInWords(const v1::RunResult& result);

// Cut after about `longest` bytes, with "..." to show it.
std::string Shortened(std::string text, size_t longest);

// "TIMED_OUT" as "timed out".
std::string InWords(absl::string_view enum_name);

}  // namespace bailiff

#endif  // BAILIFF_SERVICES_RUNNER_NOTES_H_
