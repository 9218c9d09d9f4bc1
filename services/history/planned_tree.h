#ifndef BAILIFF_SERVICES_HISTORY_PLANNED_TREE_H_
#define BAILIFF_SERVICES_HISTORY_PLANNED_TREE_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "runner/checkpoints/record.pb.h"

namespace bailiff::checkpoint {

// The host's files as they would be after some steps. It changes none of them.
class PlannedTree {
 public:
  struct Seen {
    State state;
    // Where it really is, and where its content would come from. Both are empty
    // for a folder that is yet to be made.
    std::string real;
    std::string content;
  };
  // What is known at and beneath a path, by the rest of each path.
  struct Node {
    // Empty where there is nothing, or a new folder.
    std::string real;
    std::optional<State> new_folder;
  };
  using Branch = std::map<std::string, Node, std::less<>>;

  // What cannot be looked at is `unknown`.
  Seen Look(const std::string& path) const;
  std::vector<std::string> NamesIn(const std::string& folder) const;

  Branch Take(const std::string& path);
  void Put(const std::string& path, const Branch& branch);
  // From now on the file at `path` looks so, under all its names.
  void Alter(const std::string& path, const State& like,
             const std::string& content = "");

 private:
  Node NodeAt(const std::string& path) const;

  Branch nodes_;
  std::map<FileId, Seen> altered_;
};

}  // namespace bailiff::checkpoint

#endif  // BAILIFF_SERVICES_HISTORY_PLANNED_TREE_H_
