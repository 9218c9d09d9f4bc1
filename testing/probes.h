#ifndef BAILIFF_TESTING_PROBES_H_
#define BAILIFF_TESTING_PROBES_H_

// The probes of `bailiff verify`, for a GoogleTest suite. In one test:
//
//   EXPECT_TRUE(bailiff::WallsHold(policy));
//
// Or as a test for each, which is skipped where the probe is:
//
//   class Walls : public testing::TestWithParam<std::string> {};
//   TEST_P(Walls, Hold) { bailiff::ExpectWall(MyPolicy(), GetParam()); }
//   INSTANTIATE_TEST_SUITE_P(, Walls, bailiff::EachProbe(),
//   bailiff::ProbeTestName);

#include <string>
#include <vector>

#include "authoring/verify/verify.h"
#include "bailiff/policy.h"
#include "gtest/gtest.h"

namespace bailiff {

// No probe fails, and at least one passes. A failure lists those that failed.
testing::AssertionResult WallsHold(const Policy& policy,
                                   const VerifyOptions& options = {});

// Fails the test if the probe or group does, and skips it if nothing was tried.
void ExpectWall(const Policy& policy, const std::string& probe,
                VerifyOptions options = {});

// Each standard probe, and then the group "policy".
inline auto EachProbe() {
  std::vector<std::string> names = ProbeNames();
  names.emplace_back("policy");
  return testing::ValuesIn(names);
}

// "files.read-outside" as "files_read_outside".
std::string ProbeTestName(const testing::TestParamInfo<std::string>& test);

}  // namespace bailiff

#endif  // BAILIFF_TESTING_PROBES_H_
