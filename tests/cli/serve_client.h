#ifndef BAILIFF_TESTS_CLI_SERVE_CLIENT_H_
#define BAILIFF_TESTS_CLI_SERVE_CLIENT_H_

#include <memory>
#include <string>

#include "absl/strings/str_cat.h"
#include "tests/cli/program.h"

namespace bailiff {

class ServeTest : public ProgramTest {
 protected:
  void Start(absl::string_view flags = "") {
    server_ = std::make_unique<Conversation>(
        scratch_, WithSettings(absl::StrCat("exec bailiff serve $P ", flags)));
  }

  static std::string Request(int id, absl::string_view method,
                             absl::string_view params) {
    return absl::StrCat(R"({"jsonrpc":"2.0","id":)", id, R"(,"method":")",
                        method, R"(","params":)", params, "}");
  }

  void Send(int id, absl::string_view method, absl::string_view params) {
    server_->Send(Request(id, method, params) + "\n");
  }

  json::Value Next() { return ParseJson(server_->ReadThrough("\n")); }

  // For when nothing else is under way.
  json::Value Call(absl::string_view method, absl::string_view params = "{}") {
    Send(0, method, params);
    return Next();
  }

  json::Value RunIn(absl::string_view runner, absl::string_view command) {
    return Call("Run",
                absl::StrCat(R"({"command":")", command,
                             R"(","_call":{"runnerId":")", runner, "\"}}"));
  }

  std::unique_ptr<Conversation> server_;
};

}  // namespace bailiff

#endif  // BAILIFF_TESTS_CLI_SERVE_CLIENT_H_
