// Claude Code's permission rules: Tool, or Tool(specifier).

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "authoring/import.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "policy/rules/example.h"

namespace bailiff::authoring {
namespace {

absl::Status NotCarried(absl::string_view why) {
  return absl::InvalidArgumentError(why);
}

// A "*" stands for any text, spaces included.
std::string WildcardPattern(std::span<const std::string> words) {
  return absl::StrJoin(
      words, " ", [](std::string* out, const std::string& word) {
        *out += absl::StrJoin(absl::StrSplit(word, '*'), ".*",
                              [](std::string* part, absl::string_view text) {
                                *part += WordPattern(text);
                              });
      });
}

bool IsPlainWord(const std::string& word) {
  return !word.empty() && absl::ascii_isalpha(word[0]) &&
         std::ranges::all_of(word, [](char c) {
           return absl::ascii_isalnum(c) || absl::StrContains("-_:", c);
         });
}

// `open` is for a final " *": more arguments, or none.
void SetArguments(std::span<const std::string> words, bool open,
                  v1::Rule& rule) {
  const bool restricts = rule.verdict() != v1::ALLOW;
  // There a "*" in the program's place can take in arguments too.
  const bool floats = rule.program(0).ends_with('*');
  if (words.empty()) {
    if (!open && !floats) rule.set_argv_match("^$");
  } else if (restricts && open && !floats &&
             std::ranges::all_of(words, IsPlainWord)) {
    // This also finds it past global options, which ALLOW must not.
    rule.add_subcommand(absl::StrJoin(words, " "));
  } else {
    rule.set_argv_match(absl::StrCat(
        floats ? "(.* )?" : "", WildcardPattern(words), open ? "( .*)?" : ""));
  }
}

absl::StatusOr<v1::Rule> ConvertCommand(absl::string_view pattern,
                                        v1::Verdict verdict) {
  const bool open = absl::ConsumeSuffix(&pattern, ":*") ||
                    absl::ConsumeSuffix(&pattern, " *");
  const absl::StatusOr<std::vector<std::string>> words =
      matching::SplitExample(pattern);
  if (!words.ok()) {
    return NotCarried(
        absl::StrContains(words.status().message(), "one command")
            ? "a rule is for one command, without operators or redirections"
            : absl::StrCat("it ", words.status().message()));
  }
  const std::string& program = words->front();
  if (absl::StrContains(program, '=')) {
    return NotCarried("a rule cannot depend on a variable's assignment");
  }
  if (pattern.find_first_of("$`") != pattern.npos) {
    return NotCarried("rules see words after the shell has expanded them");
  }
  const absl::string_view name = BaseName(program);
  const bool has_folder = name.size() != program.size();
  if (absl::StrContains(name, '?') ||
      (has_folder && absl::StrContains(program, '*'))) {
    return NotCarried("a rule names a program by its base name alone");
  }
  v1::Rule rule;
  rule.set_verdict(verdict);
  rule.add_program(std::string(name));
  SetArguments(std::span(*words).subspan(1), open, rule);
  rule.set_only_in_workspace(has_folder && !IsAbsolute(program) &&
                             program[0] != '~');
  // Claude Code does not look at what a command goes on to start.
  if (verdict != v1::DENY) rule.add_may_run("**");
  return rule;
}

// From gitignore's syntax, in which "//" is the root and "/" the project.
std::string ConvertPath(absl::string_view pattern) {
  if (absl::ConsumePrefix(&pattern, "//")) {
    return absl::StrCat(
        "/", pattern == "**" ? "" : absl::StripSuffix(pattern, "/**"));
  }
  const bool in_project = absl::StartsWith(pattern, "/");
  return absl::StrCat(in_project ? "." : "", absl::StripSuffix(pattern, "/**"));
}

absl::Status ConvertFileRule(absl::string_view pattern, bool edit,
                             v1::Verdict verdict, v1::FilePolicy& files) {
  if (verdict == v1::ASK) return NotCarried("a command cannot ask for a file");
  if (absl::StartsWith(pattern, "!")) {
    return NotCarried("a path cannot be an exception to another");
  }
  std::string path = absl::StrReplaceAll(ConvertPath(pattern), {{"{", "\\{"}});
  const bool all =
      path.empty() || path == "*" || path == "**" || CleanPath(path) == ".";
  const bool outside = IsAbsolute(path) || absl::StartsWith(path, "~") ||
                       absl::StartsWith(path, "..");
  if (verdict == v1::ALLOW) {
    // Naming a file of the workspace would lift its default protection.
    if (outside) *(edit ? files.add_write() : files.add_read()) = path;
    return absl::OkStatus();
  }
  if (all && !edit) return NotCarried("the whole workspace cannot be hidden");
  if (all) {
    files.set_read_only_workspace(true);
    return absl::OkStatus();
  }
  // A bare name counts at any depth.
  if (!outside && !absl::StrContains(absl::StripSuffix(pattern, "/"), '/')) {
    path.insert(0, "**/");
  }
  *(edit ? files.add_protect() : files.add_hide()) = path;
  return absl::OkStatus();
}

absl::Status ConvertWebRule(absl::string_view specifier, v1::Verdict verdict,
                            v1::NetworkPolicy& network) {
  if (!absl::ConsumePrefix(&specifier, "domain:") || verdict == v1::ASK) {
    return NotCarried("only a domain that is allowed or denied becomes a host");
  }
  *(verdict == v1::ALLOW ? network.add_allow_host() : network.add_deny_host()) =
      std::string(specifier);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::Policy> ConvertPermission(absl::string_view entry,
                                             v1::Verdict verdict) {
  std::pair<absl::string_view, absl::string_view> parts = absl::StrSplit(
      absl::StripAsciiWhitespace(entry), absl::MaxSplits('(', 1));
  auto& [tool, specifier] = parts;
  if (absl::StrContains(entry, '(') && !absl::ConsumeSuffix(&specifier, ")")) {
    return NotCarried("its parenthesis is never closed");
  }
  if (absl::StrContains(entry, "\xC2\xA0")) {
    return NotCarried("it has a no-break space; type a plain one");
  }
  specifier = absl::StripAsciiWhitespace(specifier);
  const auto is = [&parts](absl::string_view name) {
    return absl::EqualsIgnoreCase(parts.first, name);
  };
  v1::Policy part;
  if (is("Bash") && (tool.size() == entry.size() || specifier == "*")) {
    ASSIGN_OR_RETURN(*part.add_rule(), ConvertCommand("*", verdict));
    part.mutable_rule(0)->set_in_workspace(verdict == v1::ALLOW);
  } else if (is("Bash")) {
    ASSIGN_OR_RETURN(*part.add_rule(), ConvertCommand(specifier, verdict));
  } else if (is("Read") || is("Edit") || is("Write")) {
    RETURN_IF_ERROR(ConvertFileRule(specifier, !is("Read"), verdict,
                                    *part.mutable_files()));
  } else if (is("WebFetch")) {
    RETURN_IF_ERROR(
        ConvertWebRule(specifier, verdict, *part.mutable_network()));
  } else {
    return NotCarried("it is for a tool that runs no shell command");
  }
  return part;
}

}  // namespace bailiff::authoring
