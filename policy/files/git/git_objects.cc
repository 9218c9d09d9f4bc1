#include "policy/files/git/git_objects.h"

#include <sha1.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/fs/directory.h"
#include "base/path.h"
#include "base/sha256.h"
#include "policy/files/git/git_index.h"

namespace bailiff {
namespace {

constexpr size_t kLargestGitObject = size_t{16} << 20;
constexpr size_t kMostCachedBytes = size_t{32} << 20;
constexpr size_t kMostPacks = 200;
constexpr int kLongestDeltaChain = 250;

constexpr const char* kPackedTypes[] = {"", "commit", "tree", "blob", "tag"};
constexpr unsigned kDeltaByOffset = 6;
constexpr unsigned kDeltaByHash = 7;

std::string BytesAt(const fs::File& file, uint64_t offset, size_t size) {
  std::string bytes(size, '\0');
  bytes.resize(file.ReadAt(offset, bytes).value_or(0));
  return bytes;
}

std::optional<std::string> Inflate(const fs::File& file, uint64_t offset) {
  z_stream stream{};
  if (inflateInit(&stream) != Z_OK) return std::nullopt;
  std::string input;
  std::string output;
  int state = Z_OK;
  while (state == Z_OK && output.size() <= kLargestGitObject &&
         stream.total_in <= 2 * kLargestGitObject) {
    if (stream.avail_in == 0) {
      input = BytesAt(file, offset + stream.total_in, 4096);
      stream.next_in = reinterpret_cast<Bytef*>(input.data());
      stream.avail_in = static_cast<uInt>(input.size());
    }
    std::array<char, 16384> piece;
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = piece.size();
    state = inflate(&stream, Z_NO_FLUSH);
    output.append(piece.data(), piece.size() - stream.avail_out);
  }
  inflateEnd(&stream);
  if (state != Z_STREAM_END) return std::nullopt;
  return output;
}

// Past the end there are zeros.
uint8_t TakeByte(absl::string_view& rest) {
  if (rest.empty()) return 0;
  const auto byte = static_cast<uint8_t>(rest[0]);
  rest.remove_prefix(1);
  return byte;
}

// A size, which is not needed: the hash vouches for the whole.
void SkipNumber(absl::string_view& rest) {
  while (TakeByte(rest) >= 0x80) {
  }
}

// Each bit of `present` says whether one byte of the number follows.
uint32_t TakeSparseNumber(absl::string_view& rest, unsigned present) {
  uint32_t number = 0;
  for (int shift = 0; present != 0; present >>= 1, shift += 8) {
    if ((present & 1) != 0) number |= uint32_t{TakeByte(rest)} << shift;
  }
  return number;
}

}  // namespace

std::string GitHash(absl::string_view bytes, size_t size) {
  if (size != SHA1_DIGEST_LENGTH) return absl::HexStringToBytes(Sha256(bytes));
  char digits[SHA1_DIGEST_STRING_LENGTH];
  return absl::HexStringToBytes(SHA1Data(
      reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size(), digits));
}

std::string GitObjectId(absl::string_view type, absl::string_view content,
                        size_t size) {
  return GitHash(
      absl::StrCat(type, " ", content.size(), std::string(1, '\0'), content),
      size);
}

std::optional<std::string> ApplyGitDelta(absl::string_view base,
                                         absl::string_view delta) {
  SkipNumber(delta);
  SkipNumber(delta);
  std::string made;
  while (!delta.empty()) {
    const uint8_t step = TakeByte(delta);
    absl::string_view piece = delta.substr(0, step);
    if (step < 0x80) {
      delta.remove_prefix(piece.size());
    } else {
      const uint32_t from = TakeSparseNumber(delta, step & 0xF);
      const uint32_t size = TakeSparseNumber(delta, step >> 4 & 0x7);
      if (from > base.size()) return std::nullopt;
      piece = base.substr(from, size == 0 ? 0x10000 : size);
    }
    if (made.size() + piece.size() > kLargestGitObject) return std::nullopt;
    made.append(piece.data(), piece.size());
  }
  return made;
}

GitObjects::GitObjects(const std::string& common_folder, size_t hash_size)
    : folder_(JoinPath(common_folder, "objects")), hash_size_(hash_size) {
  const auto packs = fs::Directory::Open(JoinPath(folder_, "pack"));
  if (!packs.ok()) return;
  for (const fs::ListedEntry& entry :
       packs->List(10 * kMostPacks).value_or(std::vector<fs::ListedEntry>())) {
    absl::string_view stem = entry.name;
    if (!absl::ConsumeSuffix(&stem, ".idx") || packs_.size() == kMostPacks) {
      continue;
    }
    auto index = packs->OpenFile(entry.name, fs::Access::kRead);
    auto data = packs->OpenFile(absl::StrCat(stem, ".pack"), fs::Access::kRead);
    if (index.ok() && data.ok()) {
      packs_.push_back({*std::move(index), *std::move(data)});
    }
  }
}

std::optional<GitObjects::Object> GitObjects::ReadLoose(
    const std::string& id) const {
  const std::string name = absl::BytesToHexString(id);
  const auto folder = fs::Directory::Open(JoinPath(folder_, name.substr(0, 2)));
  if (!folder.ok()) return std::nullopt;
  const auto file = folder->OpenFile(name.substr(2), fs::Access::kRead);
  const std::string bytes = file.ok() ? Inflate(*file, 0).value_or("") : "";
  const size_t header = bytes.find('\0');
  if (header == std::string::npos) return std::nullopt;
  return Object{bytes.substr(0, bytes.find(' ')), bytes.substr(header + 1)};
}

// Version 2: a header, 256 running counts, and then for every object its hash,
// a checksum and its offset. The offsets that need 64 bits come last.
std::optional<uint64_t> GitObjects::OffsetIn(const Pack& pack,
                                             absl::string_view id) const {
  constexpr uint64_t kCounts = 8;
  constexpr uint64_t kHashes = kCounts + uint64_t{256} * 4;
  constexpr uint64_t kLarge = uint64_t{1} << 31;
  const auto number_at = [&](uint64_t offset) -> uint64_t {
    const std::string bytes = BytesAt(pack.index, offset, 4);
    return bytes.size() == 4 ? BigEndian(bytes) : 0;
  };
  const uint64_t first = static_cast<uint8_t>(id[0]);
  uint64_t low = first == 0 ? 0 : number_at(kCounts + (first - 1) * 4);
  uint64_t high = number_at(kCounts + first * 4);
  while (low < high) {
    const uint64_t middle = low + (high - low) / 2;
    const std::string listed =
        BytesAt(pack.index, kHashes + middle * hash_size_, hash_size_);
    if (listed != id) {
      listed < id ? low = middle + 1 : high = middle;
      continue;
    }
    const uint64_t count = number_at(kHashes - 4);
    const uint64_t offsets = kHashes + count * (hash_size_ + 4);
    const uint64_t offset = number_at(offsets + middle * 4);
    if (offset < kLarge) return offset;
    const uint64_t large = offsets + count * 4 + (offset - kLarge) * 8;
    return number_at(large) << 32 | number_at(large + 4);
  }
  return std::nullopt;
}

std::optional<GitObjects::Object> GitObjects::Unpack(Pack& pack,
                                                     uint64_t offset,
                                                     int depth) {
  if (const auto known = pack.unpacked.find(offset);
      known != pack.unpacked.end()) {
    return known->second;
  }
  const std::string head = BytesAt(pack.data, offset, 64);
  if (head.empty() || depth > kLongestDeltaChain) return std::nullopt;
  const unsigned type = static_cast<uint8_t>(head[0]) >> 4 & 7;
  absl::string_view rest = head;
  SkipNumber(rest);
  std::optional<uint64_t> base;
  if (type == kDeltaByOffset) {
    uint8_t byte = TakeByte(rest);
    uint64_t back = byte & 0x7F;
    while (byte >= 0x80) {
      byte = TakeByte(rest);
      back = (back + 1) << 7 | (byte & 0x7F);
    }
    if (back <= offset) base = offset - back;
  } else if (type == kDeltaByHash && rest.size() >= hash_size_) {
    base = OffsetIn(pack, rest.substr(0, hash_size_));
    rest.remove_prefix(hash_size_);
  }
  std::optional<Object> object;
  if (base) object = Unpack(pack, *base, depth + 1);
  if (type < std::size(kPackedTypes)) object = {kPackedTypes[type]};
  if (!object || allowance_ == 0) return std::nullopt;
  std::optional<std::string> bytes =
      Inflate(pack.data, offset + head.size() - rest.size());
  if (bytes && base) bytes = ApplyGitDelta(object->content, *bytes);
  allowance_ -= std::min(allowance_, bytes ? bytes->size() : kLargestGitObject);
  if (!bytes) return std::nullopt;
  object->content = *std::move(bytes);
  if ((cached_bytes_ += object->content.size()) > kMostCachedBytes) {
    for (Pack& one : packs_) one.unpacked.clear();
    cached_bytes_ = 0;
  }
  return pack.unpacked[offset] = *std::move(object);
}

std::optional<GitObjects::Object> GitObjects::Read(const std::string& id) {
  if (id.size() != hash_size_ || allowance_ == 0) return std::nullopt;
  std::optional<Object> object;
  for (auto pack = packs_.begin(); pack != packs_.end() && !object; ++pack) {
    if (const auto offset = OffsetIn(*pack, id))
      object = Unpack(*pack, *offset, 0);
  }
  if (!object) object = ReadLoose(id);
  if (!object) return std::nullopt;
  allowance_ -= std::min(allowance_, object->content.size());
  if (GitObjectId(object->type, object->content, hash_size_) != id) {
    return std::nullopt;
  }
  return object;
}

}  // namespace bailiff
