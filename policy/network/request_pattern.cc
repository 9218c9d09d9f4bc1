#include "policy/network/request_pattern.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/url.h"
#include "base/utf8.h"
#include "policy/glob/glob.h"

namespace bailiff::ports {
namespace {

constexpr size_t kMostPathBytes = 8 << 10;
constexpr size_t kMostMeanings = 8;
constexpr int kMostDecodings = 3;

constexpr absl::string_view kMethodHeaders[] = {
    "x-http-method", "x-http-method-override", "x-method-override"};
// PHP reads a dot in a name as an underscore.
constexpr absl::string_view kMethodParameters[] = {"_METHOD", ".METHOD",
                                                   "$HTTPMETHOD"};
constexpr absl::string_view kPathHeaders[] = {
    "x-original-url", "x-original-uri", "x-rewrite-url", "x-forwarded-uri"};

bool IsMethod(absl::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return absl::ascii_isupper(c) || c == '-' || c == '_';
  });
}

// As a strict server reads it: only a slash that is written as one divides.
std::string StrictReading(absl::string_view path) {
  return PercentDecode(
      absl::StrReplaceAll(path, {{"%2f", "%252f"}, {"%2F", "%252f"}}));
}

// As the most lenient does. Nothing if servers differ on where it leads.
std::optional<std::string> LenientReading(absl::string_view path) {
  std::string decoded(path);
  for (int i = 0; i < kMostDecodings; ++i) decoded = PercentDecode(decoded);
  if (!absl::StartsWith(path, "/") || path.size() > kMostPathBytes ||
      PercentDecode(decoded) != decoded || !IsValidUtf8(decoded) ||
      absl::StrContains(absl::AsciiStrToLower(path), "%u") ||
      std::ranges::any_of(decoded, absl::ascii_iscntrl)) {
    return std::nullopt;
  }
  std::string reading;
  for (absl::string_view part :
       absl::StrSplit(decoded, absl::ByAnyChar("/\\"), absl::SkipEmpty())) {
    part = part.substr(0, part.find(';'));
    // A second decoding may find a query, and Windows drops spaces.
    const absl::string_view bare =
        absl::StripAsciiWhitespace(part.substr(0, part.find_first_of("?#")));
    if (bare == "." || bare == "..") return std::nullopt;
    if (!part.empty()) absl::StrAppend(&reading, "/", part);
  }
  return reading.empty() || decoded.ends_with('/') ? reading + "/" : reading;
}

bool PathMatches(absl::string_view pattern, absl::string_view path) {
  // Only the star is special.
  return MatchesParts(
      absl::StrReplaceAll(pattern,
                          {{"\\", "\\\\"}, {"?", "\\?"}, {"[", "\\["}}),
      path, '/');
}

absl::Status BadRequestField(absl::string_view field, const std::string& value,
                             absl::string_view why) {
  return absl::InvalidArgumentError(absl::StrCat(
      field, " \"", EscapeForDisplay(value.substr(0, 300)), "\": ", why));
}

void AddMeaning(std::string meaning, std::vector<std::string>& meanings) {
  if (meanings.size() >= kMostMeanings) {
    // No list of methods or paths has this.
    meanings.back().clear();
  } else if (std::ranges::count(meanings, meaning) == 0) {
    meanings.push_back(std::move(meaning));
  }
}

std::string WithoutQuery(absl::string_view target) {
  return std::string(target.substr(0, target.find('?')));
}

}  // namespace

std::string HeaderKey(absl::string_view name) {
  std::string key = absl::AsciiStrToLower(name);
  std::ranges::replace_if(
      key, [](char c) { return !absl::ascii_isalnum(c); }, '-');
  return key;
}

RequestMeanings::RequestMeanings(absl::string_view method,
                                 absl::string_view target, bool has_body)
    : methods{std::string(method)}, paths{WithoutQuery(target)} {
  // It sends, whatever it calls itself.
  if (has_body && (method == "GET" || method == "HEAD")) {
    methods.emplace_back("POST");
  }
  for (const absl::string_view entry :
       absl::StrSplit(target.substr(paths[0].size()), absl::ByAnyChar("?&;"))) {
    const std::pair<std::string, std::string> parameter = absl::StrSplit(
        absl::AsciiStrToUpper(PercentDecode(entry)), absl::MaxSplits('=', 1));
    // PHP drops the spaces before a name, and ends it at these.
    absl::string_view name = parameter.first;
    name.remove_prefix(std::min(name.find_first_not_of("+ "), name.size()));
    name = name.substr(0, name.find_first_of({"[\0", 2}));
    if (std::ranges::count(kMethodParameters, name) > 0) {
      AddMeaning(parameter.second, methods);
    }
  }
}

