#include "policy/scope/scope.h"

#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff {
namespace {

// Each policy's text fits under its ceiling. Only the host shows that it
// reaches further.
class UnderACeiling : public testing::Test {
 protected:
  absl::Status Open(const std::string& ceiling, const std::string& policy) {
    scratch_.Write("ceiling.txtpb", "version: 1 " + ceiling);
    ASSIGN_OR_RETURN(
        const Policy parsed,
        Policy::Parse(absl::StrCat("version: 1 ceiling: '",
                                   scratch_ / "ceiling.txtpb", "' ", policy)));
    return Scope::Create(parsed, host_, scratch_ / "ws").status();
  }

  std::string Reading(const std::string& name) const {
    return "files { read: '" + scratch_ / name + "' }";
  }

  Scratch scratch_;
  Host host_ = scratch_.MakeHost();
};

TEST_F(UnderACeiling, ASymlinkLeadsNoFurther) {
  scratch_.Setup("mkdir ../out/folder ../other; ln -s ../other ../out/link");
  EXPECT_OK(Open(Reading("out"), Reading("out/folder")));
  EXPECT_THAT(Open(Reading("out"), Reading("out/link")),
              FailsWith("other, which its ceiling does not allow"));
}

TEST_F(UnderACeiling, ANameLiftsNoDefault) {
  const std::string lifted = "files { read: '.env' }";
  EXPECT_OK(Open(lifted, lifted));
  EXPECT_THAT(Open("", lifted), FailsWith("read .env, which its ceiling"));
}

TEST_F(UnderACeiling, APatternPassesNoSecret) {
  host_.environment["APP_MODE"] = "test";
  host_.environment["APP_TOKEN"] = "canary";
  const std::string ceiling = "env { pass: 'APP_*' }";
  EXPECT_OK(Open(ceiling, "env { pass: 'APP_MODE' }"));
  EXPECT_THAT(Open(ceiling, "env { pass: 'APP_TOKEN' }"),
              FailsWith("the host's variable APP_TOKEN"));
}

}  // namespace
}  // namespace bailiff
