// Compares the broker's resolution with the kernel's. The input spells a path,
// and the texts of two symlinks in a small tree. Nothing is opened but by
// O_PATH.

#include <fuzzer/FuzzedDataProvider.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "base/fs/unprivileged.h"
#include "base/temporary/temporary_folder.h"
#include "sandbox/linux/launcher/broker/lookup.h"

namespace bailiff {
namespace {

class Tree {
 public:
  Tree() {
    folder_.Write("f", "").IgnoreError();
    folder_.Write("d/f", "").IgnoreError();
    top_ = Open(folder_.path());
    inner_ = Open(folder_.path() + "/d");
    file_ = Open(folder_.path() + "/f");
    mkdirat(top_.get(), "shut", 0600);
    starts_ = {"",
               "",
               folder_.path() + "/",
               "/proc/self/root" + folder_.path() + "/",
               absl::StrCat("/proc/self/fd/", top_.get()),
               absl::StrCat("/proc/thread-self/fd/", inner_.get()),
               absl::StrCat("/dev/fd/", file_.get()),
               "/proc/self",
               "/proc/self/fd/9999"};
  }

  void Compare(FuzzedDataProvider& input) const {
    const std::string one = Relink(top_, "one", input);
    const std::string two = Relink(inner_, "two", input);
    const PathArgument path{
        input.PickValueInArray({top_.get(), inner_.get(), file_.get(), 9999}),
        Text(input), input.ConsumeBool()};
    const int flags = path.follow ? 0 : AT_SYMLINK_NOFOLLOW;
    struct stat wanted{};
    const int expected =
        fstatat(path.folder, path.text.c_str(), &wanted, flags) < 0 ? errno : 0;
    const auto expect = [&](const char* what, int error,
                            const struct stat& got) {
      if (error == expected && (error != 0 || (got.st_ino == wanted.st_ino &&
                                               got.st_dev == wanted.st_dev))) {
        return;
      }
      std::fprintf(stderr, "%s of '%s': %d, not %d. one -> %s, d/two -> %s\n",
                   what, path.text.c_str(), error, expected, one.c_str(),
                   two.c_str());
      std::abort();
    };

    Lookup lookup(proc_, gettid());
    Found found;
    expect("the file", lookup.Find(path, found), found.info);
    // The path that is judged names the file that is used.
    struct stat info{};
    if (expected == 0) {
      expect("the real path", lstat(found.path.c_str(), &info) < 0 ? errno : 0,
             info);
    }
    if (path.follow || path.text.ends_with('/')) return;
    Entry entry;
    int error = lookup.FindEntry(path, entry);
    if (error == 0 &&
        fstatat(entry.folder.get(), entry.name.c_str(), &info, flags) < 0) {
      error = errno;
    }
    expect("the entry", error, info);
    if (expected == 0) {
      expect("the entry's path",
             lstat(entry.path.c_str(), &info) < 0 ? errno : 0, info);
    }
  }

 private:
  static Handle Open(const std::string& path) {
    return Handle(open(path.c_str(), O_PATH | O_CLOEXEC));
  }

  std::string Text(FuzzedDataProvider& input) const {
    std::string text =
        starts_[input.ConsumeIntegralInRange<size_t>(0, starts_.size() - 1)];
    for (int left = input.ConsumeIntegralInRange(0, 9); left > 0; --left) {
      if (!text.empty()) text += '/';
      text += input.PickValueInArray(
          {"d", "f", "one", "two", "shut", "missing", ".", "..", ""});
    }
    return text;
  }

  std::string Relink(const Handle& folder, const char* name,
                     FuzzedDataProvider& input) const {
    std::string text = Text(input);
    unlinkat(folder.get(), name, 0);
    return symlinkat(text.c_str(), folder.get(), name) == 0 ? text : "nothing";
  }

  const TemporaryFolder folder_ =
      TemporaryFolder::Create(Host::Current(), "bailiff-fuzz-").value();
  const Proc proc_ = Proc::Open().value();
  Handle top_;
  Handle inner_;
  Handle file_;
  std::vector<std::string> starts_;
};

}  // namespace
}  // namespace bailiff

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const bailiff::Tree tree;
  const auto as_the_broker = bailiff::fs::Unprivileged::Become().value();
  FuzzedDataProvider input(data, size);
  tree.Compare(input);
  return 0;
}
