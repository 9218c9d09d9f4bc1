#include "base/sha256.h"

#include <sha2.h>

#include <cstdint>
#include <vector>

#include "absl/strings/escaping.h"
#include "base/status_macros.h"

namespace bailiff {
namespace {

class Hasher {
 public:
  Hasher() { SHA256Init(&state_); }

  void Add(absl::string_view bytes) {
    SHA256Update(&state_, reinterpret_cast<const uint8_t*>(bytes.data()),
                 bytes.size());
  }

  std::string Finish() {
    char digest[SHA256_DIGEST_LENGTH];
    SHA256Final(reinterpret_cast<uint8_t*>(digest), &state_);
    return absl::BytesToHexString({digest, sizeof digest});
  }

 private:
  SHA2_CTX state_{};
};

}  // namespace

std::string Sha256(absl::string_view bytes) {
  Hasher hasher;
  hasher.Add(bytes);
  return hasher.Finish();
}

absl::StatusOr<std::string> Sha256OfFile(const Handle& file) {
  Hasher hasher;
  std::vector<char> buffer(size_t{64} << 10);
  while (true) {
    ASSIGN_OR_RETURN(const size_t count, ReadSome(file.get(), buffer));
    if (count == 0) return hasher.Finish();
    hasher.Add({buffer.data(), count});
  }
}

}  // namespace bailiff
