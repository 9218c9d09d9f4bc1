#ifndef BAILIFF_SERVICES_FILES_COPIER_H_
#define BAILIFF_SERVICES_FILES_COPIER_H_

#include <optional>

#include "absl/status/status.h"
#include "bailiff/v1/files.pb.h"
#include "services/files/call.h"

namespace bailiff::file_ops {

// What both a copy and a move need of their two ends. It changes nothing.
absl::Status CheckEnds(const Call& call, const Node& from, const Node& to,
                       bool overwrite);

// Copies a file, a symlink or a tree. Each file appears whole or not at all.
class Copier {
 public:
  enum class Purpose : bool {
    // What the policy or the permissions keep from being copied is listed.
    kCopy,
    // Nothing may be left out, and everything is made durable.
    kMove,
  };

  Copier(const Call& call, Purpose purpose) : call_(call), purpose_(purpose) {}

  // The caller has checked the two ends. What exists beneath `to` is replaced.
  absl::Status Copy(Node from, const Node& to, size_t depth = 0);

  const v1::CopyResponse& report() const { return report_; }

 private:
  absl::Status CopyFile(const fs::File& source, const fs::Metadata& like,
                        const Node& to, bool alone);
  absl::Status CopyLink(const Node& from, const Node& to);
  absl::Status CopyFolder(const Node& from, Node to, size_t depth);
  absl::Status CopyEntry(const Folder& from, const Folder& to,
                         const std::string& name, size_t depth);

  const Call& call_;
  const Purpose purpose_;
  // The destination, which a mount or a rename could put inside the source.
  std::optional<FileId> top_;
  v1::CopyResponse report_;
};

}  // namespace bailiff::file_ops

#endif  // BAILIFF_SERVICES_FILES_COPIER_H_
