#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_FILES_STAND_INS_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_FILES_STAND_INS_H_

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/handle.h"
#include "sandbox/spec.pb.h"

namespace bailiff {

// Makes the covers of hidden files readable, and notices which are opened.
class StandIns {
 public:
  StandIns() = default;
  // `lists` are the seeds that list stand-ins, open for appending.
  StandIns(std::string text, std::vector<Handle> lists)
      : text_(std::move(text)), lists_(std::move(lists)) {}

  // Writes the text in `cover`, which is empty. Leaves it unreadable unless it
  // can be both listed and watched, or a broker keeps it from git.
  void Offer(const internal::Mask& mask, const Handle& cover, bool brokered);

  // The masks' paths.
  std::set<std::string> Opened() const;

 private:
  bool ListAndWatch(const internal::Mask& mask, const Handle& cover);

  std::string text_;
  std::vector<Handle> lists_;
  Handle events_;
  std::map<int, std::string> paths_by_watch_;
};

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_FILES_STAND_INS_H_
