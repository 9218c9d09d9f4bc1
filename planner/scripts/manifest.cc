#include "planner/scripts/manifest.h"

#include <algorithm>
#include <optional>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/json/value.h"
#include "base/path.h"
#include "base/utf8.h"
#include "base/words/words.h"

namespace bailiff::scripts {
namespace {

constexpr json::Limits kManifestLimits = {.depth = 1000};

// The last of that name, or null.
const json::Value& FieldOf(const json::Value& object, absl::string_view name) {
  static const json::Value& missing = *new json::Value;
  const auto found = std::find_if(
      object.children.rbegin(), object.children.rend(),
      [&](const json::Value& child) { return child.name == name; });
  return found == object.children.rend() ? missing : *found;
}

bool IsText(const json::Value& value) {
  return value.type == json::Value::kString;
}

bool IsFalse(const json::Value& value) {
  return value.type == json::Value::kBoolean && value.text == "false";
}

std::string TextOf(const json::Value& value) {
  return IsText(value) ? value.text : "";
}

void ReadScripts(const json::Value& scripts, Manifest& manifest) {
  for (const json::Value& script : scripts.children) {
    const std::string key = scripts.KeyOf(script);
    manifest.scripts.erase(key);
    if (!IsText(script)) continue;
    manifest.scripts[key] = {script.text, script.line};
    manifest.script_order.push_back(key);
  }
}

void ReadPrograms(const json::Value& bin, Manifest& manifest) {
  if (IsText(bin) && !manifest.name.empty()) {
    manifest.bin[std::string(WithoutScope(manifest.name))] = bin.text;
  }
  for (const json::Value& file : bin.children) {
    manifest.bin.erase(bin.KeyOf(file));
    if (!IsText(file)) continue;
    const std::string& name =
        bin.type == json::Value::kArray ? file.text : file.name;
    manifest.bin[std::string(BaseName(name))] = file.text;
  }
}

// These add up, even where a field comes twice.
void ReadAdditions(const json::Value& field, Manifest& manifest) {
  const bool needed =
      HasWord("dependencies devDependencies optionalDependencies", field.name);
  if (field.name == "packageManager" && IsText(field)) {
    manifest.package_manager = field.text;
  }
  for (const json::Value& entry : field.children) {
    const std::string key = field.KeyOf(entry);
    if (needed && IsText(entry)) {
      manifest.dependencies[key] = entry.text;
    } else if (field.name == "peerDependencies" && IsText(entry)) {
      manifest.dependencies.try_emplace(key, entry.text);
    } else if (field.name == "pnpm") {
      manifest.pnpm_keys.push_back(key);
    } else if (field.name == "dependenciesMeta" &&
               std::ranges::any_of(
                   entry.children, [](const json::Value& setting) {
                     return setting.name == "built" && !IsFalse(setting);
                   })) {
      manifest.built.push_back(key);
    }
  }
}

Manifest ManifestOf(const json::Value& root) {
  Manifest manifest = {.name = TextOf(FieldOf(root, "name")),
                       .version = TextOf(FieldOf(root, "version")),
                       .gypfile = !IsFalse(FieldOf(root, "gypfile"))};
  ReadScripts(FieldOf(root, "scripts"), manifest);
  ReadPrograms(FieldOf(root, "bin"), manifest);
  const json::Value* globs = &FieldOf(root, "workspaces");
  if (globs->type == json::Value::kObject) globs = &FieldOf(*globs, "packages");
  for (const json::Value& glob : globs->children) {
    if (IsText(glob)) manifest.workspaces.push_back(glob.text);
  }
  for (const json::Value& field : root.children) ReadAdditions(field, manifest);
  return manifest;
}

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
  json::Value root;
  const std::optional<json::Failure> failure =
      json::ReadTree(clean, kManifestLimits, root);
  if (!failure) {
    if (root.type == json::Value::kObject) return ManifestOf(root);
    return absl::InvalidArgumentError("not a JSON object");
  }
  if (failure->kind == json::Failure::kTooDeep) {
    return absl::ResourceExhaustedError(
        absl::StrCat("nested more than ", kManifestLimits.depth, " deep"));
  }
  if (failure->kind == json::Failure::kTooManyValues) {
    return absl::ResourceExhaustedError(
        absl::StrCat("more than ", kManifestLimits.values, " values"));
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "not valid JSON at line ",
      1 + std::ranges::count(clean.substr(0, failure->offset), '\n')));
}

absl::string_view WithoutScope(absl::string_view package) {
  return absl::StartsWith(package, "@") ? BaseName(package) : package;
}

}  // namespace bailiff::scripts
