#ifndef BAILIFF_SERVICES_RUNNER_CHANGE_NOTES_H_
#define BAILIFF_SERVICES_RUNNER_CHANGE_NOTES_H_

// Changes to files in words, for a person or a model. Names and content are a
// command's, so all of it is escaped but for tabs.

#include <string>
#include <vector>

#include "bailiff/v1/history.pb.h"
#include "bailiff/v1/stage.pb.h"

namespace bailiff {

// A line for a command's change to one file, and then its diff, if it has one.
std::string RenderChange(const v1::StagedChange& change);
// A line for each.
std::string RenderSums(
    const google::protobuf::RepeatedPtrField<v1::ChangeSum>& sums);

// What cannot be taken back. An uneventful run has none.
std::vector<std::string> RenderNotKept(const v1::UndoReport& report);

// Its first line, and then what it does not cover.
std::string RenderCheckpoint(const v1::Checkpoint& checkpoint);
std::string RenderHistory(const v1::ListHistoryResponse& history);
// Each may have several lines.
std::vector<std::string> RenderTurn(const v1::UndoResponse& response);

}  // namespace bailiff

#endif  // BAILIFF_SERVICES_RUNNER_CHANGE_NOTES_H_
