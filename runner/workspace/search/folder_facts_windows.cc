#include "base/path.h"
#include "base/win32.h"
#include "runner/workspace/search/folder_facts.h"

namespace bailiff::workspace {

bool CanSearch(const std::string& folder) {
  return win32::Open(folder, FILE_LIST_DIRECTORY).ok();
}

// Users may pass through a folder whatever its access list says.
bool CouldEnter(const std::string&) { return true; }

bool IsOnSharedFileSystem(const std::string& folder) {
  return IsWithin(folder, "/UNC");
}

}  // namespace bailiff::workspace
