#ifndef BAILIFF_PLANNER_SHELL_CURSOR_H_
#define BAILIFF_PLANNER_SHELL_CURSOR_H_

#include <algorithm>
#include <cstddef>

#include "absl/strings/string_view.h"

namespace bailiff::shell {

// A place in shell text, which holds no NUL. A backslash and a newline may come
// between any two characters, even those of one operator, and count as nothing.
// `Rest` and `Take` are for the places where they do count.
class Cursor {
 public:
  explicit Cursor(absl::string_view text)
      : at_(text.data()), end_(text.data() + text.size()) {}

  // The next character, or NUL at the end.
  char Peek() {
    while (end_ - at_ >= 2 && at_[0] == '\\' && at_[1] == '\n') at_ += 2;
    return at_ == end_ ? '\0' : *at_;
  }

  // The character after the next.
  char PeekSecond() {
    if (Peek() == '\0') return '\0';
    Cursor ahead = *this;
    ++ahead.at_;
    return ahead.Peek();
  }

  bool Accept(char c) {
    if (Peek() != c) return false;
    ++at_;
    return true;
  }

  bool Accept(absl::string_view token) {
    if (Peek() != token[0]) return false;
    Cursor ahead = *this;
    for (const char c : token) {
      if (!ahead.Accept(c)) return false;
    }
    *this = ahead;
    return true;
  }

  bool Sees(absl::string_view token) const {
    return Cursor(*this).Accept(token);
  }

  absl::string_view Rest() const {
    return {at_, static_cast<size_t>(end_ - at_)};
  }

  // Up to `count` bytes, exactly as written.
  absl::string_view Take(size_t count) {
    const absl::string_view taken(at_, std::min(count, Rest().size()));
    at_ += taken.size();
    return taken;
  }

  const char* at() const { return at_; }
  absl::string_view Since(const char* start) const {
    return {start, static_cast<size_t>(at_ - start)};
  }

 private:
  const char* at_;
  const char* end_;
};

}  // namespace bailiff::shell

#endif  // BAILIFF_PLANNER_SHELL_CURSOR_H_
