#include "services/files/numbered_read.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "base/utf16/utf16.h"
#include "base/utf8.h"
#include "services/files/text/lines.h"

namespace bailiff::file_ops {
namespace {

constexpr size_t kNumberedBlock = 64 << 10;
constexpr size_t kLongestCharacter = 4;
constexpr uint64_t kLargestCounted = 64 << 20;

// Takes a text in pieces, none of which goes past a line's end.
class Numberer {
 public:
  Numberer(const v1::ReadFileRequest& request, uint64_t most)
      : request_(request), most_(most) {}

  bool full() const { return response_.has_next_offset(); }

  // `offset` is where the piece starts.
  void Add(absl::string_view piece, uint64_t offset) {
    const bool ends = absl::EndsWith(piece, "\n");
    const uint64_t before =
        request_.offset() - std::min(request_.offset(), offset);
    if (!full() && before < piece.size() && number_ >= request_.first_line()) {
      if (line_.empty()) line_offset_ = offset + before;
      absl::StrAppend(&line_, piece.substr(before));
      if (ends || line_.size() > most_ + kLongestCharacter) EndLine();
    }
    if (ends) ++number_;
    open_ = !ends;
  }

  v1::ReadFileResponse Finish(bool counted) {
    if (!full() && !line_.empty()) EndLine();
    if (counted) response_.set_total_lines(number_ - (open_ ? 0 : 1));
    response_.set_text(std::move(text_));
    return std::move(response_);
  }

 private:
  void EndLine() {
    absl::string_view line = WithoutLineEnd(line_);
    const std::string number = absl::StrCat(number_, "\t");
    const bool fits = text_.size() + number.size() + line.size() < most_;
    if (given_ > 0 && (!fits || given_ == request_.line_count())) {
      return StopAt(line_offset_);
    }
    if (given_++ == 0) response_.set_offset(line_offset_);
    const size_t room =
        std::max<uint64_t>(most_ - std::min<uint64_t>(most_, number.size() + 1),
                           kLongestCharacter);
    if (line.size() > room) {
      line = line.substr(0, room);
      line.remove_suffix(UnfinishedUtf8Suffix(line));
      response_.set_line_cut(true);
      StopAt(line_offset_ + line.size());
    }
    if (!IsValidUtf8(line)) response_.set_invalid_text(true);
    absl::StrAppend(&text_, number, ToValidUtf8(line), "\n");
    line_.clear();
  }

  void StopAt(uint64_t offset) {
    response_.set_next_offset(offset);
    response_.set_next_line(number_);
  }

  const v1::ReadFileRequest& request_;
  const uint64_t most_;
  v1::ReadFileResponse response_;
  std::string text_;
  uint64_t given_ = 0;
  uint64_t number_ = 1;
  // The last piece did not end its line.
  bool open_ = false;
  std::string line_;
  uint64_t line_offset_ = 0;
};

}  // namespace

absl::StatusOr<std::optional<v1::ReadFileResponse>> ReadNumbered(
    const Call& call, const fs::File& file, uint64_t size,
    const v1::ReadFileRequest& request, uint64_t most) {
  constexpr size_t kSampled = 8 << 10;
  const bool counted = size <= kLargestCounted;
  Numberer numberer(request, most);
  std::string buffer(kNumberedBlock, '\0');
  std::string decoded;
  std::optional<ByteOrder> utf16;
  // In the file, and in its text. They differ for UTF-16.
  uint64_t read = 0;
  uint64_t offset = 0;
  for (bool more = true;
       more && !(numberer.full() && (!counted || read > size));) {
    RETURN_IF_ERROR(call.CheckNotCancelled());
    ASSIGN_OR_RETURN(const size_t count, file.ReadAt(read, buffer));
    more = count == buffer.size();
    absl::string_view block(buffer.data(), count);
    if (read == 0) utf16 = TakeUtf16Mark(block);
    if (read == 0 && !utf16) {
      if (absl::StrContains(block.substr(0, kSampled), '\0'))
        return std::nullopt;
      if (absl::ConsumePrefix(&block, kByteOrderMark)) {
        offset = kByteOrderMark.size();
      }
    }
    read += count;
    if (utf16) {
      decoded.clear();
      DecodeUtf16(*utf16, block, decoded);
      // The start of a character is read again with its end.
      read -= block.size();
      block = decoded;
    }
    while (!block.empty()) {
      const absl::string_view piece = TakeLine(block);
      numberer.Add(piece, offset);
      offset += piece.size();
    }
  }
  return numberer.Finish(counted);
}

}  // namespace bailiff::file_ops
