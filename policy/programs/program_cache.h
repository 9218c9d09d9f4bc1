#ifndef BAILIFF_POLICY_PROGRAMS_PROGRAM_CACHE_H_
#define BAILIFF_POLICY_PROGRAMS_PROGRAM_CACHE_H_

#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "base/shebang.h"
#include "policy/programs/program_file.h"

namespace bailiff {

struct InspectedFile {
  ProgramFile file;
  std::optional<Shebang> shebang;
};

// Remembers which of the host's own files a name or a path stands for. Safe to
// share between threads.
//
// An answer costs one stat, which shows that the path still leads to the same,
// unchanged file. That cannot show a new program of the same name earlier on
// the PATH, so an answer also expires. Only the host can install one.
class ProgramCache {
 public:
  static constexpr std::chrono::milliseconds kLifetime{100};

  // Null if the word is unknown or its answer no longer holds.
  std::shared_ptr<const InspectedFile> Get(absl::string_view word);
  void Put(absl::string_view word, std::shared_ptr<const InspectedFile> found);

 private:
  struct Entry {
    std::shared_ptr<const InspectedFile> found;
    std::chrono::steady_clock::time_point expires;
  };

  std::mutex mutex_;
  absl::flat_hash_map<std::string, Entry> entries_;
};

}  // namespace bailiff

#endif  // BAILIFF_POLICY_PROGRAMS_PROGRAM_CACHE_H_
