#include "planner/scripts/manifest.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <iterator>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/utf8.h"
#include "nlohmann/json.hpp"
#include "planner/scripts/word_list.h"

namespace bailiff::scripts {
namespace {

constexpr size_t kMaxJsonDepth = 1000;

// Tells how far the parser has read, which its events do not.
struct TrackingIterator {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  reference operator*() const { return *at; }
  TrackingIterator& operator++() {
    *reached = ++at;
    return *this;
  }
  bool operator==(const TrackingIterator&) const = default;

  const char* at;
  const char** reached;
};

// Fills a manifest from the parser's events, so that no tree is built.
class ManifestReader {
 public:
  explicit ManifestReader(absl::string_view text)
      : text_(text), reached_(text.data()), counted_(text.data()) {}

  absl::StatusOr<Manifest> Read() && {
    if (!nlohmann::json::sax_parse(
            TrackingIterator{text_.data(), &reached_},
            TrackingIterator{text_.data() + text_.size(), &reached_}, this)) {
      return error_;
    }
    if (!is_object_) return absl::InvalidArgumentError("not a JSON object");
    if (only_bin_ && !manifest_.name.empty()) {
      manifest_.bin[std::string(WithoutScope(manifest_.name))] = *only_bin_;
    }
    return std::move(manifest_);
  }

  bool null() { return Value(); }
  bool number_integer(int64_t) { return Value(); }
  bool number_unsigned(uint64_t) { return Value(); }
  bool number_float(double, const std::string&) { return Value(); }
  bool binary(nlohmann::json::binary_t&) { return Value(); }
  bool boolean(bool value) {
    Value(value);
    if (At(1, "gypfile")) manifest_.gypfile = value;
    return true;
  }
  bool string(std::string& value) {
    Value();
    Keep(value);
    return true;
  }
  bool start_object(size_t) {
    is_object_ |= depth_ == 0;
    return Open(false);
  }
  bool start_array(size_t) { return Open(true); }
  bool end_object() { return Close(); }
  bool end_array() { return Close(); }
  bool key(std::string& name) {
    if (depth_ <= path_.size()) path_[depth_ - 1].key = name;
    if (At(2, "scripts")) CountLines();
    return true;
  }
  bool parse_error(size_t, const std::string&, const std::exception&) {
    CountLines();
    error_ = absl::InvalidArgumentError(
        absl::StrCat("not valid JSON at line ", line_));
    return false;
  }

 private:
  struct Level {
    std::string key;
    // For an array, whose indexes are its keys as in JavaScript.
    std::optional<size_t> next_index;
  };

  bool At(size_t depth, absl::string_view field) const {
    return depth_ == depth && path_[0].key == field;
  }

  void CountLines() {
    line_ += std::count(counted_, reached_, '\n');
    counted_ = reached_;
  }

  bool Open(bool array) {
    Value();
    if (++depth_ > kMaxJsonDepth) {
      error_ = absl::ResourceExhaustedError(
          absl::StrCat("nested more than ", kMaxJsonDepth, " deep"));
      return false;
    }
    if (depth_ <= path_.size()) {
      path_[depth_ - 1] = {};
      if (array) path_[depth_ - 1].next_index = 0;
    }
    return true;
  }

  bool Close() {
    --depth_;
    return true;
  }

  // Any value starts by undoing an earlier one under the same key.
  bool Value(bool maybe_true = true) {
    if (depth_ == 0 || depth_ > path_.size()) return true;
    if (Level& level = path_[depth_ - 1]; level.next_index) {
      level.key = absl::StrCat((*level.next_index)++);
    }
    if (depth_ == 1) Forget(path_[0].key);
    const std::string& key = path_[1].key;
    if (At(2, "scripts")) manifest_.scripts.erase(key);
    if (At(2, "bin")) manifest_.bin.erase(key);
    if (At(2, "pnpm")) manifest_.pnpm_keys.push_back(key);
    if (At(2, "workspaces") && key == "packages") manifest_.workspaces.clear();
    if (At(3, "dependenciesMeta") && path_[2].key == "built" && maybe_true &&
        (manifest_.built.empty() || manifest_.built.back() != key)) {
      manifest_.built.push_back(key);
    }
    return true;
  }

