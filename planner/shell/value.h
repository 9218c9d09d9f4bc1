#ifndef BAILIFF_PLANNER_SHELL_VALUE_H_
#define BAILIFF_PLANNER_SHELL_VALUE_H_

#include <forward_list>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"
#include "planner/shell/syntax.h"

namespace bailiff::shell {

// What is known of a word's value before anything runs.
struct Value {
  // Any number of words, with any text.
  static Value Unknown(absl::string_view written) {
    return {.text = written, .dynamic = true, .splits = true};
  }

  bool Is(absl::string_view literal) const {
    return !dynamic && text == literal;
  }
  // What the value is sure to begin with.
  absl::string_view Start() const { return dynamic ? prefix : text; }
  bool MayBeOption() const {
    return Start().empty() ? dynamic : Start()[0] == '-';
  }

  // The value, or how it was written if it is dynamic.
  absl::string_view text;
  // Known only at run time.
  bool dynamic = false;
  // It may become no word, or several.
  bool splits = false;
  // `text` is a dynamic value but for a placeholder, such as find's {}.
  bool has_placeholder = false;
  // What a dynamic value's first word begins with.
  absl::string_view prefix;
  // Null if it did not come from shell text.
  const Word* word = nullptr;
};

// Keeps strings alive for the views that point to them.
class TextPool {
 public:
  absl::string_view Keep(std::string text) {
    return texts_.emplace_front(std::move(text));
  }

 private:
  std::forward_list<std::string> texts_;
};

}  // namespace bailiff::shell

#endif  // BAILIFF_PLANNER_SHELL_VALUE_H_
