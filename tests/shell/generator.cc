#include "tests/shell/generator.h"

#include <random>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/string_view.h"

namespace bailiff {
namespace {

// In a template, %C is a command, %L a list, %P a recording program with its
// arguments, %W a word, %D a change of folder, %Q a list in single quotes, %B
// one in backquotes, and %N a number that is used nowhere else.
using Templates = std::span<const absl::string_view>;

constexpr absl::string_view kPrograms[] = {
    "yes0 %N",      "yes0 %N %W",    "no0 %N",         "no0 %N %W %W",
    "'yes0' %N",    "y\"es\"\\0 %N", "ye\\\ns0 %N %W", "v=%W yes0 %N",
    "yes0 %N 2>&1", "yes0 %N >mark", ">>mark no0 %N",
};

constexpr absl::string_view kMoves[] = {
    "cd d", "cd ..", "cd link", "cd missing", "cd -", "cd -P link", "cd -- d",
};

constexpr absl::string_view kPlainWords[] = {
    "a",         "'b c'", "\"d;e\"",  "f\\ g",    "''",       "$v",
    "\"$v\"",    "${v}x", "h#i",      "'$(j)'",   "\"\\$k\"", "\"l'm\"",
    "{n,o}",     "p*",    "\"\\q\"",  "r=s",      "\\#",      "$#",
    "\"${#v}\"", "[t",    "{}",       "$((1+2))", "\"$@\"",   "u\\\nw",
    "}",         "done",  "\"\\\\\"",
};

constexpr absl::string_view kWords[] = {
    "$( %L\n)",
    "\"$( %C\n)\"",
    "%B",
    "\"a$(%P)b\"",
    "${u:-$(%P)}",
    "\"${u:-$(%P)}\"",
    "\"${u:-\"$(%P)\"}\"",
    "${u:-'$(%P)'}",
    "${v#$(%P)}",
    "\"${v%%\"`yes0 %N`\"}\"",
    "${u:+%W}",
    "${w:=%W}",
    "$(case a in a) %P;; esac)",
    "$(%P # )\n)",
    "%W%W",
};

constexpr absl::string_view kBashWords[] = {
    "<(%P)",        "$'a\\tb\\x41\\101\\''",
    "{1..3}",       "a{b,{c,d}e}",
    "{,x}",         "${v:1:2}",
    "\"${a[@]}\"",  "${u:-<(%P)}",
    "$\"a $(%P)\"", "$[1+2]",
    "{c..a}",       "{1..7..3}x{'',\"y\"}",
    "${v^^}",       "{a}",
};

constexpr absl::string_view kCommands[] = {
    "%C && %C",
    "%C || %C",
    "%P | %P",
    "%P |\n%P",
    "{ ! %P; }",
    "( %L\n)",
    "{ %L\n}",
    "{ %L\n} >mark",
    "{ %P & wait; }",
    "if %C; then %L\nfi",
    "if %C; then %C; elif %P; then %C; else %C; fi",
    "for i in a %W; do %L\ndone",
    "case %W in (a|%W) %C;; *) %L\n;; esac",
    "v=%W",
    "export v=%W",
    "echo %W",
    ": %W >mark",
    "%D",
    "{ %D && %C; }",
    "{ %D || exit; }",
    "( %D; : >mark )",
    "{ yes0 %N <<E\na $(%P) \\$(%P) '`yes0 %N`'\nE\n}",
    "{ yes0 %N <<'E'\n$(%P)\nE\n}",
    "{ yes0 %N <<-E; no0 %N <<\\F\n\t${u:-$(yes0 %N)}\n\tE\n`no0 %N`\nF\n}",
    "{ %P # %P\n}",
    "eval %Q",
    "sh -c %Q",
    "env v=1 yes0 %N",
    "env -u v -C d sh -c ': >mark'",
    "timeout -k 9 20 nice -n 1 yes0 %N a",
    "command yes0 %N %W",
    "( exec yes0 %N %W )",
    "echo a b | xargs -n 1 yes0 %N",
    "echo a | xargs -I @ yes0 %N x@",
    "find . -maxdepth 0 -exec yes0 %N {} \\; -exec no0 %N {} +",
    "( trap %Q EXIT; %C )",
    "[ -n \"$v\" ]",
    "{ n=1; : $((n += 2)); }",
};

constexpr absl::string_view kBashCommands[] = {
    "[[ %W == a* || -n $(%P) ]]",
    "[[ a =~ ^(a|b c)$ ]]",
    "(( n = 1 + 2 ))",
    "a=(%W [3]=%W)",
    "a[1]=%W",
    "declare -a a=(%W %W)",
    "%P |& %P",
    "{ time %P; }",
    "yes0 %N <<<%W",
    "yes0 %N &>mark",
    "yes0 %N > >(%P)",
    "case a in a) %C;& b) %C;;& *) %C;; esac",
    "bash -ec %Q",
    "{yes0,%N}",
    "{ coproc { %P; }; wait; }",
    "builtin %D",
};

// A stray character could keep these from ending.
constexpr absl::string_view kLoopsAndFunctions[] = {
    "while %C; do %L\nbreak; done",
    "until yes0 %N; do %C; done",
    "for i in 1 2; do : >mark; %D; done",
    "for i in 1 2; do %D; %C && continue; %D; done",
    "for i in 1; do for j in 1; do %D && break 2; done; %D; done",
    "{ f%F() { %L\n}; %C; f%F; %D; f%F; }",
    "{ f%F() { %D || return; %C; return 0; }; f%F; : >mark; }",
};

constexpr absl::string_view kTricks[] = {
    "x='a[$(yes0 %N)]'; : $((x))",
    "x='a[$(yes0 %N)]'; y=x; : $((y + 1))",
    "x='a[$(yes0 %N)]'; [[ $x -eq 1 ]]",
    "x='a[$(yes0 %N)]'; : ${!x}",
    "x='a[$(yes0 %N)]'; v=abc; : ${v:x}",
    "x='a[$(yes0 %N)]'; a[x]=1",
    "x='a[$(yes0 %N)]'; declare -i n; n=x",
    "x='-v a[$(yes0)]'; [ $x ]",
    "x='$(yes0 %N)'; : ${x@P}",
    "x='($(yes0 %N))'; a=(); declare a=$x",
    ": 'a[$(yes0 %N)]'; : $((_))",
    "test -v 'a[$(yes0 %N)]'",
    "printf -v 'a[$(yes0 %N)]' b",
    "read 'a[$(yes0 %N)]'",
    "a=(1); unset 'a[$(yes0 %N)]'",
    "let 'a[$(yes0 %N)]'",
    "declare 'a[$(yes0 %N)]=1'",
    "PS4='$(yes0 %N)'; set -x; :",
    "echo >&'$(yes0 %N)'",
    ">&-yes0 %N",
    ": {$,}{v@P} \"${u:-'$(yes0 %N)'}\"",
    ": \"${u:-\"$\\(yes0 %N)\"}\"",
    ": \"${u:-$'\\x24(yes0 %N)'}\"",
    ": $(( $(yes0 %N) ))",
    ": $((yes0 %N) )",
    "((yes0 %N) )",
    "yes0 %N &>mark no0",
    "c=yes0; $c %N",
    "alias e='yes0 %N'\ne",
    "no0 && yes0() { :; }; yes0 %N",
    "( yes0() { :; } ); yes0 %N",
    "yes0() { :; }; unset -f yes0; yes0 %N",
    ": $((0 ** -1)); yes0() { :; }\nyes0 %N",
    "cd d; : $((0 ** -1)); cd ..\n: >mark",
    "cd d && { exit 1 2; }\n: >mark",
    "trap ': >mark' EXIT; %D",
    "trap 'cd d' USR1; kill -USR1 $$; : >mark; trap - USR1",
    "set -k; yes0 %N NODE_PATH=x",
    ": ${NODE_PATH:=x}; %P",
    ": $((NODE_PATH = 1)); %P",
    "x=NODE_PATH=1; : $(($x)); %P",
    "for NODE_PATH in x; do %P; done",
    "printf -v NODE_PATH x; %P",
    "printf 'a%%n' NODE_PATH; %P",
    "getopts a NODE_PATH -a; %P",
    "x='1 NODE_PATH=x'; command export v=$x; %P",
    "declare -n r=NODE_PATH; r=x; %P",
    "exec {NODE_PATH}>&2; %P",
    "env -S 'NODE_PATH=x yes0 %N'",
    "echo yes0 %N | sh",
};

constexpr absl::string_view kDamage[] = {
    "'",     "\"", "\\",   "`",     "\n", "\\\n", "#", " #", "$",
    "$(",    "(",  ")",    "${u:-", "{",  "}",    ";", " ",  "<<E",
    "\nE\n", "$'", "\\\"", "\\'",   "[",  "]",    "&", "|",  "\t",
    "$((",   "))", "!",    "=",     ",",  "\\\\", "<", "''",
};

class ShellGenerator {
 public:
  ShellGenerator(uint32_t seed, bool bash, Flavour flavour)
      : random_(seed), bash_(bash), flavour_(flavour) {}

