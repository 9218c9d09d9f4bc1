#ifndef BAILIFF_RUNNER_WORKSPACE_SEARCH_STRAY_LINKS_H_
#define BAILIFF_RUNNER_WORKSPACE_SEARCH_STRAY_LINKS_H_

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "base/file.h"
#include "runner/workspace/search/search_tree.h"

namespace bailiff::workspace {

// Finds the hard links to covered files that lie where the search does not go.
// That takes a whole walk, so it is done only when a file's count of links says
// that some are missing.
class StrayLinks {
 public:
  // Paths whose folders must be searched.
  const std::vector<std::string>& Find(
      const SearchTree& tree, const std::vector<std::string>& projects);

 private:
  // How many names each file has, and how many of them are known.
  using Counts = std::map<FileId, std::pair<uint64_t, uint64_t>>;

  void Walk(const std::vector<std::string>& projects);

  Counts counts_;
  std::vector<std::string> paths_;
};

}  // namespace bailiff::workspace

#endif  // BAILIFF_RUNNER_WORKSPACE_SEARCH_STRAY_LINKS_H_
