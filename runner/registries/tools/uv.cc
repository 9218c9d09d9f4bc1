// uv prints its indexes but not their names and roles, so commands get the
// user's own files, less what would not work or must not be seen.

#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "re2/re2.h"
#include "runner/registries/address.h"
#include "runner/registries/tools/readers.h"

namespace bailiff::registries {
namespace {

std::string UvFileForCommands(std::string text) {
  // A comment may hold an old token.
  RE2::GlobalReplace(&text, R"(("(?:\\.|[^"\\\n])*"|'[^'\n]*')|#.*)", "\\1");
  RE2::GlobalReplace(
      &text, R"((?m)^\s*(cache-dir|keyring-provider|https?-proxy)\s*=.*)", "");
  // As in `extra-build-variables`.
  RE2::GlobalReplace(
      &text,
      R"((?i)((?:^|[\s{,.])["']?[\w-]*(?:token|secret|password|[_-]key)["']?\s*=\s*))"
      R"((?:"(?:\\.|[^"\\\n])+"|'[^'\n]+'))",
      "\\1\"\"");
  // It would not go on without a login.
  RE2::GlobalReplace(&text, R"((authenticate\s*=\s*)["']always["'])",
                     "\\1\"auto\"");
  return text;
}

void AddEachUrl(const std::string& text, internal::Findings& findings) {
  re2::StringPiece rest(text);
  for (std::string url;
       RE2::FindAndConsume(&rest, R"((https?://[^\s"']+))", &url);) {
    AddRegistry(findings, url, internal::Registry::PYTHON_INDEX);
  }
}

// An index's login may be in variables that have its name.
void AddNamedIndex(std::string name, const std::string& url,
                   const UserSettings& settings, internal::Findings& findings) {
  RE2::GlobalReplace(&name, "[^A-Za-z0-9]", "_");
  const std::string lead = "UV_INDEX_" + absl::AsciiStrToUpper(name);
  internal::Registry& index =
      AddRegistry(findings, url, internal::Registry::PYTHON_INDEX);
  index.set_user(settings.Variable(lead + "_USERNAME"));
  index.set_password(settings.Variable(lead + "_PASSWORD"));
}

}  // namespace

absl::StatusOr<internal::Findings> ReadUv(Answers answers,
                                          const UserSettings& settings) {
  internal::Findings findings;
  for (const auto& [role, name] : {std::pair("system", "/etc/uv/uv.toml"),
                                   std::pair("user", ".config/uv/uv.toml")}) {
    const auto files = settings.FilesOf(role);
    const std::string text =
        files.empty() ? "" : UvFileForCommands(files.back()->text);
    if (!files.empty() || name[0] != '/')
      (*findings.mutable_files())[name] = text;
    // Each piece is a table, or one in braces.
    for (const absl::string_view piece :
         absl::StrSplit(text, absl::ByAnyChar("[{"))) {
      const std::string table(piece);
      std::string index_name;
      std::string url;
      RE2::PartialMatch(table, R"(\bname\s*=\s*["']([^"']+))", &index_name);
      if (RE2::PartialMatch(table, R"((?:^|[\s,])url\s*=\s*["']([^"']+))",
                            &url)) {
        AddNamedIndex(index_name, url, settings, findings);
      }
    }
  }
  const std::string listed =
      absl::StrCat(settings.Variable("UV_INDEX"), " ",
                   settings.Variable("UV_DEFAULT_INDEX"));
  re2::StringPiece rest(listed);
  for (std::string name, url;
       RE2::FindAndConsume(&rest, R"(([\w.-]+)=(http\S+))", &name, &url);) {
    AddNamedIndex(name, url, settings, findings);
  }
  AddEachUrl(answers[0], findings);
  return findings;
}

}  // namespace bailiff::registries
