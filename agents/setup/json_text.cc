#include "agents/setup/json_text.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "agents/json_tree.h"
#include "base/json/object.h"
#include "base/status_macros.h"

namespace bailiff::agents {
namespace {

constexpr char kBlanks[] = " \t\r\n";

// From its opening quote to past its closing one.
size_t SkipString(absl::string_view text, size_t at) {
  for (++at; at < text.size() && text[at] != '"'; ++at) {
    if (text[at] == '\\') ++at;
  }
  return std::min(at + 1, text.size());
}

// Returns whether there were any.
bool BlankOutComments(std::string& text) {
  bool any = false;
  for (size_t at = 0; at < text.size();) {
    size_t end = at;
    if (text.compare(at, 2, "//") == 0) {
      end = std::min(text.find_first_of("\r\n", at), text.size());
    } else if (text.compare(at, 2, "/*") == 0) {
      const size_t close = text.find("*/", at + 2);
      if (close != text.npos) end = close + 2;
    }
    any |= end != at;
    if (end == at) at = text[at] == '"' ? SkipString(text, at) : at + 1;
    for (; at < end; ++at) {
      if (text[at] != '\n') text[at] = ' ';
    }
  }
  return any;
}

// Whether more text on its last line would be part of a comment.
bool EndsInComment(std::string text) {
  text += 'x';
  BlankOutComments(text);
  return text.back() != 'x';
}

bool BlankOutTrailingCommas(std::string& text) {
  bool any = false;
  for (size_t at = 0; at < text.size();
       at = text[at] == '"' ? SkipString(text, at) : at + 1) {
    if (text[at] != ',') continue;
    const size_t next = text.find_first_not_of(kBlanks, at + 1);
    if (next != text.npos && (text[next] == '}' || text[next] == ']')) {
      text[at] = ' ';
      any = true;
    }
  }
  return any;
}

}  // namespace

absl::StatusOr<JsonText> JsonText::Parse(std::string text) {
  JsonText parsed;
  RETURN_IF_ERROR(parsed.Become(std::move(text)));
  return parsed;
}

absl::Status JsonText::Become(std::string text) {
  bare_ = text_ = std::move(text);
  if (bare_.starts_with("\xef\xbb\xbf")) bare_.replace(0, 3, "   ");
  has_comments_ = BlankOutComments(bare_);
  std::string strict = bare_;
  has_trailing_commas_ = BlankOutTrailingCommas(strict);
  root_ = {};
  RETURN_IF_ERROR(json::Parse(strict, root_));
  return root_.type == json::Value::kObject
             ? absl::OkStatus()
             : absl::InvalidArgumentError("it holds no JSON object");
}

const json::Value& JsonText::At(const Place& place) const {
  const json::Value* value = &root_;
  for (const size_t position : place) value = &value->children[position];
  return *value;
}

size_t JsonText::SkipBlanks(size_t at) const {
  return bare_.find_first_not_of(kBlanks, at);
}

size_t JsonText::SkipValue(size_t at) const {
  if (bare_[at] == '"') return SkipString(bare_, at);
  if (bare_[at] != '{' && bare_[at] != '[') {
    return bare_.find_first_of(" \t\r\n,]}", at);
  }
  for (++at; bare_[at] != '}' && bare_[at] != ']';) {
    const bool opens = bare_[at] == '"' || bare_[at] == '{' || bare_[at] == '[';
    at = opens ? SkipValue(at) : at + 1;
  }
  return at + 1;
}

JsonText::Span JsonText::SpanOf(const Place& place) const {
  Span span{SkipBlanks(0), SkipBlanks(0), SkipValue(SkipBlanks(0))};
  for (const size_t position : place) {
    const bool named = bare_[span.value] == '{';
    // At the bracket, and then at each comma.
    size_t at = span.value;
    for (size_t i = 0; i <= position; ++i) {
      span.value = span.begin = SkipBlanks(at + 1);
      if (named) span.value = SkipBlanks(SkipBlanks(SkipValue(span.begin)) + 1);
      span.end = SkipValue(span.value);
      at = SkipBlanks(span.end);
    }
  }
  return span;
}

// Empty if the settings are all on one line.
std::string JsonText::Indent() const {
  if (root_.children.empty()) return "  ";
  const Span all = SpanOf({});
  if (bare_.find('\n', all.begin) >= all.end) return "";
  const size_t first = SpanOf({0}).begin;
  const size_t margin = text_.find_last_not_of(" \t", first - 1) + 1;
  return text_[margin - 1] == '\n' && margin < first
             ? text_.substr(margin, first - margin)
             : "  ";
}

std::string JsonText::Margin(size_t depth) const {
  const std::string indent = Indent();
  if (indent.empty()) return "";
  std::string margin = text_.find("\r\n") == text_.npos ? "\n" : "\r\n";
  for (size_t i = 0; i < depth; ++i) margin += indent;
  return margin;
}

absl::Status JsonText::Append(const Place& container, const json::Value& item) {
  const json::Value& parent = At(container);
  const size_t close = SpanOf(container).end - 1;
  const std::string margin = Margin(container.size() + 1);
  std::string added = margin;
  if (parent.type == json::Value::kObject) {
    absl::StrAppend(&added, json::Quote(item.name),
                    margin.empty() ? ":" : ": ");
  }
  added += PrintTree(item, margin, Indent());
  // After any comment, and before the blanks that lead to the bracket.
  const size_t at = text_.find_last_not_of(kBlanks, close - 1) + 1;
  if (SpanOf(container).value + 1 == close) added += Margin(container.size());
  std::string text = text_;
  text.insert(at, added);
  const size_t last = bare_.find_last_not_of(kBlanks, close - 1);
  if (!parent.children.empty()) {
    text.insert(bare_[last] == ',' ? at + added.size() : last + 1, ",");
  }
  return Become(std::move(text));
}

absl::Status JsonText::Replace(const Place& place, const json::Value& value) {
  const Span span = SpanOf(place);
  return Become(std::string(text_).replace(
      span.value, span.end - span.value,
      PrintTree(value, Margin(place.size()), Indent())));
}

absl::Status JsonText::Remove(const Place& place) {
  const Span span = SpanOf(place);
  const size_t before = bare_.find_last_not_of(kBlanks, span.begin - 1);
  const size_t after = SkipBlanks(span.end);
  size_t begin = text_.find_last_not_of(kBlanks, span.begin - 1) + 1;
  size_t end = span.end;
  std::string text = text_;
  if (bare_[after] == ',') {
    text.erase(after, 1);
  } else if (bare_[before] != ',' && begin == before + 1 &&
             text_.substr(end, after - end) == Margin(place.size() - 1)) {
    end = after;
  }
  // A comment before it must not swallow what follows it on its line.
  if (EndsInComment(text.substr(0, begin)) && text[end] != '\r' &&
      text[end] != '\n') {
    begin = span.begin;
  }
  text.erase(begin, end - begin);
  if (bare_[after] != ',' && bare_[before] == ',') text.erase(before, 1);
  return Become(std::move(text));
}

}  // namespace bailiff::agents
