// npm, pnpm and Yarn. They show no tokens, nor an address that has a login, so
// their files are read as well.

#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/json/object.h"
#include "base/words/words.h"
#include "planner/scripts/managers/settings_file.h"
#include "runner/registries/address.h"
#include "runner/registries/tools/readers.h"

namespace bailiff::registries {
namespace {

using NpmKeys = std::map<std::string, std::string>;

constexpr char kBearer[] = "Authorization: Bearer ";
constexpr char kBasic[] = "Authorization: Basic ";

bool IsRegistryKey(absl::string_view key) {
  return key == "registry" ||
         (absl::StartsWith(key, "@") && absl::EndsWith(key, ":registry"));
}

// Of the "npmrc" files, and then of the variables.
NpmKeys WrittenNpmKeys(const UserSettings& settings) {
  NpmKeys keys;
  for (const UserSettings::File* file : settings.FilesOf("npmrc")) {
    for (const scripts::Setting& one : scripts::ParseNpmrc(file->text)) {
      std::string& value = keys[ExpandVariables(one.key, settings)];
      if (!absl::EndsWith(one.key, "[]")) value.clear();
      absl::StrAppend(&value, value.empty() ? "" : "\n",
                      ExpandVariables(one.values[0], settings));
    }
  }
  for (const auto& [name, value] : settings.variables) {
    constexpr absl::string_view kLead = "npm_config_";
    if (!absl::StartsWithIgnoreCase(name, kLead) || value.empty()) continue;
    const std::string key = name.substr(kLead.size());
    keys[key.starts_with("//") ? key : absl::AsciiStrToLower(key)] = value;
  }
  return keys;
}

// `lead` is such as "//host/path/:", or empty for the old keys without one.
void SetNpmLogin(NpmKeys& keys, const std::string& lead,
                 internal::Registry& registry) {
  for (const auto& [key, header] :
       {std::pair("_authToken", kBearer), std::pair("_auth", kBasic)}) {
    if (keys[lead + key].empty()) continue;
    registry.set_header(header);
    registry.set_token(keys[lead + key]);
    return;
  }
  if (absl::Base64Unescape(keys[lead + "_password"],
                           registry.mutable_password())) {
    registry.set_user(keys[lead + "username"]);
  }
}

// Such a key has no scheme. It is https, unless a registry there is not.
std::string UrlOfLoginKey(absl::string_view place,
                          const internal::Findings& findings) {
  if (!absl::StartsWith(place, "//")) return std::string(place);
  const auto plain = Address::Parse(absl::StrCat("http:", place));
  for (const internal::Registry& registry : findings.registries()) {
    const auto known = Address::Parse(registry.url());
    if (plain && known && !known->tls && known->Server() == plain->Server()) {
      return absl::StrCat("http:", place);
    }
  }
  return absl::StrCat("https:", place);
}

// Those that pnpm's newer file names.
void AddPnpmRegistries(const UserSettings& settings, NpmKeys& keys) {
  for (const UserSettings::File* file : settings.FilesOf("pnpm")) {
    const json::Value top = ReadYamlMappings(file->text);
    if (top.Find("registry")) keys["registry"] = TextOf(top, "registry");
    for (const json::Value& one : MembersOf(top, "registries")) {
      keys[one.name == "default" ? "registry" : one.name + ":registry"] =
          ExpandVariables(one.text, settings);
    }
  }
}

void SetYarnLogin(const json::Value& block, const UserSettings& settings,
                  internal::Registry& registry) {
  const auto value = [&](absl::string_view key) {
    return ExpandVariables(TextOf(block, key), settings);
  };
  const std::string identity = value("npmAuthIdent");
  const size_t colon = identity.find(':');
  if (!value("npmAuthToken").empty()) {
    registry.set_header(kBearer);
    registry.set_token(value("npmAuthToken"));
  } else if (colon != identity.npos) {
    registry.set_user(identity.substr(0, colon));
    registry.set_password(identity.substr(colon + 1));
  } else if (!identity.empty()) {
    registry.set_header(kBasic);
    registry.set_token(identity);
  }
}

// The file of Yarn 2 and later. The `yarn` outside a project is seldom one of
// those, so it cannot be asked. `usual` is the registry where none is named.
void ReadYarnrcYml(absl::string_view text, const UserSettings& settings,
                   std::string usual, bool name_usual,
                   internal::Findings& findings) {
  const json::Value top = ReadYamlMappings(text);
  const auto server_of = [&](const json::Value& block) {
    return ExpandVariables(TextOf(block, "npmRegistryServer"), settings);
  };
  std::string file;
  if (!server_of(top).empty()) usual = server_of(top);
  if (name_usual || !server_of(top).empty()) {
    absl::StrAppend(&file, "npmRegistryServer: ", json::Quote(usual), "\n");
  }
  json::Object scopes;
  for (const json::Value& scope : MembersOf(top, "npmScopes")) {
    const std::string server = server_of(scope);
    SetYarnLogin(scope, settings,
                 AddRegistry(findings, server.empty() ? usual : server));
    if (server.empty()) continue;
    scopes.Nest(scope.name, json::Object().Text("npmRegistryServer", server));
  }
  for (const json::Value& one : MembersOf(top, "npmRegistries")) {
    const std::string url = UrlOfLoginKey(one.name, findings);
    SetYarnLogin(one, settings, AddRegistry(findings, url));
  }
  const std::string named = settings.Variable("YARN_NPM_REGISTRY_SERVER");
  internal::Registry& main =
      AddRegistry(findings, named.empty() ? usual : named);
  SetYarnLogin(top, settings, main);
  if (const std::string token = settings.Variable("YARN_NPM_AUTH_TOKEN");
      !token.empty()) {
    main.set_header(kBearer);
    main.set_token(token);
  }
  std::vector<std::string> plain;
  for (const internal::Registry& registry : findings.registries()) {
    const auto address = Address::Parse(registry.url());
    if (address && !address->tls)
      plain.push_back(json::Quote(address->host.text));
  }
  absl::StrAppend(&file, "npmScopes: ", scopes.Print(),
                  "\nunsafeHttpWhitelist: ", json::Array(plain), "\n");
  (*findings.mutable_files())[".yarnrc.yml"] = file;
  findings.add_authority_files(TextOf(top, "httpsCaFilePath"));
}

}  // namespace

// The first two answers are lists of settings, npm's and pnpm's.
absl::StatusOr<internal::Findings> ReadNpm(Answers answers,
                                           const UserSettings& settings) {
  NpmKeys keys = WrittenNpmKeys(settings);
  AddPnpmRegistries(settings, keys);
  internal::Findings findings;
  std::string& file = (*findings.mutable_files())[".npmrc"];
  // Its report is an upload.
  file = "audit=false\n";
  for (const auto& [key, value] : keys) {
    if (IsRegistryKey(key) || key == "replace-registry-host") {
      absl::StrAppend(&file, key, "=", value, "\n");
    }
  }
  for (const size_t index : {1, 0}) {
    const json::Value answer = JsonAnswer(answers, index);
    for (const json::Value& one : answer.children) {
      if (IsRegistryKey(one.name)) keys.emplace(one.name, one.text);
    }
  }
  if (keys["registry"].empty()) return absl::UnknownError("it named none");
  // The default one comes first.
  SetNpmLogin(keys, "", AddRegistry(findings, keys["registry"]));
  std::set<std::string> places;
  for (const auto& [key, value] : keys) {
    if (IsRegistryKey(key)) AddRegistry(findings, value);
    if (key.starts_with("//") && !value.empty()) {
      places.insert(key.substr(0, key.rfind(':')));
    }
  }
  // A project often names a scope's registry, and the user only its token.
  for (const std::string& place : places) {
    const std::string url = UrlOfLoginKey(place, findings);
    SetNpmLogin(keys, place + ":", AddRegistry(findings, url));
  }
  AddRegistry(findings, settings.Variable("COREPACK_NPM_REGISTRY"));
  findings.add_authority_files(keys["cafile"]);
  findings.add_authority_files(settings.Variable("NODE_EXTRA_CA_CERTS"));
  findings.add_authorities(
      absl::StrReplaceAll(keys["ca"] + "\n" + keys["ca[]"], {{"\\n", "\n"}}));
  return findings;
}

// The third answer is Yarn's registry when it has no settings.
absl::StatusOr<internal::Findings> ReadYarn(Answers answers,
                                            const UserSettings& settings) {
  std::string usual(
      absl::StripAsciiWhitespace(answers.size() > 2 ? answers[2] : ""));
  const bool answered = Address::Parse(usual).has_value();
  absl::StatusOr<internal::Findings> of_npm = ReadNpm(answers, settings);
  if (!of_npm.ok() && !answered) return of_npm.status();
  internal::Findings findings = of_npm.value_or(internal::Findings());
  if (!answered) usual = findings.registries(0).url();

  // Yarn 1 takes its own default for another name of npm's.
  if (of_npm.ok() && !WrittenNpmKeys(settings).contains("registry")) {
    const auto npms = Address::Parse(findings.registries(0).url());
    for (internal::Registry one : of_npm->registries()) {
      const auto address = Address::Parse(one.url());
      if (!npms || !address || address->Url() != npms->Url()) continue;
      one.set_url(usual);
      *findings.add_registries() = one;
    }
  }
  std::string file =
      answered ? "" : absl::StrCat("registry ", json::Quote(usual), "\n");
  for (const UserSettings::File* yarnrc : settings.FilesOf("yarnrc")) {
    for (const scripts::Setting& one : scripts::ParseYarnrc(yarnrc->text)) {
      if (one.values.empty()) continue;
      if (one.key == "cafile") findings.add_authority_files(one.values[0]);
      if (!IsRegistryKey(one.key)) continue;
      AddRegistry(findings, one.values[0]);
      absl::StrAppend(&file, json::Quote(one.key), " ",
                      json::Quote(one.values[0]), "\n");
    }
  }
  // Its look for a newer Yarn would be reported as blocked.
  (*findings.mutable_files())[".yarnrc"] =
      file + "disable-self-update-check true\n";
  AddRegistry(findings, settings.Variable("YARN_REGISTRY"));
  const auto newer = settings.FilesOf("yarnrc.yml");
  ReadYarnrcYml(newer.empty() ? "" : newer.back()->text, settings, usual,
                !answered, findings);
  (*findings.mutable_variables())["YARN_ENABLE_TELEMETRY"] = "0";
  return findings;
}

}  // namespace bailiff::registries
