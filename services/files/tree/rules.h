#ifndef BAILIFF_SERVICES_FILES_TREE_RULES_H_
#define BAILIFF_SERVICES_FILES_TREE_RULES_H_

#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "base/file.h"
#include "policy/files/file_access.h"
#include "policy/files/file_view.h"
#include "runner/workspace/survey.h"

namespace bailiff::file_ops {

// What the policy lets a file operation do with a real path: what a command
// could do there, less what the quarantine would undo afterwards. A refusal is
// PermissionDenied, and gives the reason without the path.
class Rules {
 public:
  // `masks` came from MaskIndex::Current.
  Rules(FileAccess files, std::shared_ptr<const MaskSet> masks);

  const FileAccess& files() const { return files_; }
  std::shared_ptr<const MaskSet> masks() const { return survey_; }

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
  absl::Status Refusal(const std::string& path) const;
  bool HasMask(const std::string& path) const;
  bool IsInProject(const std::string& path) const;

  FileAccess files_;
  std::shared_ptr<const workspace::Survey> survey_;
};

}  // namespace bailiff::file_ops

#endif  // BAILIFF_SERVICES_FILES_TREE_RULES_H_