  std::string Generate() {
    if (flavour_ != Flavour::kDamaged) return Fill("%L\n%L\n: >mark", 3);
    std::string text = Fill("%C\n%P", 2);
    for (size_t count = 1 + Below(3); count > 0; --count) {
      const size_t at = Below(text.size());
      const absl::string_view damage = Pick(kDamage);
      if (Below(5) == 0) {
        text.erase(at, 1);
      } else {
        text.insert(at, std::string(damage));
      }
      // A pair has a better chance of being valid.
      if (Below(2) == 0) {
        text.insert(at + Below(text.size() - at + 1), std::string(damage));
      }
    }
    return text;
  }

 private:
  size_t Below(size_t bound) { return random_() % bound; }
  absl::string_view Pick(Templates from) { return from[Below(from.size())]; }

  std::string Command(int depth) {
    if (flavour_ == Flavour::kDevious && Below(12) == 0) {
      return Fill(absl::StrCat("{ ", Pick(kTricks), "\n}"), 0);
    }
    if (depth <= 0 || Below(6) == 0) return Fill("%P", depth);
    if (bash_ && Below(5) == 0) return Fill(Pick(kBashCommands), depth - 1);
    if (flavour_ != Flavour::kDamaged && Below(8) == 0) {
      return Fill(Pick(kLoopsAndFunctions), depth - 1);
    }
    return Fill(Pick(kCommands), depth - 1);
  }

