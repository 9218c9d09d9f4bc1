#ifndef BAILIFF_POLICY_FILES_FILE_VIEW_H_
#define BAILIFF_POLICY_FILES_FILE_VIEW_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/string_view.h"
#include "base/file.h"
#include "base/platform.h"
#include "policy/files/path_grant.h"
#include "policy/files/trail.h"

namespace bailiff {

// The tree of files that commands see, before anything is hidden or protected.
class FileView {
 public:
  // What supplies a path.
  enum class Area : uint8_t { kNothing, kGrant, kTmp, kHome, kDev, kProc };

  struct Place {
    Area area = Area::kNothing;
    const PathGrant* grant = nullptr;  // For kGrant.
  };

  struct Resolved {
    std::string path;
    Place place;
    // Set if the host has a file there.
    std::optional<FileInfo> info;
    bool too_many_links = false;
    // On Windows: why it names no plain file, and the links on the way.
    std::string problem;
    std::vector<Trail::Link> links;
  };

  // Drops the candidates that others make needless. The grant of `workspace`
  // stays read-only even inside a writable one. Windows has grants alone.
  FileView(std::vector<PathGrant> candidates, const std::string& workspace,
           const std::string& home, Platform platform);

  const std::vector<PathGrant>& grants() const { return grants_; }

  // For a path without symlinks. Touches no disk.
  Place PlaceOf(absl::string_view path) const;

  // Whether it is a folder on the way to something that commands see.
  bool IsPassage(absl::string_view path) const {
    return passages_.contains(path);
  }

  // Follows the symlinks of an absolute path as they lead inside.
  Resolved Resolve(absl::string_view path) const;

  static std::string HostPath(const PathGrant& grant, absl::string_view path);

 private:
  struct Mount {
    Area area = Area::kNothing;
    size_t grant = 0;
  };

  Place PlaceOf(const Mount& mount) const;
  void Keep(PathGrant grant);
  void PinParents(const std::string& path);
  Resolved ResolveOnWindows(absl::string_view path) const;
  // Fills in `resolved.info`. Returns the text of the symlink there, if any.
  std::optional<std::string> Inspect(Resolved& resolved) const;

  bool windows_;
  std::vector<PathGrant> grants_;
  absl::flat_hash_map<std::string, Mount> mounts_;
  absl::flat_hash_set<std::string> passages_;
};

}  // namespace bailiff

#endif  // BAILIFF_POLICY_FILES_FILE_VIEW_H_
