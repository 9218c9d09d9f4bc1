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
  enum class Area : uint8_t {
    kNothing,
    kGrant,
    kTmp,
    kHome,
    // In the home: settings that Bailiff supplies, and the user's downloads.
    kSealed,
    kCache,
    kDev,
    kProc
  };

  // What lies in the tree besides the grants.
  struct Layout {
    std::string workspace;
    std::string home;
    std::vector<std::string> projects;
    // Private folders that are on the disk.
    std::vector<PathGrant> kept;
    std::vector<PathGrant> caches;
    // From the home. One that ends in a slash is a folder.
    std::vector<std::string> sealed;
  };

  struct Place {
    Area area = Area::kNothing;
    // For kGrant, and for a kTmp or kHome that is kept.
    const PathGrant* grant = nullptr;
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
  FileView(std::vector<PathGrant> candidates, Layout layout,
           const Platform& platform);

  const std::vector<PathGrant>& grants() const { return grants_; }
  // Without the caches and sealed names whose places grants have.
  const Layout& layout() const { return layout_; }
  // Folders in private ones that are read-only, since they seem to be the
  // host's: what is moved there would leave the host's disk.
  const std::vector<std::string>& closed_passages() const { return closed_; }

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
  class ViewCursor;

  struct Mount {
    Area area = Area::kNothing;
    // A position in `grants_` for kGrant, and else in `layout_.kept`.
    std::optional<size_t> grant;
  };

  Place PlaceOf(const Mount& mount) const;
  void Keep(PathGrant grant);
  void PinParents(const std::string& path);
  void ClosePassageTo(const std::string& path, bool in_home_too);
  void FurnishHome();
  Resolved ResolveOnWindows(absl::string_view path) const;
  // Fills in `resolved.info`. Returns the text of the symlink there, if any.
  std::optional<std::string> Inspect(Resolved& resolved) const;

  bool has_drive_letters_;
  Layout layout_;
  std::vector<PathGrant> grants_;
  std::vector<std::string> closed_;
  absl::flat_hash_map<std::string, Mount> mounts_;
  absl::flat_hash_set<std::string> passages_;
};

}  // namespace bailiff

#endif  // BAILIFF_POLICY_FILES_FILE_VIEW_H_
