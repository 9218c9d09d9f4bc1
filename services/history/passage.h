#ifndef BAILIFF_SERVICES_HISTORY_PASSAGE_H_
#define BAILIFF_SERVICES_HISTORY_PASSAGE_H_

#include <string>

#include "base/path.h"
#include "runner/checkpoints/file_state.h"
#include "runner/checkpoints/store.h"

namespace bailiff::checkpoint {

// One item's way from one side to the other. An undo and a redo differ in
// nothing but its direction.
//
// First every item leaves its place, the deepest first, so that each path is
// still as the one tree has it. Then each takes its new place, the highest
// first.
struct Passage {
  const State& from() const { return redo ? item.before() : item.after(); }
  const State& to() const { return redo ? item.after() : item.before(); }
  // Empty where there is nothing, or the file is set aside.
  const std::string& from_path() const {
    return redo ? item.before_path() : item.after_path();
  }
  const std::string& to_path() const {
    return redo ? item.after_path() : item.before_path();
  }
  const std::string& any_path() const {
    return from_path().empty() ? to_path() : from_path();
  }

  bool is_one_file() const { return Exists(from()) && Exists(to()); }
  // Whether one file goes into the checkpoint, and another comes out of it.
  bool takes() const { return Exists(from()) && !keeps_its_inode(); }
  bool puts() const { return Exists(to()) && !keeps_its_inode(); }
  bool keeps_its_inode() const {
    return is_one_file() && (!item.rewritten() || in_place);
  }
  // Whether that inode is renamed.
  bool carries() const {
    return keeps_its_inode() && (item.moved() || item.set_aside());
  }
  bool leaves() const { return !from_path().empty() && (takes() || carries()); }
  bool arrives() const { return !to_path().empty() && (puts() || carries()); }
  // Whether the mode, owners, attributes and time are this item's to set.
  bool dresses() const {
    if (!is_one_file()) return Exists(to());
    return !item.has_owner() &&
           (item.rewritten() || !HaveSameMetadata(from(), to()));
  }

  std::string Slot(Side side) const {
    return JoinPath(folder, SlotName(item, side));
  }
  std::string from_slot() const {
    return Slot(redo ? Side::kBefore : Side::kAfter);
  }
  std::string to_slot() const {
    return Slot(redo ? Side::kAfter : Side::kBefore);
  }
  // Where the file is at the start, and at the end.
  std::string source() const {
    return from_path().empty() ? Slot(Side::kAside) : from_path();
  }
  std::string target() const {
    return to_path().empty() ? Slot(Side::kAside) : to_path();
  }

  const Item& item;
  // The checkpoint's.
  const std::string& folder;
  bool redo = false;
  bool in_place = false;
};

}  // namespace bailiff::checkpoint

#endif  // BAILIFF_SERVICES_HISTORY_PASSAGE_H_
