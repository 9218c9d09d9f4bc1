#include "services/held/comparison.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/fs/directory.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/utf8.h"

namespace bailiff::held {
namespace {

std::optional<fs::Metadata> MetadataAt(const std::string& path) {
  const auto folder = fs::Directory::Open(std::string(DirName(path)));
  const auto entry = folder.ok() ? folder->Inspect(std::string(BaseName(path)))
                                 : folder.status();
  return entry.ok() ? std::optional(entry->metadata) : std::nullopt;
}

// A rule's grant counts too, since a run under it may have had this held.
bool IsGrantedForWriting(const FileAccess& files, const std::string& path) {
  const PathGrant* nearest = nullptr;
  for (const PathGrant& grant : files.widest_grants()) {
    if (grant.kind != PathGrant::Kind::kSymlink &&
        IsWithin(path, grant.source) &&
        (nearest == nullptr || IsWithin(grant.source, nearest->source))) {
      nearest = &grant;
    }
  }
  return nearest != nullptr && nearest->kind == PathGrant::Kind::kWrite;
}

// The first name above `path` that is taken by something other than a folder.
std::string ObstacleAbove(const FileAccess& files, const std::string& path) {
  for (size_t end = path.find('/', 1); end != std::string::npos;
       end = path.find('/', end + 1)) {
    const std::string above = path.substr(0, end);
    const absl::StatusOr<FileInfo> info = StatNoFollow(above);
    if (!info.ok() || info->type == FileType::kDirectory) continue;
    return absl::StrCat(PathAsListed(files, above),
                        info->type == FileType::kSymlink
                            ? " is a symlink, and none is followed"
                            : " is no folder");
  }
  return "";
}

bool IsFileOrSymlink(FileType type) {
  return type == FileType::kRegular || type == FileType::kSymlink;
}

v1::StagedFile DescribeFile(const fs::Metadata& found) {
  v1::StagedFile file;
  file.set_type(found.type == FileType::kRegular     ? v1::StagedFile::REGULAR
                : found.type == FileType::kSymlink   ? v1::StagedFile::SYMLINK
                : found.type == FileType::kDirectory ? v1::StagedFile::FOLDER
                                                     : v1::StagedFile::SPECIAL);
  file.set_mode(found.mode & 0777);
  if (found.type == FileType::kRegular) file.set_size(found.size);
  return file;
}

}  // namespace

std::string PathAsListed(const FileAccess& files, const std::string& path) {
  return ToValidUtf8(IsWithin(path, files.workspace())
                         ? std::string(RelativeTo(path, files.workspace()))
                         : PathForUser(path));
}

Comparison::Comparison(const FileAccess& files, const ChangeRules& rules,
                       const Copy& copy)
    : files_(files),
      rules_(rules),
      copy_(copy),
      role_(rules.RoleAt(copy.path)),
      hidden_by_(role_.hidden() ? role_.name.hidden
                                : files.Classify(copy.path).hidden),
      held_(ReadCopy(copy)),
      present_(ReadContent(copy.path)),
      found_(MetadataAt(copy.path)) {}

std::string Comparison::Refusal() const {
  if (!IsGrantedForWriting(files_, copy_.path)) {
    return "the policy does not grant writing there";
  }
  if (role_.role == Role::kFixed ||
      (role_.hidden() && !role_.name.hidden_by_default)) {
    return rules_.OfAnyChange(role_).why;
  }
  if (std::string way = ObstacleAbove(files_, copy_.path); !way.empty()) {
    return way;
  }
  if (!held_.ok()) {
    return absl::StrCat("what is held cannot be read: ",
                        held_.status().message());
  }
  if (!IsFileOrSymlink(held_->type)) {
    return "what is held is no file or symlink";
  }
  if (!present_.ok()) {
    return absl::StrCat("what is there cannot be read: ",
                        present_.status().message());
  }
  return present() && !IsFileOrSymlink(present()->type)
             ? "what is there is no file or symlink"
             : "";
}

bool Comparison::IsThereAlready() const {
  return present() && present()->Digest() == held().Digest() &&
         present()->executable() == held().executable();
}

bool Comparison::LosesAToken() const {
  const auto shown = rules_.WithoutTokens(copy_.path, role_, *present());
  if (!shown) return false;
  for (const absl::string_view line :
       absl::StrSplit(present()->bytes, absl::ByAnyChar("\r\n"))) {
    if (!absl::StrContains(*shown, line) &&
        !absl::StrContains(held().bytes, line)) {
      return true;
    }
  }
  return false;
}

std::string Comparison::Conflict() const {
  if (!Refusal().empty() || !present()) return "";
  if (role_.hidden()) return "a hidden file is there";
  if (IsThereAlready()) return "";
  if (!found_ || found_->changed >= copy_.held) {
    return "the file has changed since this was held";
  }
  return LosesAToken() ? "the file has a token that this lacks" : "";
}

std::string Comparison::Digest() const {
  if (held_.ok() && hidden_by_.empty()) {
    return Sha256(absl::StrCat(held_->Digest(), held_->mode));
  }
  // A short secret could be guessed from its hash.
  const fs::Metadata stored =
      MetadataAt(copy_.stored_at).value_or(fs::Metadata());
  return Sha256(absl::StrCat(copy_.stored_at, " ", stored.id.inode, " ",
                             absl::ToUnixNanos(stored.changed)));
}

v1::HeldChange Comparison::Describe() const {
  v1::HeldChange change;
  change.set_kind(found_ ? v1::StagedChange::CHANGED : v1::StagedChange::ADDED);
  change.set_path(PathAsListed(files_, copy_.path));
  if (found_) *change.mutable_before() = DescribeFile(*found_);
  fs::Metadata stored = copy_.metadata;
  if (held_.ok()) {
    stored.type = held_->type;
    stored.mode = held_->mode;
    stored.size = held_->bytes.size();
  }
  *change.mutable_after() = DescribeFile(stored);
  change.set_refusal(ToValidUtf8(Refusal()));
  change.set_conflict(Conflict());
  change.set_held_us(absl::ToUnixMicros(copy_.held));
  change.set_stored_at(ToValidUtf8(PathForUser(copy_.stored_at)));
  return change;
}

diff::Side Comparison::SideOf(const Content& content) const {
  if (content.type == FileType::kSymlink) {
    return diff::SideOfSymlink(content.bytes);
  }
  return diff::SideOfFile(
      rules_.WithoutTokens(copy_.path, role_, content).value_or(content.bytes));
}

std::string Comparison::Diff(const Redactor& redactor) const {
  diff::Side before = present_.ok() ? diff::Side("") : present_.status();
  if (!hidden_by_.empty()) {
    before = absl::PermissionDeniedError(
        absl::StrCat("it is hidden by ", hidden_by_, ". What is held is in ",
                     PathForUser(copy_.stored_at)));
  } else if (!IsGrantedForWriting(files_, copy_.path)) {
    // Nothing says which files are hidden there.
    before = absl::PermissionDeniedError("it is outside the policy's grants");
  } else if (present_.ok() && present()) {
    before = SideOf(*present());
  }
  return diff::MaskedDiff(redactor, before,
                          held_.ok() ? SideOf(*held_) : held_.status());
}

}  // namespace bailiff::held
