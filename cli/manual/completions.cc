#include <map>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "cli/manual/pages.h"

namespace bailiff::cli {
namespace {

// One spelling of a flag, and what can follow it.
struct Option {
  std::string name;
  std::string help;
  bool takes_value = false;
  bool files = false;
  bool folders = false;
  // With spaces between them.
  std::string choices;
};

std::vector<Option> OptionsOf(const SubcommandPage& page) {
  std::vector<Option> options = {{.name = "--help", .help = "Print the help"}};
  for (const auto& [names, value, help] : page.declared.flags) {
    Option option{
        .help = absl::StrReplaceAll(help, {{"\n", " "}}),
        .takes_value = !value.empty(),
        .files = value == "FILE" || value == "PATH" || value == "POLICY",
        .folders = value == "DIR"};
    if (absl::StrContains(value, '|')) {
      option.choices = absl::StrReplaceAll(value, {{"|", " "}});
    }
    for (const absl::string_view name : absl::StrSplit(names, ',')) {
      option.name = std::string(name);
      if (absl::StartsWith(name, "-")) options.push_back(option);
    }
  }
  return options;
}

// The words that can follow nothing, or a group's word, with their summaries.
using Menus = std::map<std::string, std::map<std::string, std::string>>;

Menus MenusOf(const Pages& pages) {
  Menus menus;
  for (const SubcommandPage& page : pages) {
    const std::pair<std::string, std::string> words =
        absl::StrSplit(page.name, ' ');
    if (words.second.empty()) {
      menus[""][words.first] = page.summary;
    } else {
      menus[""][words.first] = "A group of subcommands";
      menus[words.first][words.second] = page.summary;
    }
  }
  return menus;
}

// Reads the same in all three shells, for text without a backslash.
std::string ShellWord(absl::string_view text) {
  return absl::StrCat(
      "'", absl::StrReplaceAll(text, {{"'", R"('\'')"}, {"\\", ""}}), "'");
}

constexpr char kBashOpening[] = R"sh(# Made by `bailiff manual bash`.
_bailiff() {
  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} kind=(-f) at
  # Bash splits --flag=value in three.
  if [[ $word == = ]]; then word=; elif [[ $before == = ]]; then before=${COMP_WORDS[COMP_CWORD - 2]}; fi
  case "${COMP_WORDS[*]:1:COMP_CWORD-1} " in
)sh";

constexpr char kBashClosing[] = R"sh(  esac
  for ((at = 1; at < COMP_CWORD; at++)); do
    [[ ${COMP_WORDS[at]} == -- ]] || continue
    if ((at == COMP_CWORD - 1)); then kind=(-c); else kind=(-f); fi
    break
  done
  mapfile -t COMPREPLY < <(compgen "${kind[@]}" -- "$word")
}
complete -o filenames -F _bailiff bailiff
)sh";

std::string BashKind(const Option& option) {
  if (option.files) return "-f";
  return option.folders ? "-d" : "-W " + ShellWord(option.choices);
}

std::string ZshSpec(const Option& option) {
  std::string spec = absl::StrCat(
      "*", option.name,
      option.takes_value && absl::StartsWith(option.name, "--") ? "=" : "", "[",
      absl::StrReplaceAll(option.help, {{"[", "("}, {"]", ")"}}), "]");
  if (!option.takes_value) return spec;
  if (option.files) return spec + ":file:_files";
  if (option.folders) return spec + ":folder:_files -/";
  return absl::StrCat(
      spec,
      ":value:", option.choices.empty() ? " " : "(" + option.choices + ")");
}

std::string FishValue(const Option& option) {
  if (!option.takes_value) return "";
  if (option.files) return " -r -F";
  if (option.folders) return " -x -a '(__fish_complete_directories)'";
  return option.choices.empty() ? " -x" : " -x -a " + ShellWord(option.choices);
}

}  // namespace

std::string BashCompletions(const Pages& pages) {
  std::string script = kBashOpening;
  for (const auto& [group, menu] : MenusOf(pages)) {
    std::string words;
    for (const auto& entry : menu) absl::StrAppend(&words, entry.first, " ");
    absl::StrAppend(&script, "    ", ShellWord(group + " "), ") kind=(-W ",
                    ShellWord(words), ") ;;\n");
  }
  for (const SubcommandPage& page : pages) {
    std::string names;
    std::string values;
    for (const Option& option : OptionsOf(page)) {
      absl::StrAppend(&names, option.name, " ");
      if (!option.takes_value) continue;
      absl::StrAppend(&values, "        ", option.name, ") kind=(",
                      BashKind(option), ") ;;\n");
    }
    absl::StrAppend(&script, "    ", ShellWord(page.name + " "),
                    "*)\n      case $before in\n", values,
                    "        *) [[ $word == -* ]] && kind=(-W ",
                    ShellWord(names), ") ;;\n      esac\n      ;;\n");
  }
  return script + kBashClosing;
}

std::string ZshCompletions(const Pages& pages) {
  std::string script =
      "#compdef bailiff\n# Made by `bailiff manual zsh`.\nlocal -a menu\n"
      "case \"${(j: :)words[2,CURRENT-1]} \" in\n";
  for (const auto& [group, menu] : MenusOf(pages)) {
    absl::StrAppend(&script, "  ", ShellWord(group + " "), ")\n    menu=(\n");
    for (const auto& [word, summary] : menu) {
      absl::StrAppend(&script, "      ",
                      ShellWord(absl::StrCat(word, ":", summary)), "\n");
    }
    script += "    )\n    _describe subcommand menu ;;\n";
  }
  for (const SubcommandPage& page : pages) {
    const int depth = absl::StrContains(page.name, ' ') ? 2 : 1;
    absl::StrAppend(&script, "  ", ShellWord(page.name + " "), "*)\n    shift ",
                    depth, " words && ((CURRENT -= ", depth,
                    "))\n    _arguments -S");
    for (const Option& option : OptionsOf(page)) {
      absl::StrAppend(&script, " \\\n      ", ShellWord(ZshSpec(option)));
    }
    script += page.declared.takes_command ? " '*:::command:_normal' ;;\n"
                                          : " '*:file:_files' ;;\n";
  }
  return script + "esac\n";
}

std::string FishCompletions(const Pages& pages) {
  std::string script = R"sh(# Made by `bailiff manual fish`.
function __bailiff_after
    set -l words (commandline -opc)
    not contains -- -- $words; and string match -q -- $argv[1] "$words[2..-1] "
end
)sh";
  const auto add = [&](const std::string& pattern, const std::string& what,
                       const std::string& help) {
    absl::StrAppend(&script, "complete -c bailiff -n '__bailiff_after \"",
                    pattern, "\"' ", what, " -d ", ShellWord(help), "\n");
  };
  for (const auto& [group, menu] : MenusOf(pages)) {
    for (const auto& [word, summary] : menu) {
      add(group + " ", "-f -a " + word, summary);
    }
  }
  for (const SubcommandPage& page : pages) {
    for (const Option& option : OptionsOf(page)) {
      const bool is_long = absl::StartsWith(option.name, "--");
      add(page.name + " *",
          absl::StrCat(is_long ? "-l " : "-s ",
                       option.name.substr(is_long ? 2 : 1), FishValue(option)),
          option.help);
    }
  }
  return script;
}

}  // namespace bailiff::cli
