#include "runner/registries/tools/readers.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/json/read.h"
#include "re2/re2.h"

namespace bailiff::registries {
namespace {

// Takes a key or a value off the start of `text`. A plain one ends at a
// comment, at ": ", or at one of `stops`.
std::string TakeYamlScalar(absl::string_view& text, absl::string_view stops) {
  text = absl::StripLeadingAsciiWhitespace(text);
  if (absl::StartsWith(text, "\"") || absl::StartsWith(text, "'")) {
    const size_t end = std::min(text.find(text[0], 1), text.size());
    std::string scalar(text.substr(1, end - 1));
    text = absl::ClippedSubstr(text, end + 1);
    return scalar;
  }
  size_t end = 0;
  for (; end < text.size() && !absl::StrContains(stops, text[end]); ++end) {
    const bool last =
        end + 1 == text.size() || absl::ascii_isspace(text[end + 1]);
    const bool first = end == 0 || absl::ascii_isspace(text[end - 1]);
    if ((text[end] == ':' && last) || (text[end] == '#' && first)) break;
  }
  std::string scalar(absl::StripTrailingAsciiWhitespace(text.substr(0, end)));
  text.remove_prefix(end);
  return scalar;
}

bool TakeYamlMark(absl::string_view& text, absl::string_view mark) {
  text = absl::StripLeadingAsciiWhitespace(text);
  return absl::ConsumePrefix(&text, mark);
}

// Takes "key: value" off the start of `text`, where the value may be a mapping
// in braces. Null if it is not that.
json::Value* TakeYamlMember(absl::string_view& text, json::Value& object,
                            size_t braces) {
  const absl::string_view stops = braces > 0 ? ",}" : "";
  std::string name = TakeYamlScalar(text, stops);
  if (braces > json::kMaxDepth || !TakeYamlMark(text, ":")) return nullptr;
  json::Value& member = object.children.emplace_back();
  member.name = std::move(name);
  if (TakeYamlMark(text, "{")) {
    while (TakeYamlMember(text, member, braces + 1) != nullptr &&
           TakeYamlMark(text, ",")) {
    }
    TakeYamlMark(text, "}");
  } else {
    member.text = TakeYamlScalar(text, stops);
  }
  member.type =
      member.text.empty() ? json::Value::kObject : json::Value::kString;
  return &member;
}

}  // namespace

json::Value ReadYamlMappings(absl::string_view text) {
  json::Value top;
  if (json::Parse(text, top).ok()) return top;
  top = {.type = json::Value::kObject};
  // The members that are still open, each with its indentation.
  std::vector<std::pair<size_t, json::Value*>> open;
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    const size_t indentation = line.find_first_not_of(' ');
    if (indentation == line.npos ||
        absl::StrContains("#-", line[indentation])) {
      continue;
    }
    while (!open.empty() && open.back().first >= indentation) open.pop_back();
    json::Value& parent = open.empty() ? top : *open.back().second;
    json::Value* member = TakeYamlMember(line, parent, 0);
    if (member != nullptr && open.size() < json::kMaxDepth) {
      open.emplace_back(indentation, member);
    }
  }
  return top;
}

json::Value JsonAnswer(Answers answers, size_t index) {
  json::Value value;
  if (index < answers.size() && json::Parse(answers[index], value).ok()) {
    return value;
  }
  return {.type = json::Value::kObject};
}

std::string TextOf(const json::Value& object, absl::string_view member) {
  const json::Value* found = object.Find(member);
  return found == nullptr || found->type == json::Value::kNull ? ""
                                                               : found->text;
}

std::span<const json::Value> MembersOf(const json::Value& object,
                                       absl::string_view member) {
  const json::Value* found = object.Find(member);
  if (found == nullptr) return {};
  return found->children;
}

internal::Registry& AddRegistry(internal::Findings& findings,
                                absl::string_view url,
                                internal::Registry::Kind kind) {
  internal::Registry& registry = *findings.add_registries();
  registry.set_url(std::string(url));
  registry.set_kind(kind);
  return registry;
}

std::string ExpandVariables(std::string text, const UserSettings& settings) {
  static const RE2* const kUse =
      new RE2(R"((?s)(.*?)\$\{(\w+)\??(?::?-([^}]*))?\}(.*))");
  std::string done;
  for (std::string before, name, fallback, rest;
       RE2::FullMatch(text, *kUse, &before, &name, &fallback, &rest);
       text = rest) {
    const std::string value = settings.Variable(name);
    done += before + (value.empty() ? fallback : value);
  }
  return done + text;
}

absl::StatusOr<internal::Findings> ReadFindings(
    Answers answers, const UserSettings& /*settings*/) {
  internal::Findings findings;
  // The first is whatever the tool and the user's own scripts printed.
  if (answers.size() < 2 ||
      !json::ReadMessage(JsonAnswer(answers, 1), "", findings).ok()) {
    return absl::UnknownError("its answer could not be read");
  }
  return findings;
}

}  // namespace bailiff::registries
