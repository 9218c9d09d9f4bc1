#ifndef BAILIFF_SERVICES_HISTORY_LISTING_H_
#define BAILIFF_SERVICES_HISTORY_LISTING_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "policy/files/changes/change_rules.h"
#include "runner/checkpoints/store.h"
#include "runner/redact/redactor.h"
#include "services/diff/masked_diff.h"
#include "services/diff/sums.h"

namespace bailiff::checkpoint {

// A change as people read it: a file that was replaced is one, and not two.
struct ListedChange {
  const std::string& path() const;

  // Null for a side that has nothing.
  const Item* before = nullptr;
  const Item* after = nullptr;
};

ListedChange ChangeOf(const Item& item);
// In the order of their paths.
std::vector<ListedChange> ChangesOf(const Record& record);
v1::StagedChange Describe(const FileAccess& files, const ListedChange& change);
diff::Sums SumsOf(diff::Summer& summer,
                  const std::vector<ListedChange>& changes);

// Finds both sides of a change, in the workspace or in whichever checkpoint has
// them by now.
class Differ {
 public:
  Differ(const FileAccess& files, const ChangeRules& rules, const Store& store,
         const Redactor& redactor)
      : files_(files), rules_(rules), store_(store), redactor_(redactor) {}

  // `folder` is the checkpoint's.
  std::string DiffOf(const ListedChange& change, const std::string& folder);

 private:
  using SizeAndTime = std::pair<uint64_t, int64_t>;

  diff::Side SideOf(const Item* item, Side side, const std::string& folder);
  std::vector<std::string> OtherPlacesOf(const State& state);

  const FileAccess& files_;
  const ChangeRules& rules_;
  const Store& store_;
  const Redactor& redactor_;
  std::optional<std::multimap<SizeAndTime, std::string>> places_;
};

}  // namespace bailiff::checkpoint

#endif  // BAILIFF_SERVICES_HISTORY_LISTING_H_
