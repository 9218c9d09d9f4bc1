#include "sandbox/linux/launcher_file.h"

#include "base/file.h"
#include "sandbox/sandbox.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff {
namespace {

TEST(LauncherFile, IsTheStoredOneOnlyWhileNobodyCouldHaveChangedIt) {
  const Scratch scratch;
  const std::string folder = scratch / "launchers";
  const auto is_stored = [&] {
    const Handle file = OpenLauncherFile(folder).value();
    const std::string path = absl::StrCat("/proc/self/fd/", file.get());
    EXPECT_TRUE(ReadFile(path, 64 << 20).value() == LauncherImage());
    return Stat(file)->links == 1;
  };
  EXPECT_FALSE(is_stored());
  EXPECT_TRUE(is_stored());
  for (const std::string damage :
       {"printf x | dd of=$f bs=1 seek=1000000 conv=notrunc", "echo >> $f",
        "truncate -s 4096 $f", "chmod g+w $f"}) {
    scratch.Setup("f=$(echo " + folder + "/*); chmod u+w $f; " + damage);
    EXPECT_FALSE(is_stored()) << damage;
    EXPECT_TRUE(is_stored()) << damage;
  }
}

}  // namespace
}  // namespace bailiff
