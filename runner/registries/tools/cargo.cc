#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/json/object.h"
#include "re2/re2.h"
#include "runner/registries/tools/readers.h"

namespace bailiff::registries {
namespace {

// Cargo's name for its default source.
constexpr char kDefaultSource[] = "crates-io";

struct NamedRegistry {
  std::string index;
  std::string token;
};

std::string AsCargoVariable(absl::string_view name) {
  return absl::StrReplaceAll(absl::AsciiStrToUpper(name), {{"-", "_"}});
}

// Cargo's list leaves out what variables say.
std::map<std::string, NamedRegistry> NamedRegistries(
    const json::Value& config, const UserSettings& settings) {
  std::map<std::string, NamedRegistry> named;
  for (const json::Value& one : MembersOf(config, "registries")) {
    named[AsCargoVariable(one.name)] = {TextOf(one, "index"),
                                        TextOf(one, "token")};
  }
  for (const auto& [variable, value] : settings.variables) {
    std::string name;
    std::string field;
    if (RE2::FullMatch(variable, "CARGO_REGISTRIES_(.+)_(INDEX|TOKEN)", &name,
                       &field)) {
      (field == "INDEX" ? named[name].index : named[name].token) = value;
    }
  }
  return named;
}

// An index in git would need more than reading requests.
void AddSparseIndex(absl::string_view index, const std::string& token,
                    internal::Findings& findings) {
  if (!absl::ConsumePrefix(&index, "sparse+")) return;
  internal::Registry& registry =
      AddRegistry(findings, index, internal::Registry::CARGO_INDEX);
  registry.set_header("Authorization: ");
  registry.set_token(token);
}

void AppendTable(absl::string_view group, const json::Value& table,
                 std::initializer_list<absl::string_view> keys,
                 std::string& file) {
  absl::StrAppend(&file, "[", group, ".", json::Quote(table.name), "]\n");
  for (const absl::string_view key : keys) {
    if (table.Find(key) == nullptr) continue;
    absl::StrAppend(&file, key, " = ", json::Quote(TextOf(table, key)), "\n");
  }
}

}  // namespace

// The answers are its settings, and its log of an offline look for a crate.
// Only a folder's name in that log tells the default index.
absl::StatusOr<internal::Findings> ReadCargo(Answers answers,
                                             const UserSettings& settings) {
  const json::Value config = JsonAnswer(answers, 0);
  internal::Findings findings;
  std::string file;
  for (const json::Value& one : MembersOf(config, "registries")) {
    AppendTable("registries", one, {"index"}, file);
  }
  for (const auto& [name, registry] : NamedRegistries(config, settings)) {
    AddSparseIndex(registry.index, registry.token, findings);
    if (registry.token.empty()) continue;
    // It asks a registry that needs a token only if it has one.
    (*findings.mutable_variables())["CARGO_REGISTRIES_" + name + "_TOKEN"] =
        kStandInToken;
  }
  bool replaced = false;
  for (const json::Value& one : MembersOf(config, "source")) {
    AppendTable("source", one,
                {"replace-with", "registry", "directory", "local-registry",
                 "git", "branch", "tag", "rev"},
                file);
    AddSparseIndex(TextOf(one, "registry"), "", findings);
    replaced |= one.name == kDefaultSource && one.Find("replace-with");
  }
  std::string host;
  if (!replaced && answers.size() > 1 &&
      RE2::PartialMatch(answers[1],
                        R"(/registry/index/([\w.-]+)-[0-9a-f]{16}/)", &host)) {
    AddSparseIndex(absl::StrCat("sparse+https://", host, "/"), "", findings);
  }
  (*findings.mutable_files())[".cargo/config.toml"] =
      file + "[registry]\nglobal-credential-providers = [\"cargo:token\"]\n";
  if (const json::Value* http = config.Find("http")) {
    findings.add_authority_files(TextOf(*http, "cainfo"));
  }
  findings.add_authority_files(settings.Variable("CARGO_HTTP_CAINFO"));
  return findings;
}

}  // namespace bailiff::registries
