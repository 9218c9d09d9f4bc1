#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/words/words.h"
#include "runner/registries/tools/readers.h"

namespace bailiff::registries {

absl::StatusOr<internal::Findings> ReadGo(Answers answers,
                                          const UserSettings& /*settings*/) {
  const json::Value env = JsonAnswer(answers, 0);
  internal::Findings findings;
  // A project has no say in these, so variables displace nothing.
  for (const json::Value& one : env.children) {
    if (!one.text.empty()) (*findings.mutable_variables())[one.name] = one.text;
  }
  const auto add = [&](absl::string_view place) {
    if (place.empty() || HasWord("direct off", place)) return;
    AddRegistry(
        findings,
        absl::StrCat(absl::StrContains(place, ":/") ? "" : "https://", place));
  };
  const std::string proxies = TextOf(env, "GOPROXY");
  for (const absl::string_view proxy :
       absl::StrSplit(proxies, absl::ByAnyChar(",| "))) {
    add(proxy);
  }
  // "NAME", "NAME+KEY" or "NAME+KEY URL".
  const std::string database = TextOf(env, "GOSUMDB");
  const size_t space = database.find(' ');
  add(space == database.npos ? database.substr(0, database.find('+'))
                             : database.substr(space + 1));
  return findings;
}

}  // namespace bailiff::registries
