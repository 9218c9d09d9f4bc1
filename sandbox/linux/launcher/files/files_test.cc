#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cstdlib>

#include "sandbox/linux/launcher/descriptors.h"
#include "sandbox/linux/launcher/files/landlock.h"
#include "sandbox/linux/launcher/files/masks.h"
#include "sandbox/linux/launcher/files/mounts.h"
#include "sandbox/linux/launcher/namespaces.h"
#include "tests/support/machine/machine.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff {
namespace {

class LauncherFiles : public testing::Test {
 protected:
  // What each of these shell commands comes to after `confine`, in a child.
  // They report by their status, since they may have nowhere to write.
  std::string After(const std::function<absl::Status()>& confine,
                    const std::vector<std::string>& attempts) const {
    return InChildProcess([&] {
      if (const absl::Status status = confine(); !status.ok()) {
        return status.ToString();
      }
      std::string outcomes;
      for (const std::string& attempt : attempts) {
        const std::string text = absl::StrCat("cd '", scratch_ / "ws",
                                              "' && exec 2>&- && ", attempt);
        // NOLINTNEXTLINE(bugprone-command-processor): it is shell text.
        const bool done = std::system(text.c_str()) == 0;
        absl::StrAppend(&outcomes, outcomes.empty() ? "" : " ",
                        done ? "done" : "held");
      }
      return outcomes;
    });
  }

  absl::StatusOr<Masks> MasksInNewNamespaces() const {
    const uid_t user = geteuid();
    const gid_t group = getegid();
    RETURN_IF_ERROR(CheckCall(unshare(CLONE_NEWUSER), "unshare"));
    RETURN_IF_ERROR(KeepIdentity(OpenPath("/proc").value(), user, group));
    RETURN_IF_ERROR(LeaveHostNamespaces(false));
    const std::string backstage = scratch_ / "out";
    RETURN_IF_ERROR(MountTmpfs(backstage.c_str(), "0700", 0));
    return Masks::Create(OpenPath("/").value(), OpenPath(backstage).value(),
                         {});
  }

  internal::Mask MaskOf(const std::string& name, bool hide) const {
    internal::Mask mask;
    mask.set_path(scratch_ / name);
    mask.set_hide(hide);
    return mask;
  }

  Scratch scratch_;
};

TEST_F(LauncherFiles, APathIsOpenedThroughNoSymlinkAndNotAboveItsRoot) {
  scratch_.Setup("mkdir d; touch d/f ../above; ln -s d link");
  ASSERT_OK_AND_ASSIGN(const Handle root, OpenPath(scratch_ / "ws"));
  EXPECT_OK(OpenExactly(root, "/d/f"));
  EXPECT_FALSE(OpenExactly(root, "/link/f").ok());
  EXPECT_FALSE(OpenExactly(root, "../above").ok());
  EXPECT_TRUE(S_ISLNK(Inspect(OpenExactly(root, "link").value())->stx_mode));
}

TEST_F(LauncherFiles, LandlockAllowsOnlyWhatWasGranted) {
  SKIP_UNLESS_MACHINE(landlock >= 2);
  scratch_.Setup("echo x > ../out/f; cp /usr/bin/true .");
  const auto confine = [&]() -> absl::Status {
    using enum LandlockRules::Access;
    ASSIGN_OR_RETURN(const auto rules, LandlockRules::Create({}, false));
    for (const char* system : {"/usr", "/bin", "/lib"}) {
      RETURN_IF_ERROR(rules.Allow(OpenPath(system).value(), kReadAndRun));
    }
    RETURN_IF_ERROR(rules.Allow(OpenPath(scratch_ / "out").value(), kRead));
    RETURN_IF_ERROR(rules.Allow(OpenPath(scratch_ / "ws").value(),
                                LandlockRules::ForWriting({})));
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return LandlockRules::Enforce(rules.ruleset());
  };
  const std::vector<std::string> attempts = {
      "touch new", "read x < ../out/f", "echo y >> ../out/f",
      "read x < ../home/.gitconfig", "./true"};
  EXPECT_EQ(After(confine, attempts), "done done held held held");
  EXPECT_EQ(After([] { return absl::OkStatus(); }, attempts),
            "done done done done done");
}

TEST_F(LauncherFiles, MasksHideAndProtectAndHoldTheFoldersAbove) {
  SKIP_UNLESS_MACHINE(namespaces);
  scratch_.Setup("mkdir d; echo canary | tee d/hidden d/protected");
  const auto confine = [&]() -> absl::Status {
    ASSIGN_OR_RETURN(Masks masks, MasksInNewNamespaces());
    RETURN_IF_ERROR(masks.Cover(MaskOf("ws/d/hidden", true)));
    return masks.Cover(MaskOf("ws/d/protected", false));
  };
  const std::vector<std::string> attempts = {
      "touch d/new", "test $(cat d/protected) = canary",
      "test $(cat d/hidden) = canary", "echo >> d/protected", "mv d moved"};
  EXPECT_EQ(After(confine, attempts), "done done held held held");
  EXPECT_EQ(After([] { return absl::OkStatus(); }, attempts),
            "done done done done done");
}

TEST_F(LauncherFiles, AMaskWaitsForItsFileAndIsNeverWeakened) {
  SKIP_UNLESS_MACHINE(namespaces);
  const auto confine = [&]() -> absl::Status {
    ASSIGN_OR_RETURN(Masks masks, MasksInNewNamespaces());
    RETURN_IF_ERROR(masks.Cover(MaskOf("ws/late", true)));
    RETURN_IF_ERROR(masks.Cover(MaskOf("ws/late", false)));
    scratch_.Write("ws/late", "canary");
    return masks.CoverAgain();
  };
  EXPECT_EQ(After(confine, {"test $(cat late) = canary"}), "held");
  EXPECT_EQ(scratch_.Read("ws/late"), "canary");
}

}  // namespace
}  // namespace bailiff