void RequestMeanings::AddHeader(absl::string_view name,
                                absl::string_view value) {
  const std::string key = HeaderKey(name);
  if (std::ranges::count(kMethodHeaders, key) > 0) {
    AddMeaning(absl::AsciiStrToUpper(value), methods);
  } else if (std::ranges::count(kPathHeaders, key) > 0) {
    AddMeaning(WithoutQuery(value), paths);
  }
}

v1::RequestRule RequestMeanings::AsRule(const std::string& host) const {
  v1::RequestRule rule;
  rule.add_host(host);
  if (std::ranges::all_of(methods, IsMethod)) {
    rule.mutable_method()->Add(methods.begin(), methods.end());
  }
  if (std::ranges::all_of(paths, [](const std::string& path) {
        return IsValidUtf8(path) && LenientReading(path).has_value();
      })) {
    rule.mutable_path()->Add(paths.begin(), paths.end());
  }
  return rule;
}

bool IsLocalhost(const HostName& host) {
  return host.text == "localhost" || host.address == net::kLoopbackV4 ||
         host.address == net::kLoopbackV6;
}

absl::StatusOr<RequestPattern> RequestPattern::Compile(
    const v1::RequestRule& rule) {
  if (rule.host().empty()) return absl::InvalidArgumentError("needs a host");
  RequestPattern pattern;
  pattern.rule_ = rule;
  for (const std::string& text : rule.host()) {
    absl::StatusOr<HostPattern> host = HostPattern::Parse(text);
    if (!host.ok())
      return BadRequestField("host", text, host.status().message());
    pattern.hosts_.push_back(*std::move(host));
  }
  for (std::string& method : *pattern.rule_.mutable_method()) {
    if (!IsMethod(absl::AsciiStrToUpper(method))) {
      return BadRequestField("method", method,
                             "write one method, such as GET, or none for all");
    }
    absl::AsciiStrToUpper(&method);
  }
  for (const std::string& path : rule.path()) {
    if (!LenientReading(path) || path.find_first_of("?#") != path.npos) {
      return BadRequestField(
          "path", path,
          "a path starts with a slash, and has no query and no part . or ..");
    }
  }
  return pattern;
}

bool RequestPattern::NamesHost(const HostName& host, uint16_t port) const {
  return std::ranges::any_of(hosts_, [&](const HostPattern& pattern) {
    return pattern.Matches(host, port) ||
           (IsLocalhost(host) && pattern.AsLocalhost(port).has_value());
  });
}

bool RequestPattern::CoversPath(const std::string& path) const {
  const std::optional<std::string> lenient = LenientReading(path);
  if (!lenient) return false;
  const std::string strict = StrictReading(path);
  return std::ranges::any_of(rule_.path(), [&](const std::string& pattern) {
    return PathMatches(StrictReading(pattern), strict) &&
           PathMatches(LenientReading(pattern).value_or(""), *lenient);
  });
}

bool RequestPattern::Covers(const RequestMeanings& request) const {
  const auto has_method = [&](const std::string& method) {
    return std::ranges::count(rule_.method(), method) > 0;
  };
  const auto has_path = [&](const std::string& path) {
    return CoversPath(path);
  };
  return (rule_.method().empty() ||
          std::ranges::all_of(request.methods, has_method)) &&
         (rule_.path().empty() || std::ranges::all_of(request.paths, has_path));
}

std::string SpellRequests(const v1::RequestRule& rule) {
  std::vector<std::string> fields;
  const auto add = [&](absl::string_view name, const auto& values) {
    for (const std::string& value : values) {
      fields.push_back(absl::StrCat(name, ": \"", absl::CEscape(value), "\""));
    }
  };
  add("host", rule.host());
  add("method", rule.method());
  add("path", rule.path());
  return absl::StrJoin(fields, " ");
}

std::string AllowRequestLine(const v1::RequestRule& rule) {
  return absl::StrCat("network { allow_request { ", SpellRequests(rule),
                      " } }");
}

}  // namespace bailiff::ports