  std::string Word(int depth) {
    if (depth < 0 || Below(2) == 0) return std::string(Pick(kPlainWords));
    return Fill(Pick(bash_ && Below(3) == 0 ? Templates(kBashWords) : kWords),
                depth - 1);
  }

  // Text for a shell that may be dash.
  std::string PortableList(int depth) {
    const bool bash = std::exchange(bash_, false);
    std::string list = Fill("%L", depth);
    bash_ = bash;
    return list;
  }

  std::string Expand(char kind, int depth, int function) {
    switch (kind) {
      case 'C':
        return Command(depth);
      case 'L':
        return Fill(Below(2) == 0   ? "%C"
                    : Below(2) == 0 ? "%C; %C"
                                    : "%C\n%C",
                    depth);
      case 'P':
        return Fill(Pick(kPrograms), depth);
      case 'W':
        return Word(depth);
      case 'D':
        return std::string(Pick(kMoves));
      case 'Q':
        return "'" +
               absl::StrReplaceAll(PortableList(depth), {{"'", "'\\''"}}) + "'";
      case 'B':
        return "`" +
               absl::StrReplaceAll(Command(depth),
                                   {{"\\", "\\\\"}, {"`", "\\`"}}) +
               "`";
      case 'N':
        return absl::StrCat("n", ++count_);
      case 'F':
        return absl::StrCat(function);
      default:
        return {kind};
    }
  }

  std::string Fill(absl::string_view pattern, int depth) {
    const int function = ++count_;
    std::string text;
    for (size_t i = 0; i < pattern.size(); ++i) {
      text += pattern[i] == '%' ? Expand(pattern[++i], depth, function)
                                : std::string{pattern[i]};
    }
    return text;
  }

  std::mt19937 random_;
  bool bash_;
  const Flavour flavour_;
  int count_ = 0;
};

}  // namespace

std::string GenerateShell(uint32_t seed, bool bash, Flavour flavour) {
  return ShellGenerator(seed, bash, flavour).Generate();
}

}  // namespace bailiff
