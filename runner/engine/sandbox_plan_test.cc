#include "runner/engine/sandbox_plan.h"

#include <set>

#include "tests/support/matchers.h"

namespace bailiff {
namespace {

// A run gets any prepared sandbox whose key is the same as its own.
TEST(SandboxPlan, OtherRightsGiveAnotherKey) {
  std::vector<SandboxPlan> plans(7);
  plans[1].SetNetwork(TextProto("share_host_network: true"), {}, v1::FULL);
  plans[2].SetNetwork(TextProto("connect_port: 80"), {}, v1::REDUCED);
  plans[3].SetLimits(TextProto("memory_bytes: 1"));
  plans[4].AddFileGrants(TextProto("grants { files { read: '/data' } }"));
  plans[5].AddFileGrants(TextProto("grants { files { write: '/data' } }"));
  plans[6].settings = SyscallSettings(TextProto("allow_debuggers: true"));
  std::set<std::string> keys;
  for (const SandboxPlan& plan : plans) keys.insert(plan.Key());
  EXPECT_EQ(keys.size(), plans.size());
  EXPECT_EQ(plans[0].Key(), SandboxPlan().Key());
}

TEST(SandboxPlan, TheHostsVariablesReplaceTheCommandsOwn) {
  internal::Launch launch;
  launch.add_environment("HTTP_PROXY=theirs");
  launch.add_environment("A=1");
  EXPECT_THAT(ToCommandSpec(launch, {{"HTTP_PROXY", "ours"}}).environment(),
              testing::ElementsAre("A=1", "HTTP_PROXY=ours"));
}

}  // namespace
}  // namespace bailiff
