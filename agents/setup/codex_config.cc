#include "agents/setup/codex_config.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/json/object.h"
#include "base/status_macros.h"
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

// Follows strings and brackets from line to line.
class ValueScanner {
 public:
  bool in_value() const { return !quotes_.empty() || depth_ > 0; }

  // Returns the line without its comment.
  absl::string_view Pass(absl::string_view line) {
    size_t at = 0;
    while (at < line.size() && (!quotes_.empty() || line[at] != '#')) {
      at += quotes_.empty() ? PassBare(line.substr(at))
                            : PassQuoted(line.substr(at));
    }
    return line.substr(0, at);
  }

 private:
  size_t PassBare(absl::string_view rest) {
    for (const absl::string_view quotes : {R"(""")", "'''", "\"", "'"}) {
      if (!absl::StartsWith(rest, quotes)) continue;
      quotes_ = quotes;
      return quotes.size();
    }
    if (rest[0] == '[' || rest[0] == '{') ++depth_;
    if (rest[0] == ']' || rest[0] == '}') --depth_;
    return 1;
  }

  size_t PassQuoted(absl::string_view rest) {
    if (rest[0] == '\\' && quotes_[0] == '"') return 2;
    if (!absl::StartsWith(rest, quotes_)) return 1;
    // A long string may end in quotes of its own.
    const size_t size =
        quotes_.size() == 1
            ? 1
            : std::min(rest.find_first_not_of(rest[0]), rest.size());
    quotes_ = "";
    return size;
  }

  absl::string_view quotes_;
  int depth_ = 0;
};

std::vector<Setting> SettingsOf(absl::string_view config) {
  std::vector<Setting> settings;
  std::string table;
  ValueScanner scanner;
  for (const absl::string_view line : absl::StrSplit(config, '\n')) {
    const bool in_value = scanner.in_value();
    const std::string bare =
        Squeezed(scanner.Pass(absl::StripPrefix(line, "\xef\xbb\xbf")));
    if (in_value) continue;
    const size_t begin = line.data() - config.data();
    const size_t end = std::min(begin + line.size() + 1, config.size());
    if (bare.starts_with('[')) {
      table = bare.substr(1, bare.rfind(']') - 1) + ".";
      settings.push_back({table, "", begin, end});
    } else if (const size_t equals = bare.find('='); equals != bare.npos) {
      settings.push_back({table + bare.substr(0, equals),
                          bare.substr(equals + 1), begin, end});
    }
  }
  return settings;
}

std::string TableOf(absl::string_view key) {
  return absl::StrCat("hooks.state.", Squeezed(key), ".");
}

absl::StatusOr<std::string> AddTrust(std::string config, absl::string_view key,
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

}  // namespace

absl::StatusOr<std::string> WithTrust(std::string config, absl::string_view key,
                                      absl::string_view digest) {
  ASSIGN_OR_RETURN(config, AddTrust(std::move(config), key, digest));
  for (const Setting& setting : SettingsOf(config)) {
    if (setting.name == TableOf(key) + "trusted_hash" &&
        setting.value == digest)
      return config;
  }
  return absl::FailedPreconditionError(
      "a string or a list in it is never closed. Mend that first");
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
