#ifndef BAILIFF_POLICY_FILES_GIT_GIT_OBJECTS_H_
#define BAILIFF_POLICY_FILES_GIT_GIT_OBJECTS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "base/fs/file.h"

namespace bailiff {

// As bytes. `size` is 20 for SHA-1 and 32 for SHA-256.
std::string GitHash(absl::string_view bytes, size_t size);
std::string GitObjectId(absl::string_view type, absl::string_view content,
                        size_t size);

// What a delta makes of `base`, or nothing if it is damaged or too large.
std::optional<std::string> ApplyGitDelta(absl::string_view base,
                                         absl::string_view delta);

// Reads a repository's own objects, loose or packed. Commands can write them
// all, so each is checked against its hash. Alternates, replacements and grafts
// are not looked at.
class GitObjects {
 public:
  struct Object {
    // "commit", "tree", "blob" or "tag".
    std::string type;
    std::string content;
  };

  GitObjects(const std::string& common_folder, size_t hash_size);

  // Nothing if it is missing, forged or over 16 MiB. `id` is bytes.
  std::optional<Object> Read(const std::string& id);

 private:
  struct Pack {
    fs::File index;
    fs::File data;
    // The bases of deltas, by offset.
    absl::flat_hash_map<uint64_t, Object> unpacked;
  };

  std::optional<Object> ReadLoose(const std::string& id) const;
  std::optional<uint64_t> OffsetIn(const Pack& pack,
                                   absl::string_view id) const;
  std::optional<Object> Unpack(Pack& pack, uint64_t offset, int depth);

  std::string folder_;
  size_t hash_size_;
  std::vector<Pack> packs_;
  size_t cached_bytes_ = 0;
  // What may still be unpacked, however a command has packed it.
  size_t allowance_ = size_t{1} << 30;
};

}  // namespace bailiff

#endif  // BAILIFF_POLICY_FILES_GIT_GIT_OBJECTS_H_
