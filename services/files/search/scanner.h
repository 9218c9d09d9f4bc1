#ifndef BAILIFF_SERVICES_FILES_SEARCH_SCANNER_H_
#define BAILIFF_SERVICES_FILES_SEARCH_SCANNER_H_

#include <cstdint>
#include <stop_token>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "bailiff/v1/search.pb.h"
#include "base/fs/directory.h"
#include "services/files/search/context.h"
#include "services/files/search/matcher.h"

namespace bailiff::file_ops {

// Searches files one after another, in a buffer that it reuses.
class Scanner {
 public:
  // Gets a match that lacks only its path. Returns whether to go on.
  using Found = Context::Found;

  Scanner(Matcher matcher, size_t context_lines)
      : matcher_(std::move(matcher)), context_lines_(context_lines) {}

  // Reads `size` bytes, and reports the lines past `skipped_lines`. False for
  // a binary file, which is not searched.
  absl::StatusOr<bool> Scan(const fs::File& file, uint64_t size,
                            uint64_t skipped_lines, const std::stop_token& stop,
                            Found found);

 private:
  // `text` starts where the last one ended, in line `line_`.
  bool ScanLines(absl::string_view text, bool more_follows, Context& context);
  bool ScanBlock(absl::string_view block, bool more_follows, Context& context);

  const Matcher matcher_;
  const size_t context_lines_;
  std::string block_;
  std::string decoded_;
  // The start of a line whose end has not been read.
  std::string unfinished_;
  // How much of that line has been dropped, because it is very long.
  uint64_t dropped_ = 0;
  uint64_t line_ = 0;
  uint64_t matched_line_ = 0;
};

}  // namespace bailiff::file_ops

#endif  // BAILIFF_SERVICES_FILES_SEARCH_SCANNER_H_
