#include "planner/planning_test.h"

namespace bailiff {
namespace {

TEST_F(Planning, FindsACommandWhereverItIs) {
  ExpectAll(v1::NO_MATCHING_RULE,
            {"ls; touch x",
             "ls & touch x",
             "ls || touch x",
             "ls |& touch x",
             "! touch x",
             "time -p touch x",
             "(touch x)",
             "{ touch x; }",
             "t'ou'\\ch x",
             "tou\\\nch x",
             "ls &\\\n& touch x",
             "$'\\x74ouch' x",
             "{touch,x}",
             "ls \"$(touch x)\"",
             "ls `touch x`",
             "ls `ls \\`touch x\\``",
             "ls $\\\n(touch x)",
             "cat <(touch x)",
             "ls > >(touch x)",
             "ls ${a:-$(touch x)}",
             "ls \"${a#\"$(touch x)\"}\"",
             "ls ${a:-<(touch x)}",
             "a=$(touch x)",
             "a=(1 $(touch x))",
             "local a=($(touch x))",
             ": $((1 + $(touch x)))",
             ": ${a[$(touch x)]}",
             "cat <<<$(touch x)",
             "cat <<E\n$(touch x)\nE",
             "cat <<-E\n\t'`touch x`'\n\tE",
             "cat <<A <<'B'\nA\nB\ntouch x",
             "ls # a \\\ntouch x",
             "ls a#$(touch x)",
             "if ls; then :; elif ls; then :; else touch x; fi",
             "while ls; do touch x; done",
             "until touch x; do :; done",
             "for i in $(touch x); do :; done",
             "for ((;;)) { touch x; }",
             "select i in a; do touch x; done",
             "case $(touch x) in a) esac",
             "case a in $(touch x)) ;; esac",
             "case a in (a) ;& b) touch x; esac",
             "ls $(case a in a) touch x;; esac)",
             "[[ -n $(touch x) ]]",
             "f() { touch x; }",
             "function f { touch x; }",
             "coproc touch x",
             "coproc c { touch x; }",
             "eval 'ls;' touch x",
             "trap 'touch x' EXIT",
             "exit; touch x",
             "command -p touch x",
             "builtin eval touch",
             "exec touch",
             "source x"});
}

TEST_F(Planning, AllowsOrdinaryTextEvenWithoutAGuard) {
  ExpectAllowed(
      {"grep -E 'a|b' f",
       "ls 2>/dev/null; echo done",
       "ls >/dev/stdout 2>&1",
       "echo '$(touch x)' \"\\$(touch x)\" # touch x",
       "ls >/tmp/out",
       "git commit -m \"$(cat <<'E'\nIt's $(touch x) (really\nE\n)\"",
       "git commit -m \"$(cat <<E\ntext\nE)\"",
       "cat <<E >f\na \\\n $HOME\nE",
       "NO_COLOR=1 ls",
       "for n in a b; do wc -l \"$n.txt\"; done",
       "set -euo pipefail; cd a && ls",
       "set +e +H",
       "# nothing",
       " ",
       "i=0; while [ $i -lt 3 ]; do i=$((i + 1)); done",
       "for ((i = 0; i < 3; i++)); do echo ${a[i]} ${s:i:1}; done",
       "for i in {1..3}; do (( n += i * 0x1f + 16#ff )); done",
       "while IFS= read -r line; do echo \"${line%%:*}\"; done < f",
       "[[ $a =~ ^(a|b c)+$ && ! ( -f x || $b < c ) ]]",
       "[[ $a == !(x|y) ]]",
       "[ \"$a\" = \"$b\" ] && [ -z \"${c:-}\" ]",
       "ls @(a|b) *.c ?x [ab]",
       "echo \"${a//$'\\n'/ }\" \"${b:-'(x y)'}\" ${#c} ${!d*} ${!e[@]} $$",
       "f() { local a=$1 b; ls \"$a\"; }; f x; f y",
       "export A=$PWD/x B",
       "a=(x 'y z'); a+=(w); echo \"${a[@]}\"",
       "ls & wait $!",
       "declare -A m=([k]=v); echo ${m[k]} ${m['k']}",
       "printf '%s\\n' \"$a\"",
       "echo x >/dev/tcp/localhost/80",
       "exec 3>&1 4<&- {fd}>f",
       "command -v touch",
       "shopt -s nullglob",
       "trap - EXIT; trap '' INT",
       "ls -l \\\n  a",
       "f() { f; }; f",
       "echo $(( $# + RANDOM % 3 ))",
       "cat <<E"});
}

TEST_F(Planning, AVariableThatStaysInTheShellChangesNoProgram) {
  options_.guarded = true;
  ExpectAllowed({"DIFF=$(git diff); echo \"$DIFF\"", "read -r EDITOR < f",
                 "f() { local GIT_STATUS=$(git status); }; f",
                 "IFS=/ read -r a b < f"});
  ExpectAll(v1::VARIABLE_NOT_ALLOWED,
            {"DIFF=x git diff", "export DIFF=x", "DIFF=x; export DIFF",
             "declare -x DIFF; DIFF=x", "set -a; DIFF=x", "env DIFF=x ls",
             "DIFF= sh -c 'DIFF=x; ls'", "PATH=x", "IFS=/; ls", "IFS=/ ls",
             "IFS=/ eval ls", "read() { ls $a; }; IFS=/ read"});
  ExpectAll(v1::NO_MATCHING_RULE, {"IFS=$(touch f) read a"});
  UsePolicy("env { set { key: 'PAGER' value: 'cat' } }");
  ExpectAll(v1::VARIABLE_NOT_ALLOWED, {"PAGER=x; git log"});
  options_.guarded = false;
  ExpectAll(v1::VARIABLE_NOT_ALLOWED, {"DIFF=x"});
}

TEST_F(Planning, SaysWhenNothingJudgesUnreadableText) {
  UsePolicy("default_verdict: ALLOW");
  options_.guarded = false;
  EXPECT_THAT(Text("eval \"$x\"").plan.notes(),
              testing::ElementsAre(testing::StartsWith("not protected: ")));
  options_.guarded = true;
  EXPECT_THAT(Text("eval \"$x\"").plan.notes(), testing::IsEmpty());
}

TEST_F(Planning, KnowsWhichWordsAreLiteral) {
  const std::pair<std::string, std::string> cases[] = {
      {"ls a\\ b 'c'\"d\" '' \"\\q\\\\\"", "ls,a b,cd,,\\q\\"},
      {"ls $'a\\t\\x41\\101' $'\\u00e9'", "ls,a\tAA,<$'\\u00e9'>"},
      {"ls {a,b{1..2}}c {,} {3..1..2} {a} '{a,b}'",
       "ls,ac,b1c,b2c,3,1,{a},{a,b}"},
      {"ls {1..999} {01..3} {a,$b}", "ls,<{1..999}>,<{01..3}>,<{a,$b}>"},
      {"ls * '*' [ a[1] \"$a\" $", "ls,<*>,*,[,<a[1]>,<\"$a\">,$"},
      {"ls ~/x '~' a~ ~root a=~ --a=~",
       "ls," + scratch_ / "home/x" + ",~,a~,<~root>,<a=~>,--a=~"},
  };
  for (const auto& [text, words] : cases) EXPECT_EQ(Programs(text), words);
}

TEST_F(Planning, ReadsTextAsTheShellThatRunsIt) {
  UsePolicy("shell { allow: ['bash', 'dash'] }");
  const std::string cases[][3] = {
      {"ls &>f wc", "ls,wc", "ls | wc"},     {"((ls))", "", "ls"},
      {"[[ a || ls ]]", "", "[[,a | ls,]]"}, {"ls {a,b}", "ls,a,b", "ls,{a,b}"},
      {"time ls", "ls", "time,ls | ls"},     {"a+=b", "", "a+=b"},
  };
  for (const auto& [text, bash, dash] : cases) {
    EXPECT_EQ(Programs(text, "bash"), bash);
    EXPECT_EQ(Programs(text, "dash"), dash);
  }
  ExpectAll(v1::UNREADABLE_COMMAND, {"ls $'\\''", "ls 10>f", "a=(b)"}, "dash");
}

TEST_F(Planning, DoesNotGuess) {
  options_.guarded = true;
  ExpectAll(v1::UNREADABLE_COMMAND, {"ls 'a",
                                     "ls $(",
                                     "if ls; then",
                                     "ls )",
                                     "ls &&",
                                     "; ls",
                                     "done",
                                     ": $((ls) )",
                                     "!(ls)",
                                     ">&-ls",
                                     ": \"${a:-'$(ls)'}\"",
                                     ": ${ ls; }",
                                     ": \"${a:-\"$\\(ls)\"}\"",
                                     ": \"${a:-$'\\x24(ls)'}\"",
                                     ": {$,}{a@P}",
                                     ": {Z..a}",
                                     "cat <<E\nE\\\n\nls\nE",
                                     "cat <<$a",
                                     ": @($(ls))",
                                     "eval \"$a\"",
                                     "alias a=b",
                                     "hash -p x ls",
                                     "enable -f x y",
                                     "set -k",
                                     "set -o posix",
                                     "set +B",
                                     "shopt -s lastpipe",
                                     "declare -n a=b",
                                     "mapfile -C ls",
                                     "printf %n a",
                                     "bash -k -c ls",
                                     "a='b[$(ls)]'; c=$a; : $((c))",
                                     "a='$(ls)'; : ${a@P}",
                                     "test -v 'a[$(ls)]'",
                                     "[[ 'a[$(ls)]' -eq 1 ]]",
                                     "let 'a[`ls`]'",
                                     "read 'a[$(ls)]'",
                                     "unset 'a[$(ls)]'",
                                     "declare -a 'a=($(ls))'",
                                     "f() { : $((a)); }; a='b[$(ls)]'; f",
                                     "echo >&'$(ls)'",
                                     "env 'a=b[$(ls)]' bash -c ': $((a))'"});
}

TEST_F(Planning, PointsAtWhatItCannotRead) {
  EXPECT_EQ(Text("ls\nls  \"a").plan.refusal().message(),
            "cannot read line 2, column 5: this quote is not closed");
  EXPECT_THAT(Text("ls\n: `ls; fi`").plan.refusal().message(),
              testing::HasSubstr("line 2, column 3: `fi` is not expected"));
}

TEST_F(Planning, GivesUnreadableTextTheDefaultVerdictButJudgesEarlierLines) {
  UsePolicy("default_verdict: ASK rule { verdict: DENY program: 'touch' }");
  EXPECT_EQ(Text("ls\n(").plan.verdict(), v1::ASK);
  EXPECT_EQ(Text("touch x\n(").plan.verdict(), v1::DENY);
}

TEST_F(Planning, LeavesRunTimeValuesToAGuardOnlyIfThereIsOne) {
  const std::vector<std::string> texts = {"$a x",
                                          "\"$a\"/ls",
                                          "ls >\"$a\"",
                                          "cd \"$a\" && ls >f",
                                          "export $(cat f)",
                                          "read a; : $((a))",
                                          "a=$(cat f); : ${b[a]}",
                                          ": $(($1))",
                                          ": $((_))",
                                          "read a; : ${!a}",
                                          "read a; [ $a ]",
                                          "read a; declare -i b=a",
                                          "read a; b=(); declare b=$a",
                                          "read a; : ${s:a}",
                                          "a=PATH=1; : $(($a))",
                                          "read a; printf \"$a\" b",
                                          "trap \"ls $a\" EXIT",
                                          "sh -c \"ls $a\"",
                                          "echo ls | sh",
                                          "bash -lc ls",
                                          "timeout $a ls",
                                          "env A=$a ls",
                                          "find $a",
                                          "find . -exec sh -c 'ls {}' \\;",
                                          "env -i ls"};
  ExpectAll(v1::UNREADABLE_COMMAND, texts);
  options_.guarded = true;
  ExpectAllowed(texts);
}

TEST_F(Planning, JudgesEveryWayToSetAVariable) {
  ExpectAll(v1::VARIABLE_NOT_ALLOWED, {"PATH=. ls",
                                       "PATH+=:.",
                                       "PATH[0]=.",
                                       "PATH=(.)",
                                       "export PATH=.",
                                       "export 'PATH=.'",
                                       "export {A,PATH}=.",
                                       "export PATH=$a",
                                       "declare -x PATH+=.",
                                       "readonly PATH=.",
                                       "f() { local PATH; }",
                                       "read -r a PATH",
                                       "read -aPATH",
                                       "printf -v PATH .",
                                       "mapfile PATH",
                                       "getopts a PATH",
                                       "for PATH in .; do :; done",
                                       ": ${LD_PRELOAD:=x}",
                                       ": $((PATH = 1))",
                                       "(( ++ PATH ))",
                                       "let PATH[0]=1",
                                       ": {PATH}>f",
                                       "coproc PATH { :; }",
                                       "wait -p PATH",
                                       "env PATH=. ls",
                                       "unset PATH",
                                       "env -S 'PATH=. ls'",
                                       "env -u PATH ls",
                                       "export -n PATH",
                                       "PS4='$(ls)'",
                                       "f() { :; }; export -f f",
                                       "BASH_CMDS[ls]=x"});
  UsePolicy("env { allow_set: 'LD_PRELOAD' }");
  ExpectAllowed({"LD_PRELOAD=x ls"});
}

TEST_F(Planning, JudgesRedirections) {
  scratch_.Setup("ln -s ../out away; : > .env");
  ExpectAll(v1::PATH_NOT_ALLOWED,
            {"ls >../out/x", "ls >>away/x", "ls &>a/locked", "ls >&a/locked",
             "ls <>a/locked", "cat <.env", "{ ls; } >|/etc/x", ">a/{locked,}"});
  ExpectAll(v1::HOST_NOT_ALLOWED, {"cat </dev/tcp/example.com/80"});
  ExpectAllowed({"cat <a/locked"});
  EXPECT_THAT(
      RenderRefusal(Text("ls >/etc/x").plan),
      testing::AllOf(testing::HasSubstr("files { write:"),
                     testing::Not(testing::HasSubstr("files { read:"))));
  UsePolicy("rule { verdict: ALLOW program: 'sort' files { write: '" +
            scratch_ / "out" + "' } }");
  ExpectAllowed({"ls >../out/x; sort f"});
  ExpectAll(v1::PATH_NOT_ALLOWED, {"ls >../out/x"});
}

TEST_F(Planning, FollowsCd) {
  scratch_.Setup("ln -s a/b link");
  ExpectAll(
      v1::PATH_NOT_ALLOWED,
      {"cd a && : >locked", "cd a; : >locked", "cd x; : >a/locked",
       "cd a || : >a/locked", "! cd a || : >locked", "cd a/b && : >../locked",
       "cd a && cd b && cd - && : >locked", "cd -P link/.. && : >locked",
       "if ls; then cd a; fi; : >locked", "eval cd a; : >locked",
       "case a in a) cd a;& b) : >locked; esac", "pushd a && : >locked",
       "f() { cd a; }; f; : >locked", "f() { : >locked; }; f; cd a; f",
       "f() { cd a && return; exit; }; f; : >locked",
       "trap ': >locked' EXIT; cd a", "cd a && sh -c ': >locked'",
       "env -C a sh -c ': >locked'", "cd a && : $(: >locked)"});
  ExpectAllowed({"(cd a); : >locked", "cd a | :; : >locked", "cd a & : >locked",
                 ": $(cd a); : >locked", "cd a || exit 1; : >../f",
                 "cd a && cd .. && : >locked", "sh -c 'cd a'; : >locked",
                 "for i in 1 2; do (cd a; ls); : >locked; done"});
  ExpectAll(v1::UNREADABLE_COMMAND,
            {"for i in 1 2; do : >locked; cd a; done", "popd; : >locked",
             "f() { : >locked; cd a && f; }; f", "trap 'cd a' INT; : >locked"});
}

TEST_F(Planning, TrustsAFunctionOnlyWhereItIsSureToBeDefined) {
  ExpectAllowed(
      {"touch() { :; }; touch x", "touch() { :; }\nf() { touch; }\nf"});
  ExpectAll(
      v1::NO_MATCHING_RULE,
      {"touch x; touch() { :; }", "ls && touch() { :; }; touch x",
       "(touch() { :; }); touch x", "touch() { :; }; unset touch; touch x",
       "touch() { :; }; command touch x", "touch() { :; }; sh -c touch",
       "touch() { :; }; for i in 1 2; do touch x; unset -f touch; done",
       "f() { touch x; }; (touch() { :; }; f); f",
       ": $((1/0)); touch() { :; }\ntouch x"});
}

TEST_F(Planning, HarmlessBuiltinsStillObeyRulesThatNameThem) {
  ExpectAllowed({"pwd"});
  UsePolicy("rule { verdict: DENY program: 'pwd' }");
  ExpectAll(v1::MATCHED_RULE, {"pwd"});
}

}  // namespace
}  // namespace bailiff
