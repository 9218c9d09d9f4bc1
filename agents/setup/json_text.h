#ifndef BAILIFF_AGENTS_SETUP_JSON_TEXT_H_
#define BAILIFF_AGENTS_SETUP_JSON_TEXT_H_

#include <cstddef>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/json/value.h"

namespace bailiff::agents {

// A file of settings, changed so that every other byte stays as it was saved.
class JsonText {
 public:
  // The position of an item in each container on the way, from the top.
  using Place = std::vector<size_t>;

  // It has to be an object. Comments and trailing commas are accepted.
  static absl::StatusOr<JsonText> Parse(std::string text);

  const std::string& text() const { return text_; }
  const json::Value& root() const { return root_; }
  const json::Value& At(const Place& place) const;
  bool has_comments() const { return has_comments_; }
  bool has_trailing_commas() const { return has_trailing_commas_; }

  // These lay the new value out like the rest. In an object it needs a name.
  absl::Status Append(const Place& container, const json::Value& item);
  absl::Status Replace(const Place& place, const json::Value& value);
  // Undoes `Append`, byte for byte.
  absl::Status Remove(const Place& place);

 private:
  struct Span {
    // Of the item, with its name if it has one.
    size_t begin = 0;
    size_t value = 0;
    size_t end = 0;
  };

  Span SpanOf(const Place& place) const;
  size_t SkipBlanks(size_t at) const;
  size_t SkipValue(size_t at) const;
  std::string Margin(size_t depth) const;
  std::string Indent() const;
  absl::Status Become(std::string text);

  std::string text_;
  // The same with spaces for comments and for a byte order mark.
  std::string bare_;
  json::Value root_;
  bool has_comments_ = false;
  bool has_trailing_commas_ = false;
};

}  // namespace bailiff::agents

#endif  // BAILIFF_AGENTS_SETUP_JSON_TEXT_H_
