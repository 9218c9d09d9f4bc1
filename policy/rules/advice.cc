#include "policy/rules/advice.h"

#include <algorithm>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/utf8.h"
#include "base/words/words.h"
#include "policy/rules/explain.h"
#include "policy/rules/program_syntax.h"
#include "policy/rules/subcommand.h"

namespace bailiff::matching {
namespace {

using Words = std::span<const Argument>;

// Past this, a line would not be read before it is pasted.
constexpr size_t kLongestAdvisedPattern = 400;
constexpr size_t kMostSubcommandWords = 3;

// Each does one job whatever its operands are, so it is offered whole. So is a
// wrapper, since what it starts needs a rule too.
constexpr absl::string_view kSingleJobPrograms =
    "[ ar awk base64 basename bc builtin bunzip2 bzip2 cat chmod cmp comm "
    "command cp curl cut date dd declare df diff dirname du echo env eval exec "
    "expr false fd file find getopts grep gunzip gzip head hostname id install "
    "jq kill less let ln ls mapfile md5sum mkdir mkfifo mktemp mv nice nl "
    "nohup nproc od paste patch popd printenv printf ps pushd pwd readlink "
    "readonly realpath rev rg rm rmdir sed seq setsid sha1sum sha256sum shopt "
    "sleep sort split stat stdbuf tac tail tar tee test timeout touch tr trap "
    "tree true truncate type ulimit umask uname uniq unzip wc wget which "
    "whoami xargs xxd xz yes yq zip zstd "
    "as c++ cc cc1 cc1plus clang clang++ clang-format clang-tidy collect2 g++ "
    "gcc javac ld nm objdump ranlib rustc rustfmt strip "
    "ava black eslint flake8 isort jest mocha mypy prettier pylint pyright "
    "pytest rspec shellcheck stylelint tsc vitest";

// Every operand is an action, so a second one may follow an allowed first.
constexpr absl::string_view kTaskRunners =
    "ant gmake gradle gradlew grunt gulp just lein make mvn mvnw ninja rake "
    "sbt "
    "task";

constexpr absl::string_view kInterpreters =
    "bash dash lua node nodejs perl php py pypy python ruby sh ts-node tsx zsh";

// Of the programs whose syntax is known: the subcommands that have their own,
// and those in which a flag or an operand decides how much harm is done.
constexpr struct {
  absl::string_view programs;
  absl::string_view groups;
  absl::string_view exact;
} kSubcommandKinds[] = {
    {"git",
     "bisect bundle lfs notes reflog remote sparse-checkout stash submodule "
     "worktree",
     "branch clean config push reset tag"},
    {"npm pnpm yarn",
     "access cache config dist-tag npm org owner profile run run-script tag "
     "team token workspace",
     "dlx exec publish unpublish"},
    {"cargo", "", "owner publish yank"},
    {"go", "mod tool work", "env"},
    {"pip poetry uv", "cache config pip python self tool", "publish run"},
    {"rustup", "component self target toolchain", "run"},
    {"docker",
     "builder buildx compose container context image network system volume",
     "exec push rm rmi run"},
    {"kubectl", "auth config get rollout", "apply delete exec"},
    {"terraform", "state workspace", "apply destroy"},
    {"bazel bazelisk", "", "run"},
};

bool HasOnly(absl::string_view text, absl::string_view punctuation) {
  return std::ranges::all_of(text, [&](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains(punctuation, c);
  });
}

// A word keeps its bytes side by side, or is left out, so that redaction finds
// a secret here as it does in the command.
std::string PatternOfWord(absl::string_view word) {
  if (!IsValidUtf8(word)) return "\\C*";
  if (word.size() > kLongestAdvisedPattern || EscapeForDisplay(word) != word ||
      word.find_first_of(" \t\"'\\") != word.npos) {
    return word[0] == '-' ? "-[^ ]*" : "[^- ][^ ]*";
  }
  return HasOnly(word, "_-/=:,@%") ? std::string(word)
                                   : absl::StrCat("\\Q", word, "\\E");
}

// Empty if no pattern can be relied on to match.
std::string PatternOfWords(Words words, bool guarded) {
  if (std::ranges::any_of(words.first(guarded ? !words.empty() : words.size()),
                          &Argument::dynamic)) {
    return "";
  }
  std::string pattern;
  for (const Argument& word : words) {
    if (pattern.size() > kLongestAdvisedPattern) return pattern + " \\C*";
    if (word.dynamic) {
      pattern += "( [^ ]*)*";
    } else {
      absl::StrAppend(&pattern, &word == words.data() ? "" : " ",
                      PatternOfWord(word.text));
    }
  }
  return pattern.empty() ? "^$" : pattern;
}

// Which of the words after the global options a rule should name.
struct Action {
  size_t subcommand_words = 0;
  // The rest has to be the same too.
  bool exact = false;
};

Action ActionOfInterpreter(Words words) {
  const auto names_code = [&](size_t at) {
    return at < words.size() && !words[at].dynamic && !words[at].text.empty() &&
           words[at].text[0] != '-' && HasOnly(words[at].text, "_-./");
  };
  if (names_code(0)) return {1};
  if (names_code(1) && words[0].text == "-m") return {2};
  return {.exact = true};
}

Action ActionOf(const Invocation& invocation, Words words) {
  const absl::string_view family = WithoutVersion(invocation.name);
  if (IsInterpreter(family)) return ActionOfInterpreter(words);
  const size_t leading =
      std::ranges::find_if_not(words, LooksLikeSubcommand) - words.begin();
  if (leading == 0 || HasWord(kTaskRunners, family)) return {.exact = true};
  for (const auto& [programs, groups, exact] : kSubcommandKinds) {
    if (!HasWord(programs, family)) continue;
    if (!HasWord(groups, words[0].text)) {
      return {1, HasWord(exact, words[0].text)};
    }
    return leading > 1 ? Action{2} : Action{1, /*exact=*/true};
  }
  return {std::min(leading, kMostSubcommandWords)};
}

std::string Field(absl::string_view name, absl::string_view value) {
  if (value.empty()) return "";
  return absl::StrCat(" ", name, ": \"", absl::Utf8SafeCEscape(value), "\"");
}

std::string ArgumentFields(const Invocation& invocation, Precedent precedent) {
  const Words all = invocation.arguments;
  if (precedent.limits_arguments) {
    if (const std::string pattern = PatternOfWords(all, invocation.guarded);
        !pattern.empty()) {
      return Field("argv_match", pattern);
    }
  }
  if (!precedent.names_subcommands &&
      HasWord(kSingleJobPrograms, invocation.name)) {
    return "";
  }
  const Words words =
      all.subspan(SubcommandSearch(v1::Rule::default_instance(), invocation)
                      .global_options()
                      .size());
  const auto [count, exact] = ActionOf(invocation, words);
  std::string subcommand;
  for (const Argument& word : words.first(count)) {
    absl::StrAppend(&subcommand, subcommand.empty() ? "" : " ", word.text);
  }
  const Words rest = count == 0 ? all : words.subspan(count);
  return Field("subcommand", subcommand) +
         Field("argv_match",
               exact ? PatternOfWords(rest, invocation.guarded) : "");
}

std::string PlaceFields(const Invocation& invocation) {
  if (!invocation.writable) return "";
  // Elsewhere, as in /tmp, a program seldom has the same path twice.
  const absl::string_view path = invocation.real_path;
  if (path.empty() || invocation.workspace.empty() ||
      !IsWithin(path, invocation.workspace) || EscapeForDisplay(path) != path) {
    return " in_workspace: true";
  }
  return " only_in_workspace: true" +
         Field("path",
               absl::StrCat("./", RelativeTo(path, invocation.workspace)));
}

}  // namespace

std::string RuleToAllow(const Invocation& invocation, Precedent precedent,
                        absl::string_view more) {
  if (invocation.name.empty() || invocation.name.size() > 255) return "";
  return absl::StrCat("rule { verdict: ALLOW",
                      Field("program", ProgramPattern(invocation.name)),
                      ArgumentFields(invocation, precedent),
                      PlaceFields(invocation), more.empty() ? "" : " ", more,
                      " }");
}

bool LooksLikeSubcommand(const Argument& word) {
  return !word.dynamic && !word.text.empty() && word.text.size() <= 40 &&
         absl::ascii_isalpha(word.text[0]) && HasOnly(word.text, "-_:");
}

bool TakesActions(absl::string_view program) {
  const absl::string_view family = WithoutVersion(program);
  return HasWord(kTaskRunners, family) ||
         std::ranges::any_of(kSubcommandKinds, [&](const auto& kinds) {
           return HasWord(kinds.programs, family);
         });
}

bool IsInterpreter(absl::string_view program) {
  return HasWord(kInterpreters, WithoutVersion(program));
}

}  // namespace bailiff::matching
