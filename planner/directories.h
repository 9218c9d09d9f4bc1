#ifndef BAILIFF_PLANNER_DIRECTORIES_H_
#define BAILIFF_PLANNER_DIRECTORIES_H_

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace bailiff::planner {

// The folders that a process may be in at some point of a plan: a few known
// ones, or any at all. Cheap to copy.
class Directories {
 public:
  struct Entry {
    // Absolute. As in $PWD, it may pass through symlinks.
    std::string path;
    // Where `cd -` leads. Empty if that is not known.
    std::string previous;

    bool operator==(const Entry&) const = default;
  };

  // Any folder.
  Directories() = default;
  explicit Directories(std::string path);
  // Any folder, if there are too many to follow.
  explicit Directories(std::vector<Entry> entries);

  bool known() const { return entries_ != nullptr; }
  std::span<const Entry> entries() const;
  // The distinct paths.
  std::vector<std::string> Paths() const;

  // The same folders, on a way that is not taken, as after `exit`. Commands
  // there are still judged, but it adds nothing where ways join.
  Directories Untaken() const;
  // The same folders, whatever came before them.
  Directories WithoutPrevious() const;
  // Where a process may be when it comes from here or from `other`.
  Directories Join(const Directories& other) const;
  bool Covers(const Directories& other) const;

 private:
  std::shared_ptr<const std::vector<Entry>> entries_;
  bool taken_ = true;
};

// Joins `more` to `all`, which is empty before the first.
void Accumulate(std::optional<Directories>& all,
                const std::optional<Directories>& more);

}  // namespace bailiff::planner

#endif  // BAILIFF_PLANNER_DIRECTORIES_H_
