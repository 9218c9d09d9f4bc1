#ifndef BAILIFF_RUNNER_WORKSPACE_SEARCH_FOLDER_FACTS_H_
#define BAILIFF_RUNNER_WORKSPACE_SEARCH_FOLDER_FACTS_H_

#include <string>

namespace bailiff::workspace {

bool CanSearch(const std::string& folder);
// Whether a command could get in, if need be by changing the permissions.
bool CouldEnter(const std::string& folder);
// Whether files there can change without this kernel's knowing.
bool IsOnSharedFileSystem(const std::string& folder);

}  // namespace bailiff::workspace

#endif  // BAILIFF_RUNNER_WORKSPACE_SEARCH_FOLDER_FACTS_H_
