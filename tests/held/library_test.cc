#include <memory>
#include <string>
#include <vector>

#include "tests/harness/runner_test_base.h"

namespace bailiff {
namespace {

class HeldLibrary : public RunnerTestBase {
 protected:
  template <typename Request>
  static Request About(const std::string& path) {
    Request request;
    request.set_path(path);
    return request;
  }
};

// Without a sandbox it is the sweep that holds, as on Windows.
TEST_F(HeldLibrary, WhatASweepTookCanBeAccepted) {
  const auto runner = MakeRunner(kAllowAll + AtLevel(v1::NONE));
  const v1::RunResult result = Finish(*runner, Shell(R"(
      mkdir -p .vscode/b; echo 2 | tee .vscode/a .vscode/b/c
      touch -d 2099-01-01 .vscode/a)"));
  ASSERT_EQ(result.quarantined_size(), 1);
  auto accept = About<v1::AcceptHeldRequest>(result.quarantined(0).path());
  scratch_.Write("ws/.vscode/a", "mine");
  EXPECT_EQ(runner->held().Accept(accept).status().code(),
            absl::StatusCode::kFailedPrecondition);
  accept.set_overwrite(true);
  EXPECT_THAT(runner->held().Accept(accept).value().paths(),
              testing::ElementsAre(".vscode/a", ".vscode/b/c"));
  EXPECT_EQ(scratch_.Read("ws/.vscode/b/c"), "2\n");
  EXPECT_EQ(runner->held().List({}).value().changes_size(), 0);
}

TEST_F(HeldLibrary, TheGuardSeesEachCallAndPath) {
  RunText("echo 1 > .envrc");
  std::vector<std::string> seen;
  const auto runner = MakeRunner(
      kAllowAll,
      {.guard = [&](const v1::Operation& operation, const std::stop_token&) {
        seen.push_back(operation.method());
        seen.insert(seen.end(), operation.paths().begin(),
                    operation.paths().end());
        return absl::PermissionDeniedError("no");
      }});
  Held& held = runner->held();
  EXPECT_FALSE(held.List({}).ok());
  EXPECT_FALSE(held.Show(About<v1::ShowHeldRequest>(".")).ok());
  EXPECT_FALSE(held.Accept(About<v1::AcceptHeldRequest>(".")).ok());
  EXPECT_FALSE(held.Discard(About<v1::DiscardHeldRequest>(".")).ok());
  const std::string path = scratch_ / "ws/.envrc";
  EXPECT_THAT(seen, testing::ElementsAre("ListHeld", "ShowHeld", "AcceptHeld",
                                         path, "DiscardHeld", path));
  EXPECT_EQ(MakeRunner(kAllowAll)->held().List({}).value().changes_size(), 1);
}

TEST_F(HeldLibrary, WhatTheGuardDidNotSeeIsNotAccepted) {
  RunText("echo 1 > .envrc");
  const auto runner = MakeRunner(
      kAllowAll, {.guard = [&](const v1::Operation&, const std::stop_token&) {
        RunText("echo 1 > .mcp.json");
        return absl::OkStatus();
      }});
  EXPECT_EQ(
      runner->held().Accept(About<v1::AcceptHeldRequest>(".")).status().code(),
      absl::StatusCode::kAborted);
  EXPECT_FALSE(scratch_.Exists("ws/.mcp.json"));
}

}  // namespace
}  // namespace bailiff
