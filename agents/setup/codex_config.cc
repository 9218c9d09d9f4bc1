#include "agents/setup/codex_config.h"

#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/json/object.h"
#include "base/words/words.h"

namespace bailiff::agents {
namespace {

struct Setting {
  // With those of its table, and without quotes or spaces. For a table's own
  // line it ends in a dot.
  std::string name;
  std::string value;
  // Of its line, with the line's end.
  size_t begin = 0;
  size_t end = 0;
};

std::string Squeezed(absl::string_view text) {
  return absl::StrReplaceAll(
      text,
      {{" ", ""}, {"\t", ""}, {"\r", ""}, {"\"", ""}, {"'", ""}, {"\\", ""}});
}

std::vector<Setting> SettingsOf(absl::string_view config) {
  std::vector<Setting> settings;
  std::string table;
  absl::string_view open_quotes;
  for (const absl::string_view line : absl::StrSplit(config, '\n')) {
    const bool in_text = !open_quotes.empty();
    std::string bare = Squeezed(absl::StripPrefix(line, "\xef\xbb\xbf"));
    if (!in_text && bare.starts_with('#')) continue;
    for (const absl::string_view quotes : {R"(""")", "'''"}) {
      if (in_text && quotes != open_quotes) continue;
      const std::vector<absl::string_view> pieces =
          absl::StrSplit(line, quotes);
      if (pieces.size() % 2 == 0) open_quotes = in_text ? "" : quotes;
    }
    if (in_text) continue;
    const size_t begin = line.data() - config.data();
    const size_t end = std::min(begin + line.size() + 1, config.size());
    if (bare.starts_with('[')) {
      table = bare.substr(1, bare.rfind(']') - 1) + ".";
      settings.push_back({table, "", begin, end});
    } else if (const size_t equals = bare.find('='); equals != bare.npos) {
      settings.push_back(
          {table + bare.substr(0, equals),
           bare.substr(equals + 1, bare.find('#', equals) - equals - 1), begin,
           end});
    }
  }
  return settings;
}

std::string TableOf(absl::string_view key) {
  return absl::StrCat("hooks.state.", Squeezed(key), ".");
}

}  // namespace

absl::StatusOr<std::string> WithTrust(std::string config, absl::string_view key,
                                      absl::string_view digest) {
  const std::string table = TableOf(key);
  const absl::string_view newline =
      absl::StrContains(config, "\r\n") ? "\r\n" : "\n";
  const std::string line =
      absl::StrCat("trusted_hash = ", json::Quote(digest), newline);
  const Setting* header = nullptr;
  const std::vector<Setting> settings = SettingsOf(config);
  for (const Setting& setting : settings) {
    if (setting.name == table) header = &setting;
    if (setting.name == table + "trusted_hash" && setting.value == digest) {
      return config;
    }
    if (setting.name == table + "trusted_hash" && header != nullptr) {
      return config.replace(setting.begin, setting.end - setting.begin, line);
    }
    // TOML forbids adding to a table that is written inline or with dots.
    if (table.starts_with(setting.name + ".") ||
        (header == nullptr && setting.name.starts_with(table))) {
      return absl::FailedPreconditionError(
          "it writes hooks.state inline. Make that a table of its own, such as "
          "[hooks.state.\"KEY\"]");
    }
  }
  if (header != nullptr) {
    return config.insert(header->end, config[header->end - 1] == '\n'
                                          ? line
                                          : absl::StrCat(newline, line));
  }
  return absl::StrCat(config, config.empty() ? "" : newline, "[hooks.state.",
                      json::Quote(key), "]", newline, line);
}

std::string WithoutTrust(std::string config, absl::string_view digest) {
  const std::vector<Setting> settings = SettingsOf(config);
  for (size_t i = settings.size(); i-- > 1;) {
    const Setting& trust = settings[i];
    if (!trust.name.ends_with(".trusted_hash") || trust.value != digest)
      continue;
    const Setting& before = settings[i - 1];
    const bool alone =
        before.name.ends_with('.') && before.end == trust.begin &&
        (i + 1 == settings.size() || settings[i + 1].name.ends_with('.'));
    size_t begin = alone ? before.begin : trust.begin;
    // With the line's end that `WithTrust` put before it.
    absl::string_view head(config.data(), begin);
    if (alone &&
        (absl::ConsumeSuffix(&head, "\r\n") ||
         absl::ConsumeSuffix(&head, "\n")) &&
        (trust.end == config.size() || absl::EndsWith(head, "\n"))) {
      begin = head.size();
    }
    return WithoutTrust(config.erase(begin, trust.end - begin), digest);
  }
  return config;
}

bool TurnsHookOff(absl::string_view config, absl::string_view key) {
  return std::ranges::any_of(SettingsOf(config), [&](const Setting& setting) {
    if (setting.name == "features") {
      return absl::StrContains(setting.value, "{hooks=false") ||
             absl::StrContains(setting.value, ",hooks=false");
    }
    return setting.value == "false" &&
           (HasWord("features.hooks features.codex_hooks", setting.name) ||
            setting.name == TableOf(key) + "enabled");
  });
}

}  // namespace bailiff::agents
