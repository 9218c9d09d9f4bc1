#include "policy/files/git_index.h"

#include <optional>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "policy/files/trail.h"

namespace bailiff {
namespace {

constexpr size_t kLargestGitIndex = size_t{256} << 20;
constexpr size_t kLongestIndexPath = 4096;
constexpr size_t kIndexHeaderSize = 12;
// Ten numbers from stat(2) start each entry.
constexpr size_t kIndexStatSize = 40;
constexpr uint32_t kHasMoreFlags = 0x4000;

absl::Status DamagedIndex() {
  return absl::InvalidArgumentError("not a git index of version 2, 3 or 4");
}

// Version 4 says how much of the previous path to drop, seven bits at a time.
std::optional<size_t> TakeDroppedLength(absl::string_view& rest) {
  size_t value = 0;
  while (!rest.empty() && value <= kLargestGitIndex) {
    const auto byte = static_cast<uint8_t>(rest[0]);
    rest.remove_prefix(1);
    value = value << 7 | (byte & 0x7F);
    if (byte < 0x80) return value;
    ++value;
  }
  return std::nullopt;
}

// `path` holds the previous entry's, and then this one's.
std::optional<GitIndexEntry> TakeIndexEntry(absl::string_view& rest,
                                            uint32_t version, size_t hash_size,
                                            std::string& path) {
  size_t fixed = kIndexStatSize + hash_size + 2;
  if (rest.size() < fixed + 2) return std::nullopt;
  const uint32_t flags = BigEndian(rest.substr(fixed - 2), 2);
  GitIndexEntry entry{.object = rest.substr(kIndexStatSize, hash_size),
                      .mode = BigEndian(rest.substr(24)),
                      .size = BigEndian(rest.substr(36)),
                      .modified_seconds = BigEndian(rest.substr(8)),
                      .modified_nanoseconds = BigEndian(rest.substr(12)),
                      .stage = static_cast<int>(flags >> 12 & 3)};
  if ((flags & kHasMoreFlags) != 0) fixed += 2;
  rest.remove_prefix(fixed);
  size_t kept = 0;
  if (version == 4) {
    const std::optional<size_t> dropped = TakeDroppedLength(rest);
    if (!dropped || *dropped > path.size()) return std::nullopt;
    kept = path.size() - *dropped;
  }
  // As git does, this goes by the stated length unless that is the greatest.
  const size_t stated = flags & 0xFFF;
  const size_t length = stated == 0xFFF ? rest.find('\0') : stated - kept;
  if (length > rest.size()) return std::nullopt;
  path.resize(kept);
  path.append(rest.data(), length);
  // No file has a longer path, but the entries after one still count.
  if (path.size() <= kLongestIndexPath) entry.path = path.c_str();
  const size_t padding = version == 4 ? 1 : 8 - (fixed + length) % 8;
  if (rest.size() < length + padding) return std::nullopt;
  rest.remove_prefix(length + padding);
  return entry;
}

}  // namespace

uint32_t BigEndian(absl::string_view bytes, size_t size) {
  uint32_t value = 0;
  for (size_t i = 0; i < size; ++i) {
    value = value << 8 | static_cast<uint8_t>(bytes[i]);
  }
  return value;
}

absl::StatusOr<std::string> ParseGitIndex(absl::string_view bytes,
                                          size_t hash_size,
                                          GitIndexVisitor visit) {
  if (bytes.size() < kIndexHeaderSize + hash_size ||
      !absl::StartsWith(bytes, "DIRC")) {
    return DamagedIndex();
  }
  const uint32_t version = BigEndian(bytes.substr(4));
  if (version < 2 || version > 4) return DamagedIndex();
  absl::string_view rest = bytes.substr(kIndexHeaderSize);
  rest.remove_suffix(hash_size);
  std::string path;
  for (uint32_t left = BigEndian(bytes.substr(8)); left > 0; --left) {
    const auto entry = TakeIndexEntry(rest, version, hash_size, path);
    if (!entry) return DamagedIndex();
    visit(*entry);
  }
  while (rest.size() >= 8) {
    const absl::string_view data = rest.substr(8, BigEndian(rest.substr(4)));
    const absl::string_view shared = data.substr(0, hash_size);
    if (absl::StartsWith(rest, "link") &&
        shared.find_first_not_of('\0') != absl::string_view::npos) {
      return "sharedindex." + absl::BytesToHexString(shared);
    }
    rest.remove_prefix(8 + data.size());
  }
  return "";
}

absl::Status ReadGitIndex(const std::string& git_folder, size_t hash_size,
                          GitIndexVisitor visit) {
  std::string name = "index";
  for (int half = 0; half < 2 && !name.empty(); ++half) {
    ASSIGN_OR_RETURN(
        const std::string bytes,
        ReadUnlinkedFile(JoinPath(git_folder, name), kLargestGitIndex));
    ASSIGN_OR_RETURN(name, ParseGitIndex(bytes, hash_size, visit));
  }
  return absl::OkStatus();
}

}  // namespace bailiff
