#ifndef BAILIFF_SERVICES_FILES_SEARCH_FINDER_H_
#define BAILIFF_SERVICES_FILES_SEARCH_FINDER_H_

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bailiff/v1/search.pb.h"
#include "policy/files/path_pattern.h"
#include "services/files/search/ignores.h"
#include "services/files/search/matcher.h"
#include "services/files/tree/walk.h"

namespace bailiff::file_ops {

// What the walk has to say of one path.
struct Finding {
  std::string path;
  // A file whose content is to be searched, if `folder` is set.
  std::shared_ptr<const fs::Directory> folder;
  std::string name;
  // Otherwise one of these two is set, or the name matches.
  absl::Status error;
  v1::SearchExclusion::Why excluded = v1::SearchExclusion::WHY_UNSPECIFIED;
};

// A request's `include` or `exclude`.
class Globs {
 public:
  static absl::StatusOr<Globs> Parse(
      const google::protobuf::RepeatedPtrField<std::string>& texts);

  bool empty() const { return names_.empty() && paths_.empty(); }
  // `path` is relative to the top of the search.
  bool Match(absl::string_view path) const;

 private:
  std::vector<PathPattern> names_;
  std::vector<PathPattern> paths_;
};

// Walks the tree of one search, and decides what becomes of each entry.
class Finder {
 public:
  // The first three must outlive this.
  static absl::StatusOr<std::unique_ptr<Finder>> Create(
      const Tree& tree, const Host& host, const v1::StartSearchRequest& request,
      Node top);

  // Looks at one more entry, and returns its path. Empty at the end.
  std::optional<std::string> Advance(std::vector<Finding>& findings);

 private:
  Finder(const Tree& tree, const Host& host,
         const v1::StartSearchRequest& request, Node top, Matcher matcher,
         Globs include, Globs exclude);

  bool IsLeftOutForItsDot(absl::string_view name) const;
  void Judge(const Walk::Step& step, std::vector<Finding>& findings);
  // For what its folder's listing does not settle.
  absl::StatusOr<std::optional<Finding>> Examine(const Walk::Step& step,
                                                 bool included);
  std::optional<Finding> OfFile(const Node& node) const;

  const Tree& tree_;
  const v1::StartSearchRequest& request_;
  const Node top_;
  const Matcher matcher_;
  const Globs include_;
  const Globs exclude_;
  Walk walk_;
  Ignores ignores_;
  bool begun_ = false;
  bool top_pending_ = false;
  // Each is entered through a symlink once, or links could multiply the work
  // without end.
  std::set<std::string> linked_folders_;
};

}  // namespace bailiff::file_ops

#endif  // BAILIFF_SERVICES_FILES_SEARCH_FINDER_H_
