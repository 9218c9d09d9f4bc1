#ifndef BAILIFF_RUNNER_WORKSPACE_INDEX_FIXTURE_H_
#define BAILIFF_RUNNER_WORKSPACE_INDEX_FIXTURE_H_

#include <sys/prctl.h>
#include <unistd.h>

#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "bailiff/policy.h"
#include "base/path.h"
#include "policy/files/file_access.h"
#include "runner/workspace/mask_index.h"
#include "runner/workspace/prepare.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff {

// Makes permissions count for a while, also when the tests run as root.
class AsOrdinaryOwner {
 public:
  explicit AsOrdinaryOwner(const Scratch& scratch) {
    if (geteuid() != 0) return;
    scratch.Setup("chown -hR 65534 ..");
    EXPECT_EQ(seteuid(65534), 0);
  }
  AsOrdinaryOwner(const AsOrdinaryOwner&) = delete;
  AsOrdinaryOwner& operator=(const AsOrdinaryOwner&) = delete;
  ~AsOrdinaryOwner() {
    EXPECT_EQ(seteuid(getuid()), 0);
    prctl(PR_SET_DUMPABLE, 1);
  }
};

// A workspace and its index, with no sandbox: the test plays the command.
class IndexFixture {
 public:
  static constexpr size_t kAllWatches = std::numeric_limits<size_t>::max();

  explicit IndexFixture(const std::string& setup = "") {
    if (!setup.empty()) scratch.Setup(setup);
  }

  // `settings` go inside the policy's `files { }`.
  std::unique_ptr<MaskIndex> Open(const std::string& settings = "",
                                  size_t most_watches = kAllWatches) const {
    const Policy policy =
        Policy::Parse("version: 1 files { " + settings + " }").value();
    EXPECT_OK(PrepareWorkspace(policy, host, workspace));
    const FileAccess files =
        FileAccess::Create(policy, host, workspace).value();
    return MaskIndex::Create(files, host, most_watches).value();
  }

  // As in "hide:.env protect:.git/config".
  std::string Describe(const std::vector<internal::Mask>& masks) const {
    std::string text;
    for (const internal::Mask& mask : masks) {
      absl::StrAppend(
          &text, text.empty() ? "" : " ", mask.hide() ? "hide:" : "protect:",
          RelativeTo(RelativeTo(mask.path(), workspace), scratch.path()));
    }
    return text;
  }

  std::string Masks(MaskIndex& index) const {
    const auto masks = index.Current();
    return masks.ok() ? Describe((*masks)->masks) : masks.status().ToString();
  }

  static std::unique_ptr<MaskWatch> Start(MaskIndex& index, bool held = true) {
    return index
        .Watch(index.Current().value(),
               held ? MaskIndex::Guard::kMasks : MaskIndex::Guard::kNothing)
        .value();
  }

  // The paths that are set aside, between spaces.
  std::string Finish(MaskWatch& watch) {
    const auto result = watch.Finish();
    if (!result.ok()) return result.status().ToString();
    reports = *result;
    std::string text;
    for (const v1::Quarantined& report : reports) {
      EXPECT_OK(StatNoFollow(report.moved_to()));
      absl::StrAppend(
          &text, text.empty() ? "" : " ",
          RelativeTo(RelativeTo(report.path(), workspace), scratch.path()));
    }
    return text;
  }

  Scratch scratch;
  Host host = scratch.MakeHost();
  std::string workspace = scratch / "ws";
  std::vector<v1::Quarantined> reports;
};

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_WORKSPACE_INDEX_FIXTURE_H_
