#include <algorithm>
#include <vector>

#include "bailiff/policy.h"
#include "bailiff/v1/service.pb.h"
#include "policy/load/ceilings/ceiling.h"
#include "serve/approvals.h"
#include "serve/methods.h"
#include "tests/support/matchers.h"

namespace bailiff::serve {
namespace {

TEST(Methods, AreExactlyThoseOfTheProtoService) {
  const auto& service =
      *v1::Frame::descriptor()->file()->FindServiceByName("Bailiff");
  ASSERT_EQ(AllMethods().size(), service.method_count());
  for (int i = 0; i < service.method_count(); ++i) {
    ASSERT_OK_AND_ASSIGN(const Method* method,
                         FindMethod(service.method(i)->name()));
    const auto* type = method->new_request()->GetDescriptor();
    EXPECT_EQ(type, service.method(i)->input_type());
    if (method->lane == Lane::kJobInput) {
      EXPECT_NE(type->FindFieldByName("job_id"), nullptr);
    }
  }
}

TEST(Approvals, AreRememberedWhateverThePlansAuditId) {
  struct Remembering : Client {
    absl::Status Notify(absl::string_view,
                        const google::protobuf::Message&) override {
      return absl::OkStatus();
    }
    v1::ApprovalAnswer Approve(const v1::ApprovalQuestion&,
                               std::stop_token) override {
      ++asked;
      return TextProto("approved: true remember: true");
    }
    int asked = 0;
  };
  const auto client = std::make_shared<Remembering>();
  const ApprovalCallback approve = AskClient(client, "")("");
  EXPECT_TRUE(approve(TextProto("plan { audit_id: 'a' }"), {}));
  EXPECT_TRUE(approve(TextProto("plan { audit_id: 'b' }"), {}));
  EXPECT_EQ(client->asked, 1);
}

absl::Status NarrowsServer(const char* added) {
  ASSIGN_OR_RETURN(const Policy server,
                   Policy::Parse("version: 1 file_change_verdict: DENY "
                                 "limits { timeout_ms: 5000 "
                                 "memory_bytes: 1073741824 cpu_time_ms: 0 }"));
  return loading::CheckOnlyNarrows(TextProto(added), server.settings());
}

TEST(Narrowing, TakesWhatOnlyTakesAway) {
  for (
      const char* added : {
          "",
          R"(version: 1 rule { verdict: DENY program: "git" subcommand: "push" })",
          R"(rule { verdict: ASK program: "rm" reason: "Deletes" })",
          R"(files { hide: "*.pem" protect: "deploy" } network { deny_host: "example.com" })",
          "limits { timeout_ms: 5000 memory_bytes: 1000 keep_output_bytes: 0 }",
          "file_change_verdict: DENY",
          R"(redact { known_shapes: true variable: "KEY" })",
          "limits { cpu_time_ms: 99999999 } jobs { max_running: 1 }",
      }) {
    EXPECT_OK(NarrowsServer(added)) << added;
  }
}

TEST(Narrowing, NamesTheFieldThatCouldWiden) {
  const std::pair<const char*, const char*> cases[] = {
      {R"(rule { verdict: DENY program: "a" } rule { verdict: ALLOW program: "b" })",
       "rule.verdict"},
      {R"(rule { verdict: ASK program: "a" may_run: "**" })", "rule.may_run"},
      {R"(rule { verdict: ASK program: "a" in_workspace: true })",
       "rule.in_workspace"},
      {R"(rule { verdict: ASK program: "a" files { write: "/" } })",
       "rule.files"},
      {R"(rule { verdict: ASK program: "a" network { deny_host: "a" } })",
       "rule.network"},
      {R"(extends: "builtin:dev")", "extends"},
      {"default_verdict: ASK", "default_verdict"},
      {R"(files { read: "/" })", "files.read"},
      {"files { read_only_workspace: false }", "files.read_only_workspace"},
      {"network { listen_port: 80 }", "network.listen_port"},
      {R"(env { pass: "*" })", "env"},
      {"sandbox { maximum: NONE }", "sandbox"},
      {R"(pin { program: "a" sha256: "b" })", "pin"},
      {"limits { timeout_ms: 5001 }",
       "limits.timeout_ms must be from 0 to 5000"},
      {"limits { memory_bytes: 0 }", "limits.memory_bytes must be from 1"},
      {"jobs { max_running: 100000 }", "jobs.max_running"},
      {"file_change_verdict: ASK", "file_change_verdict must be DENY"},
      {"redact { known_shapes: false }", "redact.known_shapes must be true"},
      {"audit {}", "audit cannot be set"},
      {R"(ceiling: "builtin:dev")", "ceiling cannot be set"},
      {"jobs { keep_jobs: 0 }", "jobs.keep_jobs"},
  };
  for (const auto& [added, words] : cases) {
    EXPECT_THAT(NarrowsServer(added), FailsWith(words)) << added;
  }
}

}  // namespace
}  // namespace bailiff::serve
