#ifndef BAILIFF_TESTS_GUARD_GUARDED_RUN_H_
#define BAILIFF_TESTS_GUARD_GUARDED_RUN_H_

#include <initializer_list>
#include <string>
#include <vector>

#include "bailiff/bailiff.hpp"
#include "base/path.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff {

inline std::string Allow(std::initializer_list<std::string> programs) {
  std::string rules;
  for (const std::string& program : programs) {
    rules += "rule { verdict: ALLOW program: '" + program + "' }\n";
  }
  return rules;
}

// Runs commands in a real sandbox. "out/bin" is a folder of the host's own, and
// first on its PATH.
class GuardedRun : public testing::Test {
 protected:
  void SetUp() override {
    scratch_.Setup("mkdir ../out/bin; echo text > f");
    options_.host->environment["PATH"].insert(0, scratch_ / "out/bin:");
  }

  v1::RunResult Request(const std::string& policy,
                        const v1::RunRequest& request) const {
    const auto runner =
        Runner::Create(Policy::Parse("version: 1 files { read: '" +
                                     scratch_ / "out" + "' }\n" + policy)
                           .value(),
                       options_)
            .value();
    return runner->Run(request).value();
  }

  v1::RunResult Run(const std::string& policy, const std::string& text) const {
    v1::RunRequest request;
    request.set_command(text);
    return Request(policy, request);
  }

  // `start(path, *argv)` is execv in a child. It prints why the exec failed, if
  // it did, and `path` may be a descriptor.
  v1::RunResult RunPython(const std::string& policy,
                          const std::string& code) const {
    scratch_.Write("ws/main.py", R"(
import errno, glob, os, shutil
def start(path, *argv):
    pid = os.fork()
    if pid == 0:
        try:
            os.execve(path, argv, os.environ)
        except OSError as error:
            print(errno.errorcode[error.errno], flush=True)
        os._exit(1)
    os.waitpid(pid, 0)
)" + code);
    return Run(Allow({"python3"}) + policy, "/usr/bin/python3 -IS main.py");
  }

  std::string Install(const std::string& name,
                      const std::string& content) const {
    return scratch_.Write(name, content, 0755);
  }

  // Whether the canary exists. Removes it.
  bool TakeCanary() const { return scratch_.Shell("rm canary").status == 0; }

  static std::string Out(const v1::RunResult& result) {
    return result.standard_output().data();
  }

  // The base name of each program that was refused while the command ran.
  static std::vector<std::string> Refused(const v1::RunResult& result) {
    std::vector<std::string> names;
    for (const v1::Violation& violation : result.violations()) {
      if (violation.kind() == v1::Violation::PROGRAM) {
        names.emplace_back(BaseName(violation.subject()));
      }
    }
    return names;
  }

  const Scratch scratch_;
  RunnerOptions options_{.workspace = scratch_ / "ws",
                         .prepared_sandboxes = 0,
                         .host = scratch_.MakeHost()};
};

}  // namespace bailiff

#endif  // BAILIFF_TESTS_GUARD_GUARDED_RUN_H_
