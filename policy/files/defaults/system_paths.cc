#include "policy/files/defaults/system_paths.h"

#include <algorithm>
#include <span>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "policy/glob/glob.h"

namespace bailiff {
namespace {

constexpr absl::string_view kSystemFolders[] = {
    "usr", "bin", "sbin", "lib", "lib32", "lib64", "libx32", "nix/store",
    "gnu/store", "run/current-system",
    // Which packages are installed.
    "var/lib/dpkg", "var/lib/rpm", "var/lib/pacman/local"};

// Each that exists costs every sandbox a mount. None holds credentials, which
// rules out gitconfig, npmrc, pip.conf, ssl/private and Maven's settings.
constexpr absl::string_view kEtcPaths[] = {
    // Programs and libraries.
    "alternatives", "ld.so.cache", "ld-musl-*.path", "*-release",
    "debian_version",
    // Users, services and time.
    "passwd", "group", "nsswitch.conf", "services", "protocols", "localtime",
    "timezone", "shells",
    // TLS.
    "ssl/certs", "ssl/cert.pem", "ssl/ca-bundle.pem", "ssl/openssl.cnf",
    "ca-certificates/extracted", "crypto-policies", "pki/ca-trust",
    "pki/tls/certs", "pki/tls/cert.pem", "pki/tls/openssl.cnf",
    // What packages under /usr link to, or cannot start without.
    "java", "java-*", "maven/m2.conf", "maven/logging", "fonts", "chromium.d",
    "mime.types", "php", "R", "mono", "texmf", "fpc.cfg", "gnucobol"};

constexpr absl::string_view kMachinePaths[] = {
    "etc/hosts", "etc/hostname", "etc/mtab", "etc/resolv.conf",
    // Runtimes size their thread pools and their heaps by these.
    "sys/devices/system/cpu", "sys/kernel/mm"};

// The sandbox makes these itself.
constexpr absl::string_view kNotFromImage[] = {"/proc", "/dev", "/sys", "/tmp"};

void WishToRead(absl::string_view path, absl::string_view folder,
                std::vector<Wish>& wishes) {
  wishes.push_back({.trail = FollowTrail(path, folder),
                    .why = "the default for the system's files"});
}

// Whether the image has a place of the right type to mount each of `others`
// that lies beneath `folder`.
bool HasRoom(const std::string& image, const std::string& folder,
             std::span<const PathGrant> others) {
  return std::ranges::all_of(others, [&](const PathGrant& other) {
    if (!IsWithin(other.path, folder)) return true;
    const Trail place = FollowTrail(other.path.substr(1), image);
    return other.kind != PathGrant::Kind::kSymlink && place.info &&
           place.links.empty() &&
           (place.info->type == FileType::kDirectory) == other.directory;
  });
}

}  // namespace

std::vector<Wish> MachineWishes() {
  std::vector<Wish> wishes;
  for (const absl::string_view path : kMachinePaths) {
    WishToRead(path, "/", wishes);
  }
  return wishes;
}

std::vector<Wish> SystemWishes() {
  std::vector<Wish> wishes = MachineWishes();
  for (const absl::string_view path : kSystemFolders) {
    WishToRead(path, "/", wishes);
  }
  const std::string etc = FollowTrail("/etc").end;
  const auto entries =
      ListDirectory(etc).value_or(std::vector<DirectoryEntry>());
  for (const absl::string_view path : kEtcPaths) {
    const absl::string_view first = path.substr(0, path.find('/'));
    const absl::string_view start = first.substr(0, first.find('*'));
    auto entry = std::ranges::lower_bound(entries, std::string(start), {},
                                          &DirectoryEntry::name);
    for (; entry != entries.end() && absl::StartsWith(entry->name, start);
         ++entry) {
      if (!NameMatches(first, entry->name)) continue;
      WishToRead(absl::StrCat(entry->name, path.substr(first.size())), etc,
                 wishes);
    }
  }
  return wishes;
}

absl::StatusOr<std::vector<PathGrant>> ImageGrants(
    const std::string& image, const std::vector<PathGrant>& others,
    const std::string& home) {
  std::vector<PathGrant> taken = others;
  taken.push_back({.path = home, .directory = true});
  std::vector<PathGrant> grants;
  std::vector<std::string> folders = {"/"};
  while (!folders.empty()) {
    const std::string folder = std::move(folders.back());
    folders.pop_back();
    ASSIGN_OR_RETURN(const auto entries, ListDirectory(image + folder));
    for (const DirectoryEntry& entry : entries) {
      PathGrant grant{.path = JoinPath(folder, entry.name),
                      .directory = entry.type == FileType::kDirectory,
                      .why = "the policy's root_image"};
      if (std::ranges::count(kNotFromImage, grant.path) != 0 ||
          std::ranges::count(taken, grant.path, &PathGrant::path) != 0) {
        continue;
      }
      if (!HasRoom(image, grant.path, taken)) {
        if (grant.directory) folders.push_back(grant.path);
        continue;
      }
      grant.source = image + grant.path;
      if (entry.type == FileType::kSymlink) {
        grant.kind = PathGrant::Kind::kSymlink;
        ASSIGN_OR_RETURN(grant.source, ReadLink(grant.source));
      } else if (grant.directory || entry.type == FileType::kRegular) {
        ASSIGN_OR_RETURN(const FileInfo info, StatNoFollow(grant.source));
        grant.id = info.id;
      } else {
        continue;
      }
      grants.push_back(std::move(grant));
    }
  }
  return grants;
}

}  // namespace bailiff
