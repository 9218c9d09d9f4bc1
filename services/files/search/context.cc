#include "services/files/search/context.h"

#include <algorithm>
#include <utility>

#include "absl/strings/strip.h"
#include "base/utf8.h"

namespace bailiff::file_ops {
namespace {

constexpr size_t kLongestExcerpt = 1 << 10;

// Takes the first line off `text`.
std::string TakeExcerpt(absl::string_view& text) {
  const absl::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  v1::SearchMatch cut;
  SetExcerpt(absl::StripSuffix(line, "\r"), 0, cut);
  return std::move(*cut.mutable_text());
}

}  // namespace

void SetExcerpt(absl::string_view line, size_t at, v1::SearchMatch& match) {
  if (line.size() > kLongestExcerpt) {
    match.set_cut(true);
    size_t start = at - std::min(at, kLongestExcerpt / 4);
    while (start < at && (line[start] & 0xC0) == 0x80) ++start;
    line = line.substr(start, kLongestExcerpt);
    line.remove_suffix(UnfinishedUtf8Suffix(line));
  }
  match.set_text(ToValidUtf8(line));
}

bool Context::AddMatch(v1::SearchMatch match) {
  if (lines_ == 0) return found_(std::move(match));
  for (std::string& line : recent_) match.add_before(std::move(line));
  recent_.clear();
  const bool go_on = Flush();
  if (go_on) held_ = std::move(match);
  return go_on;
}

void Context::AddOthers(absl::string_view text) {
  if (lines_ == 0) return;
  while (held_ && std::cmp_less(held_->after_size(), lines_) && !text.empty()) {
    held_->add_after(TakeExcerpt(text));
  }
  size_t start = text.size();
  for (size_t i = 0; i < lines_ && start > 0; ++i) {
    start = text.substr(0, start - 1).rfind('\n') + 1;
  }
  for (text.remove_prefix(start); !text.empty();) {
    recent_.push_back(TakeExcerpt(text));
    if (recent_.size() > lines_) recent_.pop_front();
  }
}

bool Context::Flush() {
  return !held_ || found_(*std::exchange(held_, std::nullopt));
}

}  // namespace bailiff::file_ops
