#ifndef BAILIFF_TESTS_WORKSPACE_STORY_H_
#define BAILIFF_TESTS_WORKSPACE_STORY_H_

#include <memory>
#include <string>
#include <utility>

#include "absl/strings/str_replace.h"
#include "bailiff/bailiff.hpp"
#include "base/path.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff {

// A policy that names this call gets masks in place of the broker.
inline constexpr char kWithMasks[] = "sandbox { allow_syscall: 'openat2' }";
inline constexpr char kReduced[] =
    "sandbox { minimum: REDUCED maximum: REDUCED }";

// A host, a workspace and a runner that allows every command.
class FilesWorld {
 public:
  explicit FilesWorld(const std::string& parent = "/var/tmp")
      : scratch(parent) {}

  // `settings` go inside the policy's `files { }`, and "@" is the scratch
  // folder.
  std::unique_ptr<Runner> Open(const std::string& settings = "",
                               const std::string& more = "") const {
    const std::string text = absl::StrReplaceAll(
        absl::StrCat("version: 1 default_verdict: ALLOW files { ", settings,
                     " } ", more),
        {{"@", scratch.path()}});
    return Open(Policy::Parse(text).value());
  }

  std::unique_ptr<Runner> Open(const Policy& policy) const {
    return Runner::Create(policy,
                          {.workspace = scratch / workspace, .host = host})
        .value();
  }

  // The planner does not read the script, so the sandbox alone decides.
  static v1::RunResult Run(Runner& runner, const std::string& script,
                           RunOptions options = {}) {
    v1::RunRequest request;
    for (const char* word : {"bash", "-c", "eval \"$(cat)\""})
      request.add_argv(word);
    request.set_stdin_bytes(script);
    return runner.Run(request, std::move(options)).value();
  }

  // The output of a script that must succeed.
  static std::string Do(Runner& runner, const std::string& script) {
    const v1::RunResult result = Run(runner, "set -e\n" + script);
    EXPECT_TRUE(result.has_exit_code() && result.exit_code() == 0)
        << script << "\n"
        << result.message() << result.standard_error().text();
    return result.standard_output().text();
  }

  Scratch scratch;
  Host host = scratch.MakeHost();
  std::string workspace = "ws";
};

// Something that a command tries, and what must then be true on the host.
struct FilesStory {
  const char* name;
  const char* setup;
  const char* script;
  const char* after = "true";
  const char* settings = "";
  const char* workspace = "ws";
};

inline std::string StoryName(const testing::TestParamInfo<FilesStory>& info) {
  return info.param.name;
}

}  // namespace bailiff

#endif  // BAILIFF_TESTS_WORKSPACE_STORY_H_
