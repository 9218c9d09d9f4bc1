#include "policy/files/git/git_index.h"

#include <algorithm>
#include <deque>
#include <optional>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "policy/files/git/git_objects.h"
#include "policy/files/trail.h"

namespace bailiff {
namespace {

constexpr size_t kLargestGitIndex = size_t{256} << 20;
constexpr size_t kLargestGist = size_t{64} << 20;
constexpr size_t kLongestIndexPath = 4096;
constexpr size_t kIndexHeaderSize = 12;
// Ten numbers from stat(2) start each entry.
constexpr size_t kIndexStatSize = 40;
constexpr uint32_t kAssumedUnchanged = 0x8000;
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
  entry.marks = (flags & kAssumedUnchanged) << 16;
  if ((flags & kHasMoreFlags) != 0) {
    entry.marks |= BigEndian(rest.substr(fixed), 2);
    fixed += 2;
  }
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

// Returns the extension that links a split index to its shared half, or "".
absl::StatusOr<absl::string_view> ParseIndexFile(absl::string_view bytes,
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
      return data;
    }
    rest.remove_prefix(8 + data.size());
  }
  return "";
}

// The first `most` bits of an EWAH bitmap: two counts, words of 64 bits, and a
// position. A word gives a run of equal words, and how many follow as they are.
std::vector<bool> TakeBitmap(absl::string_view& rest, size_t most) {
  std::vector<bool> bits;
  if (rest.size() < 8) return bits;
  absl::string_view words =
      rest.substr(8, size_t{8} * BigEndian(rest.substr(4)));
  rest.remove_prefix(std::min(rest.size(), 8 + words.size() + 4));
  for (uint64_t literals = 0; words.size() >= 8 && bits.size() < most;
       words.remove_prefix(8)) {
    const uint64_t word =
        uint64_t{BigEndian(words)} << 32 | BigEndian(words.substr(4));
    if (literals == 0) {
      const uint64_t run = 64 * (word >> 1 & UINT32_MAX);
      bits.resize(std::min<uint64_t>(bits.size() + run, most), (word & 1) != 0);
      literals = word >> 33;
      continue;
    }
    --literals;
    for (int bit = 0; bit < 64; ++bit) bits.push_back((word >> bit & 1) != 0);
  }
  return bits;
}

}  // namespace

uint32_t BigEndian(absl::string_view bytes, size_t size) {
  uint32_t value = 0;
  for (size_t i = 0; i < size; ++i) {
    value = value << 8 | static_cast<uint8_t>(bytes[i]);
  }
  return value;
}

absl::Status ParseGitIndex(GitFileReader read, size_t hash_size,
                           GitIndexVisitor visit) {
  ASSIGN_OR_RETURN(const std::string own, read("index"));
  // These have no path: each takes that of the shared entry that it replaces.
  std::deque<GitIndexEntry> replacements;
  ASSIGN_OR_RETURN(absl::string_view link,
                   ParseIndexFile(own, hash_size, [&](const auto& entry) {
                     entry.path.empty() ? replacements.push_back(entry)
                                        : visit(entry);
                   }));
  if (link.size() < hash_size) return absl::OkStatus();
  ASSIGN_OR_RETURN(
      const std::string shared,
      read("sharedindex." + absl::BytesToHexString(link.substr(0, hash_size))));
  link.remove_prefix(hash_size);
  const size_t most = shared.size() / kIndexStatSize;
  const std::vector<bool> removed = TakeBitmap(link, most);
  const std::vector<bool> replaced = TakeBitmap(link, most);
  size_t position = 0;
  const auto merge = [&](const GitIndexEntry& old) {
    const size_t at = position++;
    GitIndexEntry entry = old;
    if (at < replaced.size() && replaced[at] && !replacements.empty()) {
      entry = replacements.front();
      entry.path = old.path;
      replacements.pop_front();
    }
    if (at >= removed.size() || !removed[at]) visit(entry);
  };
  return ParseIndexFile(shared, hash_size, merge).status();
}

absl::StatusOr<std::string> GistOfGitIndex(const std::string& bytes,
                                           const std::string& git_folder) {
  const auto read =
      [&](const std::string& name) -> absl::StatusOr<std::string> {
    if (name == "index") return bytes;
    return ReadUnlinkedFile(JoinPath(git_folder, name), kLargestGitIndex);
  };
  for (const size_t hash_size : {20, 32}) {
    std::vector<std::string> lines;
    bool sound = true;
    size_t size = 0;
    const absl::Status parsed =
        ParseGitIndex(read, hash_size, [&](const GitIndexEntry& entry) {
          // With the wrong size, the paths come out as nonsense.
          sound &= !entry.path.empty() && entry.mode >> 16 == 0;
          // Entries can share their paths, and so be far larger than the file.
          size += kIndexStatSize + hash_size + entry.path.size();
          sound &= size <= kLargestGist;
          if (!sound) return;
          lines.push_back(absl::StrCat(entry.object, entry.mode, " ",
                                       entry.stage, " ", entry.marks, " ",
                                       entry.path));
        });
    if (!parsed.ok() || !sound) continue;
    // The halves of a split index can be divided anew.
    std::ranges::sort(lines);
    return absl::StrJoin(lines, absl::string_view("", 1));
  }
  return DamagedIndex();
}

absl::Status EditGitIndex(
    std::string& bytes, size_t hash_size,
    absl::FunctionRef<void(const GitIndexEntry&, char* fields)> edit) {
  RETURN_IF_ERROR(
      ParseIndexFile(bytes, hash_size, [&](const auto& entry) {
        edit(entry,
             &bytes[entry.object.data() - bytes.data() - kIndexStatSize]);
      }).status());
  const size_t end = bytes.size() - hash_size;
  bytes.replace(end, hash_size, GitHash({bytes.data(), end}, hash_size));
  return absl::OkStatus();
}

absl::Status ReadGitIndex(const std::string& git_folder, size_t hash_size,
                          GitIndexVisitor visit) {
  return ParseGitIndex(
      [&](const std::string& name) {
        return ReadUnlinkedFile(JoinPath(git_folder, name), kLargestGitIndex);
      },
      hash_size, visit);
}

}  // namespace bailiff