  void Forget(absl::string_view field) {
    if (field == "name") manifest_.name.clear();
    if (field == "version") manifest_.version.clear();
    if (field == "gypfile") manifest_.gypfile = true;
    if (field == "workspaces") manifest_.workspaces.clear();
    if (field == "scripts") {
      manifest_.scripts.clear();
      manifest_.script_order.clear();
    }
    if (field == "bin") {
      manifest_.bin.clear();
      only_bin_.reset();
    }
  }

  void Keep(const std::string& value) {
    const std::string& key = path_[1].key;
    if (At(2, "scripts")) {
      manifest_.scripts[key] = {value, line_};
      manifest_.script_order.push_back(key);
    } else if (At(1, "name")) {
      manifest_.name = value;
    } else if (At(1, "version")) {
      manifest_.version = value;
    } else if (At(1, "packageManager")) {
      manifest_.package_manager = value;
    } else if (At(2, "peerDependencies")) {
      manifest_.dependencies.try_emplace(key, value);
    } else if (At(1, "bin")) {
      only_bin_ = value;
    } else if (At(2, "bin")) {
      manifest_.bin[std::string(BaseName(path_[1].next_index ? value : key))] =
          value;
    } else if ((At(2, "workspaces") && path_[1].next_index) ||
               (At(3, "workspaces") && key == "packages")) {
      manifest_.workspaces.push_back(value);
    } else if (depth_ == 2 &&
               HasWord("dependencies devDependencies optionalDependencies",
                       path_[0].key)) {
      manifest_.dependencies[key] = value;
    }
  }

  absl::string_view text_;
  const char* reached_;
  const char* counted_;
  size_t line_ = 1;
  size_t depth_ = 0;
  std::array<Level, 3> path_;
  bool is_object_ = false;
  std::optional<std::string> only_bin_;
  Manifest manifest_;
  absl::Status error_;
};

// JavaScript accepts half a surrogate pair, as in "\ud83d", and writes it out
// as U+FFFD. The parser refuses one, which would leave the scripts unread.
std::string WithoutLoneSurrogates(std::string text) {
  const auto is_half = [&](size_t at, absl::string_view digits) {
    return at + 6 <= text.size() && text.compare(at, 2, "\\u") == 0 &&
           absl::ascii_tolower(text[at + 2]) == 'd' &&
           absl::StrContains(digits, absl::ascii_tolower(text[at + 3]));
  };
  for (size_t at = text.find('\\'); at != text.npos;
       at = text.find('\\', at + 2)) {
    if (is_half(at, "89ab") && is_half(at + 6, "cdef")) {
      at += 6;
    } else if (is_half(at, "89abcdef")) {
      text.replace(at + 2, 4, "fffd");
    }
  }
  return text;
}

}  // namespace

const Script* Manifest::Find(absl::string_view script) const {
  const auto found = scripts.find(script);
  return found == scripts.end() ? nullptr : &found->second;
}

std::vector<absl::string_view> Manifest::ScriptNames() const {
  std::vector<absl::string_view> names;
  absl::flat_hash_set<absl::string_view> seen;
  for (const std::string& script : script_order) {
    if (scripts.contains(script) && seen.insert(script).second) {
      names.emplace_back(script);
    }
  }
  return names;
}

absl::StatusOr<Manifest> ParseManifest(absl::string_view text) {
  // Node replaces bad bytes, such as an author's name in Latin-1, and reads on.
  const std::string clean = WithoutLoneSurrogates(ToValidUtf8(text));
  return ManifestReader(clean).Read();
}

absl::string_view WithoutScope(absl::string_view package) {
  return absl::StartsWith(package, "@") ? BaseName(package) : package;
}

}  // namespace bailiff::scripts
