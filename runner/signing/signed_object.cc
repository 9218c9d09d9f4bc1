#include "runner/signing/signed_object.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "re2/re2.h"

namespace bailiff::signing {
namespace {

constexpr char kObjectId[] = "[0-9a-f]{40}(?:[0-9a-f]{24})?";
constexpr char kPerson[] = R"([^<>\n]*<[^<>\n]*> -?\d+ [+-]\d{4,6}\n)";
// Such as `encoding` and `mergetag`. Amending keeps those of other tools.
constexpr char kOtherHeaders[] = R"((?:[\w-]+ [^\n]*\n(?: [^\n]*\n)*)*)";

// A name may be in any encoding.
const RE2* HeadersPattern(const auto&... parts) {
  return new RE2(absl::StrCat(parts...), RE2::Latin1);
}

}  // namespace

std::optional<std::string> DescribeSignable(absl::string_view object) {
  static const RE2* const kCommit = HeadersPattern(
      "tree (", kObjectId, ")\n(?:parent ", kObjectId, "\n)*author ", kPerson,
      "committer ", kPerson, kOtherHeaders);
  static const RE2* const kTag =
      HeadersPattern("object (", kObjectId, ")\ntype (commit|tree|blob|tag)\n",
                     R"(tag ([^\x00-\x20\x7f]+)\ntagger )", kPerson);
  const size_t end = object.find("\n\n");
  if (end == object.npos || absl::StrContains(object, '\0'))
    return std::nullopt;
  const std::string headers(object.substr(0, end + 1));
  // Git's server takes any signed text with these for a push's certificate.
  static const RE2* const kOfAPush =
      HeadersPattern("\n(?:certificate|pusher|pushee|nonce|push-option) ");
  if (RE2::PartialMatch(headers, *kOfAPush)) return std::nullopt;
  std::string id;
  if (RE2::FullMatch(headers, *kCommit, &id)) {
    return "a commit of the tree " + id;
  }
  if (std::string type, name;
      RE2::FullMatch(headers, *kTag, &id, &type, &name)) {
    return absl::StrCat("the tag ", name, " of the ", type, " ", id);
  }
  return std::nullopt;
}

}  // namespace bailiff::signing
