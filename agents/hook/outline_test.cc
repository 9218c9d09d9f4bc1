#include "agents/hook/outline.h"

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"

namespace bailiff::agents {
namespace {

TEST(Outline, ShowsEachCommandAsRulesExpectIt) {
  const std::pair<const char*, const char*> cases[] = {
      {"git commit -m \"a b\" | tail -1 2>&1",
       R"(git commit -m "a b" && tail -1)"},
      {"A=1 ls *.c $HOME >> out < in", "A=1 ls *.c $HOME > out < in"},
      {"for f in $(ls); do rm \"${f}\"; done > log",
       R"(ls && f="$unknown" && rm "$unknown" && true > log)"},
      {"find . -{delete,true}", R"(find . '-{delete,true}'"$unknown")"},
      {"find . -exec ls {} +", "find . -exec ls '{}' +"},
      {"[ -f ke[y] ]", R"('[' -f 'ke[y]'"$unknown" ']')"},
      {"((PATH=1)); ls", R"("$unknown" && ls)"},
      {"case ${A:=b} in esac", R"(A="$unknown")"},
      {"echo \"a $(rm b)\"", R"-(rm b && echo 'a '"$(true)")-"},
      {"git commit -m \"$(cat <<'END'\nIt's\nEND\n)\"",
       R"(git commit -m 'It'"'"'s ')"},
      {"cat <<END\n$(rm a)\nEND", "rm a && cat"},
      {"f() { r\\m a; }; (f) &", "rm a && f"},
      {"a=1 fi", "a=1 'fi'"},
      {"# nothing", "true"},
      {"if rm a; then", R"(rm a && "$unknown")"},
  };
  for (const auto& [text, outline] : cases) {
    EXPECT_EQ(OutlineOf(text).line,
              absl::StrCat("if false; then ", outline, "; fi"));
  }
}

}  // namespace
}  // namespace bailiff::agents
