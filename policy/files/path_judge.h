#ifndef BAILIFF_POLICY_FILES_PATH_JUDGE_H_
#define BAILIFF_POLICY_FILES_PATH_JUDGE_H_

#include <memory>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "bailiff/v1/access.pb.h"
#include "base/file.h"
#include "policy/files/file_access.h"
#include "policy/files/file_view.h"
#include "policy/files/found_covers.h"

namespace bailiff {

// The one judge of what may be done with a path. `Explain` answers for a
// command. The checks answer for a file operation on a real path: the same,
// less every change that needs its content judged. Their refusals are
// PermissionDenied, and give the reason without the path.
class PathJudge {
 public:
  // Without `found` it goes by names alone.
  explicit PathJudge(FileAccess files,
                     std::shared_ptr<const FoundCovers> found =
                         std::make_shared<FoundCovers>())
      : files_(std::move(files)), found_(std::move(found)) {}

  const FileAccess& files() const { return files_; }
  const std::shared_ptr<const FoundCovers>& found() const { return found_; }

  // For an absolute path, which need not exist.
  v1::PathAccess Explain(const std::string& path) const;

  // What supplies the path. The private /tmp is there on every platform.
  FileView::Place PlaceOf(absl::string_view path) const;

  // Whether it is the private /tmp, or a private folder that is kept.
  static bool IsPrivate(const FileView::Place& place);

  absl::Status CheckVisible(const std::string& path) const;
  // The same and much quicker, for an entry of a folder that is visible.
  absl::Status CheckEntryVisible(const std::string& path) const;

  absl::Status CheckChange(const std::string& path) const;
  // The same and much quicker, for an entry of a folder that may be changed.
  absl::Status CheckEntryChange(const std::string& path) const;

  // For removing or renaming it. What a folder holds needs checks of its own.
  absl::Status CheckRemoval(const std::string& path) const;

  // `holds` says whether the same folder has an entry of another name.
  absl::Status CheckCreation(
      const std::string& path, FileType type,
      absl::FunctionRef<bool(const std::string&)> holds) const;

 private:
  NameClass Classify(const std::string& real_path) const;
  // For a real path in a grant. Each is "" if nothing stands in the way.
  std::string WhyHidden(const std::string& path, const NameClass& name) const;
  std::string WhyUnchangeable(const std::string& path, const NameClass& name,
                              const PathGrant& grant) const;
  std::string HowToAllow(absl::string_view field, absl::string_view path) const;
  v1::PathAccess ExplainInGrant(const FileView::Resolved& resolved) const;
  v1::PathAccess ExplainOutsideGrants(const FileView::Resolved& resolved) const;

  FileAccess files_;
  std::shared_ptr<const FoundCovers> found_;
};

}  // namespace bailiff

#endif  // BAILIFF_POLICY_FILES_PATH_JUDGE_H_
