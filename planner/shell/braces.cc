#include "planner/shell/braces.h"

#include <algorithm>
#include <cstdlib>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace bailiff::shell {
namespace {

// Past these the word is left to run time, so that little text cannot make the
// planner do much work.
constexpr size_t kMaxBraceWords = 64;
constexpr size_t kMaxBraceSource = 512;

bool IsBareText(const Part& part) {
  return part.kind == Part::Kind::kText && !part.quoted;
}

// A number that bash prints back as it is written, with no padding.
bool ReadBound(absl::string_view text, int& value) {
  return text.size() < 8 && absl::SimpleAtoi(text, &value) &&
         absl::StrCat(value) == text;
}

bool AreLettersOfOneCase(absl::string_view a, absl::string_view b) {
  return a.size() == 1 && b.size() == 1 && absl::ascii_isalpha(a[0]) &&
         absl::ascii_isalpha(b[0]) &&
         absl::ascii_isupper(a[0]) == absl::ascii_isupper(b[0]);
}

class BraceReader {
 public:
  using Words = std::vector<Word>;

  BraceReader(const Word& word, TextPool& texts) : texts_(texts) {
    for (const Part& part : word.parts) {
      absl::string_view rest = part.text;
      while (!part.quoted && !rest.empty()) {
        const size_t size = std::max<size_t>(1, rest.find_first_of("{,}"));
        tokens_.push_back({.text = rest.substr(0, size)});
        rest.remove_prefix(tokens_.back().text.size());
      }
      if (part.quoted) tokens_.push_back(part);
    }
  }

  // Reads text and groups, up to the end of an alternative or of the word.
  std::optional<Words> ReadProduct(int depth) {
    Words product(1);
    while (next_ < tokens_.size() && !(depth > 0 && (At(",") || At("}")))) {
      if (At("}") || depth == kMaxNesting) return std::nullopt;
      if (!At("{")) {
        for (Word& word : product) word.parts.push_back(tokens_[next_]);
        ++next_;
        continue;
      }
      const std::optional<Words> group = ReadGroup(depth + 1);
      if (!group || product.size() * group->size() > kMaxBraceWords) return {};
      Words longer;
      for (const Word& head : product) {
        for (const Word& tail : *group) {
          auto& parts = longer.emplace_back(head).parts;
          parts.insert(parts.end(), tail.parts.begin(), tail.parts.end());
        }
      }
      product = std::move(longer);
    }
    return product;
  }

 private:
  bool At(absl::string_view token, size_t ahead = 0) const {
    return next_ + ahead < tokens_.size() && !tokens_[next_ + ahead].quoted &&
           tokens_[next_ + ahead].text == token;
  }

  std::optional<Words> ReadGroup(int depth) {
    if (At("}", 2) && !At(",", 1) && !tokens_[next_ + 1].quoted) {
      next_ += 3;
      return ReadSequence(tokens_[next_ - 2].text);
    }
    Words group;
    int alternatives = 0;
    do {
      ++next_;
      ++alternatives;
      const std::optional<Words> words = ReadProduct(depth);
      if (!words || group.size() + words->size() > kMaxBraceWords) return {};
      group.insert(group.end(), words->begin(), words->end());
    } while (At(","));
    if (!At("}") || alternatives == 1) return std::nullopt;
    ++next_;
    return group;
  }

  std::optional<Words> ReadSequence(absl::string_view text) {
    const std::vector<absl::string_view> ends = absl::StrSplit(text, "..");
    int first = 0;
    int last = 0;
    int step = 1;
    if (ends.size() != 2 && (ends.size() != 3 || !ReadBound(ends[2], step))) {
      return std::nullopt;
    }
    const bool letters = AreLettersOfOneCase(ends[0], ends[1]);
    if (letters) {
      first = static_cast<unsigned char>(ends[0][0]);
      last = static_cast<unsigned char>(ends[1][0]);
    } else if (!ReadBound(ends[0], first) || !ReadBound(ends[1], last)) {
      return std::nullopt;
    }
    step = std::max(1, std::abs(step));
    const size_t count = std::abs(last - first) / step + 1;
    // Each group must multiply the words, or there could be any number.
    if (count < 2 || count > kMaxBraceWords) return std::nullopt;
    Words words(count);
    for (Word& word : words) {
      word.parts.push_back(
          {.text =
               texts_.Keep(letters ? std::string(1, static_cast<char>(first))
                                   : absl::StrCat(first))});
      first += first < last ? step : -step;
    }
    return words;
  }

  TextPool& texts_;
  std::vector<Part> tokens_;
  size_t next_ = 0;
};

}  // namespace

bool MayExpandBraces(const Word& word) {
  bool opened = false;
  bool separated = false;
  char previous = '\0';
  for (const Part& part : word.parts) {
    if (!IsBareText(part)) continue;
    for (const char c : part.text) {
      if (separated && c == '}') return true;
      separated |= opened && (c == ',' || (c == '.' && previous == '.'));
      opened |= c == '{';
      previous = c;
    }
  }
  return false;
}

bool BracesMayMakeCode(const Word& word) {
  std::string bare;
  for (const Part& part : word.parts) {
    if (IsBareText(part)) absl::StrAppend(&bare, part.text);
  }
  if (absl::StrContains(bare, '$')) return true;
  // {Z..a} passes through the backquote and the backslash.
  for (size_t dots = bare.find("..", 2); dots < bare.size() - 2;
       dots = bare.find("..", dots + 1)) {
    const char first = bare[dots - 1];
    const char last = bare[dots + 2];
    if (bare[dots - 2] == '{' && absl::ascii_isalpha(first) &&
        absl::ascii_isalpha(last) &&
        absl::ascii_isupper(first) != absl::ascii_isupper(last)) {
      return true;
    }
  }
  return false;
}

std::optional<std::vector<Word>> ExpandBraces(const Word& word,
                                              TextPool& texts) {
  if (word.source.size() > kMaxBraceSource) return std::nullopt;
  for (const Part& part : word.parts) {
    if (part.kind != Part::Kind::kText) return std::nullopt;
  }
  return BraceReader(word, texts).ReadProduct(0);
}

}  // namespace bailiff::shell
