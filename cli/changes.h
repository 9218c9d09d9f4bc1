#ifndef BAILIFF_CLI_CHANGES_H_
#define BAILIFF_CLI_CHANGES_H_

#include <string>

#include "bailiff/v1/stage.pb.h"

namespace bailiff::cli {

// A line for a command's change to one file, and then its diff, if it has one.
// Names and content are the command's, so all of it is escaped but for tabs.
std::string RenderChange(const v1::StagedChange& change);

}  // namespace bailiff::cli

#endif  // BAILIFF_CLI_CHANGES_H_
