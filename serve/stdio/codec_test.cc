#include "serve/stdio/codec.h"

#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "tests/support/matchers.h"

namespace bailiff::serve {
namespace {

using testing::HasSubstr;

// Such as "7 Run", "- -32601" for a faulty notification, or "'a' approved".
std::string Summary(const Incoming& message) {
  std::string id = "-";
  if (message.id) {
    id = message.id->form == MessageId::kNull ? "null" : message.id->text;
    if (message.id->form == MessageId::kString) id = "'" + id + "'";
  }
  if (const auto* call = std::get_if<Call>(&message.content)) {
    return absl::StrCat(id, " ", call->method->name, call->options.runner_id());
  }
  if (const auto* error = std::get_if<v1::CallError>(&message.content)) {
    return absl::StrCat(id, " ", error->code());
  }
  return id + (std::get<v1::ApprovalAnswer>(message.content).approved()
                   ? " approved"
                   : " declined");
}

std::string DecodeAll(std::unique_ptr<Codec> codec, absl::string_view bytes,
                      size_t step) {
  std::vector<std::string> summaries;
  const auto note = [&](const std::optional<Delivery>& delivery) {
    if (!delivery) return;
    for (const Incoming& message : delivery->messages)
      summaries.push_back(Summary(message));
  };
  for (size_t at = 0; at < bytes.size(); at += step) {
    absl::string_view piece = bytes.substr(at, step);
    while (!piece.empty()) note(codec->Decode(piece));
  }
  note(codec->Finish());
  return absl::StrJoin(summaries, ", ");
}

std::string Rpc(absl::string_view members) {
  return absl::StrCat(R"({"jsonrpc":"2.0",)", members, "}");
}

TEST(JsonRpcCodec, SortsMessagesHoweverTheyArrive) {
  const std::string run = Rpc(R"("id":1,"method":"Run")");
  const std::pair<std::string, const char*> cases[] = {
      {run, "1 Run"},
      {"\xef\xbb\xbf" + run + "\r\n\r\n \n" + run + "\r\n", "1 Run, 1 Run"},
      {"{nonsense\n" + run, "null -32700, 1 Run"},
      {Rpc(R"("id":"1","method":"Run","params":[])"), "'1' Run"},
      {Rpc(R"("id":null,"method":"Run")"), "null Run"},
      {Rpc(R"("id":123456789012345678901234567890,"method":"Run")"),
       "123456789012345678901234567890 Run"},
      {Rpc(R"("id":-1.50,"method":"Run")"), "-1.50 Run"},
      {Rpc(R"("id":{},"method":"Run")"), "null -32600"},
      {Rpc(R"("method":"Run","params":{"_call":{"runnerId":"@a"}})"),
       "- Run@a"},
      {Rpc(R"("method":"Walk")"), "- -32601"},
      {Rpc(R"("method":7)"), "null -32600"},
      {Rpc(R"("id":2,"method":"Walk")"), "2 -32601"},
      {Rpc(R"("id":2,"method":"Run","params":["ls"])"), "2 -32602"},
      {Rpc(R"("id":2,"method":"Run","params":{"_call":{"x":1}})"), "2 -32602"},
      {Rpc(R"("id":2,"method":"Check","method":"Run")"), "2 -32600"},
      {Rpc(R"("id":2,"method":"Run","runner":"a")"), "2 -32600"},
      {Rpc(R"("id":2,"method":"Cancel","params":{"callId":1})"), "2 Cancel"},
      {Rpc(R"("id":2,"method":"Run","params":)" + std::string(100, '[')),
       "2 -32600"},
      {R"({"id":2,"method":"Run"})", "2 -32600"},
      {Rpc(R"("id":"q","result":{"approved":true})"), "'q' approved"},
      {Rpc(R"("id":"q","result":{"approved":"yes"})"), "'q' declined"},
      {Rpc(R"("id":"q","result":{"approved":true},"error":{})"),
       "'q' declined"},
      {"[]", "null -32600"},
      {"[1," + run + ",[]]", "null -32600, 1 Run, null -32600"},
      {"[" + absl::StrJoin(std::vector(kMaxBatch + 1, run), ",") + "]",
       "null -32600"},
  };
  for (const auto& [bytes, expected] : cases) {
    for (const size_t step : {1, 7, 1 << 16}) {
      EXPECT_EQ(DecodeAll(MakeJsonRpcCodec(), bytes, step), expected)
          << bytes.substr(0, 200);
    }
  }
}

TEST(JsonRpcCodec, RefusesALongLineBeforeItsEndAndGoesOn) {
  const std::string start =
      R"({"jsonrpc":"2.0","id":5,"method":"Run","params":{"command":")" +
      std::string(kMaxRequestBytes, 'x');
  const std::unique_ptr<Codec> codec = MakeJsonRpcCodec();
  absl::string_view input = start;
  const std::optional<Delivery> early = codec->Decode(input);
  ASSERT_TRUE(early.has_value());
  EXPECT_THAT(std::get<v1::CallError>(early->messages[0].content).message(),
              HasSubstr("16 MiB"));
  EXPECT_EQ(DecodeAll(MakeJsonRpcCodec(),
                      start + std::string(200'000, 'x') + "\"}}\n" +
                          Rpc(R"("id":6,"method":"Run")"),
                      1 << 16),
            "5 -32600, 6 Run");
}

std::string Framed(const std::string& body) {
  return static_cast<char>(body.size()) + body;
}

std::string FrameOf(const char* text) {
  const v1::Frame frame = TextProto(text);
  return Framed(frame.SerializeAsString());
}

TEST(FrameCodec, SortsMessagesHoweverTheyArrive) {
  const std::string run =
      FrameOf(R"(id: "1" method: "Run" params: "\n\002ls")");
  const std::pair<std::string, const char*> cases[] = {
      {run + run, "'1' Run, '1' Run"},
      {FrameOf(R"(method: "Run" call { runner_id: "@a" })"), "- Run@a"},
      {FrameOf(R"(id: "2" method: "Walk")"), "'2' -32601"},
      {FrameOf(R"(id: "2" method: "Run" params: "\377")"), "'2' -32602"},
      // A field 100 inside `limits`.
      {FrameOf(R"(id: "2" method: "Run" params: "\102\003\240\006\001")"),
       "'2' -32602"},
      {FrameOf(R"(id: "q" result: "\010\001")"), "'q' approved"},
      {FrameOf(R"(id: "q" error {})"), "'q' declined"},
      {Framed("") + run, "null -32600, '1' Run"},
      {Framed("\xff\xff") + run, "null -32700, '1' Run"},
      {"\xff\xff\xff\xff\xff" + run, "null -32700, '1' Run"},
      {run + run.substr(0, 3), "'1' Run, null -32700"},
  };
  for (const auto& [bytes, expected] : cases) {
    for (const size_t step : {1, 5, 1 << 16}) {
      EXPECT_EQ(DecodeAll(MakeFrameCodec(), bytes, step), expected);
    }
  }
  EXPECT_EQ(DecodeAll(MakeFrameCodec(),
                      "\x81\x80\x80\x08" +
                          std::string(kMaxRequestBytes + 1, 'x') + run,
                      1 << 16),
            "null -32600, '1' Run");
}

}  // namespace
}  // namespace bailiff::serve
