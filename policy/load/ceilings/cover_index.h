#ifndef BAILIFF_POLICY_LOAD_CEILINGS_COVER_INDEX_H_
#define BAILIFF_POLICY_LOAD_CEILINGS_COVER_INDEX_H_

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"

namespace bailiff::loading {

// Finds whether some entry of a long list covers another, without trying each.
class CoverIndex {
 public:
  using Cover = bool (*)(absl::string_view wide, absl::string_view narrow);

  // One of grant_cover.h's.
  explicit CoverIndex(Cover covers) : covers_(covers) {}

  void Add(const std::string& wide);
  bool Covers(absl::string_view narrow) const;

 private:
  std::string KeyOf(absl::string_view entry) const;
  // The keys of the entries that could cover this one.
  std::vector<std::string> KeysAbove(absl::string_view entry) const;

  Cover covers_;
  absl::flat_hash_map<std::string, std::vector<std::string>> entries_;
};

}  // namespace bailiff::loading

#endif  // BAILIFF_POLICY_LOAD_CEILINGS_COVER_INDEX_H_
