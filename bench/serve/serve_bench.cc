// What `serve` adds to a warm run: serve_bench WORKSPACE

#include <algorithm>
#include <array>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "base/handle.h"
#include "base/status_macros.h"
#include "google/protobuf/util/json_util.h"
#include "runner/runner.h"
#include "serve/json/print.h"
#include "serve/stdio/server.h"

namespace bailiff {
namespace {

struct Row {
  const char* name;
  std::function<absl::Status()> work;
  std::vector<absl::Duration> times;
};

// Interleaved, so that every row meets the same load.
absl::Status Measure(std::vector<Row> rows) {
  constexpr int kRounds = 200;
  for (int round = 0; round < kRounds; ++round) {
    for (Row& row : rows) {
      absl::SleepFor(absl::Milliseconds(10));
      const absl::Time start = absl::Now();
      RETURN_IF_ERROR(row.work());
      row.times.push_back(absl::Now() - start);
    }
  }
  for (Row& row : rows) {
    std::ranges::sort(row.times);
    absl::PrintF("%-32s least %6d us  median %6d us\n", row.name,
                 absl::ToInt64Microseconds(row.times.front()),
                 absl::ToInt64Microseconds(row.times[kRounds / 2]));
  }
  return absl::OkStatus();
}

absl::Status CallServer(const Pipe& requests, const Pipe& replies,
                        absl::string_view method, absl::string_view params) {
  RETURN_IF_ERROR(
      WriteAll(requests.write.get(),
               absl::StrCat(R"({"jsonrpc":"2.0","id":1,"method":")", method,
                            R"(","params":)", params, "}\n")));
  std::array<char, 4096> buffer;
  std::string reply;
  while (!reply.ends_with('\n')) {
    ASSIGN_OR_RETURN(const size_t count, ReadSome(replies.read.get(), buffer));
    if (count == 0) break;
    reply.append(buffer.data(), count);
  }
  return reply.find(R"("result":)") != reply.npos
             ? absl::OkStatus()
             : absl::UnknownError("serve answered: " + reply);
}

absl::Status CompareServe(const std::string& workspace) {
  ASSIGN_OR_RETURN(const Policy policy, Policy::Load("builtin:dev"));
  const RunnerOptions options{.workspace = workspace};
  ASSIGN_OR_RETURN(const auto runner, Runner::Create(policy, options));
  v1::RunRequest request;
  request.add_argv("/bin/true");
  ASSIGN_OR_RETURN(const v1::RunResult result, runner->Run(request));
  if (result.outcome() != v1::RunResult::EXITED)
    return absl::UnknownError(result.message());

  ASSIGN_OR_RETURN(const Pipe requests, Pipe::Create());
  ASSIGN_OR_RETURN(Pipe replies, Pipe::Create());
  const std::jthread server([&](const std::stop_token& stop) {
    const absl::Status status = serve::Serve(
        policy, {.runner = options},
        {requests.read.get(), replies.write.get(), serve::MakeJsonRpcCodec()},
        stop);
    if (!status.ok()) absl::FPrintF(stderr, "%s\n", status.ToString());
    replies.write.Close();
  });
  const auto call = [&](const char* method) {
    return CallServer(requests, replies, method, R"({"argv":["/bin/true"]})");
  };
  std::string text;
  return Measure({
      {"Run, library", [&] { return runner->Run(request).status(); }},
      {"Run, serve", [&] { return call("Run"); }},
      {"Check, library", [&] { return runner->Check(request).status(); }},
      {"Check, serve", [&] { return call("Check"); }},
      {"print a result",
       [&] {
         text = json::Print(result);
         return absl::OkStatus();
       }},
      {"the same with protobuf's printer",
       [&] {
         text.clear();
         return google::protobuf::util::MessageToJsonString(result, &text).ok()
                    ? absl::OkStatus()
                    : absl::UnknownError("protobuf's printer failed");
       }},
  });
}

}  // namespace
}  // namespace bailiff

int main(int argc, char** argv) {
  const absl::Status status = bailiff::CompareServe(argc > 1 ? argv[1] : ".");
  if (!status.ok()) absl::FPrintF(stderr, "%s\n", status.ToString());
  return status.ok() ? 0 : 1;
}
