#ifndef BAILIFF_TESTS_FILE_OPERATIONS_FIXTURE_H_
#define BAILIFF_TESTS_FILE_OPERATIONS_FIXTURE_H_

#include <memory>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/file.h"
#include "services/files/options.h"
#include "tests/harness/runner_test_base.h"

namespace bailiff {

MATCHER_P2(Fails, code, words, "") {
  const absl::Status status = StatusOf(arg);
  *result_listener << status.ToString();
  return status.code() == code && absl::StrContains(status.message(), words);
}

inline auto Refused(const char* words) {
  return Fails(absl::StatusCode::kPermissionDenied, words);
}

inline auto Conflicts(const char* words) {
  return Fails(absl::StatusCode::kAborted, words);
}

// Requests are in text format.
class FileOpsTest : public RunnerTestBase {
 protected:
  void Open(const std::string& policy = "", RunnerOptions options = {}) {
    options.prepared_sandboxes = 0;
    runner_ = MakeRunner(kAllowAll + policy, std::move(options));
  }

  Files& files() {
    if (runner_ == nullptr) Open();
    return runner_->files();
  }

  auto Stat(const std::string& text) { return files().Stat(TextProto(text)); }
  auto List(const std::string& text) { return files().List(TextProto(text)); }
  auto Read(const std::string& text) {
    return files().ReadFile(TextProto(text));
  }
  auto Write(const std::string& text) {
    return files().WriteFile(TextProto(text));
  }
  auto Edit(const std::string& text) {
    return files().EditFile(TextProto(text));
  }
  auto Patch(const std::string& patch) {
    v1::ApplyPatchRequest request;
    request.set_patch(patch);
    return files().ApplyPatch(request);
  }
  auto Mkdir(const std::string& text) {
    return files().MakeDirectory(TextProto(text));
  }
  auto Copy(const std::string& text) { return files().Copy(TextProto(text)); }
  auto Move(const std::string& text) { return files().Move(TextProto(text)); }
  auto Delete(const std::string& text) {
    return files().Delete(TextProto(text));
  }

  // The file's text, or the name of the error.
  std::string Cat(const std::string& path) {
    const auto read = Read(absl::StrCat("path: '", path, "'"));
    return read.ok() ? read->text()
                     : absl::StatusCodeToString(read.status().code());
  }

  // What a folder of the workspace holds, on one line.
  std::string Found(const std::string& folder = ".") const {
    return scratch_.Setup(absl::StrCat(
        "cd ", folder,
        "; echo -n $(find . -mindepth 1 -printf '%P\\n' | LC_ALL=C sort)"));
  }

  std::unique_ptr<Runner> runner_;
};

}  // namespace bailiff

#endif  // BAILIFF_TESTS_FILE_OPERATIONS_FIXTURE_H_
