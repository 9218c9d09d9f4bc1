#include <random>
#include <string>

#include "absl/strings/str_join.h"
#include "bailiff/v1/service.pb.h"
#include "base/json/print.h"
#include "base/json/read.h"
#include "base/json/value.h"
#include "google/protobuf/util/json_util.h"
#include "google/protobuf/util/message_differencer.h"
#include "tests/support/matchers.h"

namespace bailiff::json {
namespace {

namespace pb = google::protobuf;
using pb::util::MessageDifferencer;

absl::Status FromJson(absl::string_view text, pb::Message& message) {
  Value document;
  RETURN_IF_ERROR(Parse(text, document));
  return ReadMessage(document, "params", message);
}

std::string RandomText(std::mt19937_64& random, bool any_bytes) {
  const std::string pieces[] = {"a",
                                "\"",
                                "\\",
                                "\n",
                                "\x1b",
                                "\x7f",
                                "\u0085",
                                "\u00e9",
                                "\u2028",
                                "\u2026",
                                "\U0001f600",
                                "<",
                                std::string(1, '\0')};
  std::string text;
  for (size_t n = random() % 6; n > 0; --n) {
    text += any_bytes ? std::string(1, static_cast<char>(random()))
                      : pieces[random() % std::size(pieces)];
  }
  return text;
}

void FillRandomly(pb::Message& message, std::mt19937_64& random);

void AddRandomValue(pb::Message& message, const pb::FieldDescriptor& field,
                    std::mt19937_64& random) {
  using R = pb::Reflection;
  const R& reflection = *message.GetReflection();
  const auto put = [&](auto set, auto add, auto value) {
    (reflection.*(field.is_repeated() ? add : set))(&message, &field, value);
  };
  const uint64_t number = random() >> (random() % 64);
  switch (field.cpp_type()) {
    case pb::FieldDescriptor::CPPTYPE_MESSAGE:
      return FillRandomly(field.is_repeated()
                              ? *reflection.AddMessage(&message, &field)
                              : *reflection.MutableMessage(&message, &field),
                          random);
    case pb::FieldDescriptor::CPPTYPE_STRING: {
      const std::string text =
          RandomText(random, field.type() == field.TYPE_BYTES);
      return field.is_repeated() ? reflection.AddString(&message, &field, text)
                                 : reflection.SetString(&message, &field, text);
    }
    case pb::FieldDescriptor::CPPTYPE_ENUM:
      return put(
          &R::SetEnum, &R::AddEnum,
          field.enum_type()->value(number % field.enum_type()->value_count()));
    case pb::FieldDescriptor::CPPTYPE_BOOL:
      return put(&R::SetBool, &R::AddBool, number % 2 == 0);
    case pb::FieldDescriptor::CPPTYPE_INT32:
      return put(&R::SetInt32, &R::AddInt32, number);
    case pb::FieldDescriptor::CPPTYPE_UINT32:
      return put(&R::SetUInt32, &R::AddUInt32, number);
    case pb::FieldDescriptor::CPPTYPE_INT64:
      return put(&R::SetInt64, &R::AddInt64, number);
    case pb::FieldDescriptor::CPPTYPE_UINT64:
      return put(&R::SetUInt64, &R::AddUInt64, number);
    case pb::FieldDescriptor::CPPTYPE_DOUBLE:
      return put(&R::SetDouble, &R::AddDouble, static_cast<double>(number) / 7);
    default:
      FAIL() << "teach this test about " << field.full_name();
  }
}

void FillRandomly(pb::Message& message, std::mt19937_64& random) {
  for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
    const pb::FieldDescriptor& field = *message.GetDescriptor()->field(i);
    // One entry for a map, whose keys could collide.
    const bool list = field.is_repeated() && !field.is_map();
    for (size_t n = std::min<size_t>(random() % 3, list ? 2 : 1); n > 0; --n)
      AddRandomValue(message, field, random);
  }
}

void ExpectAgreement(const pb::Descriptor& type, std::mt19937_64& random) {
  const pb::Message& prototype =
      *pb::MessageFactory::generated_factory()->GetPrototype(&type);
  const std::unique_ptr<pb::Message> original(prototype.New());
  FillRandomly(*original, random);
  const std::string ours = Print(*original);
  const std::unique_ptr<pb::Message> read_by_them(prototype.New());
  const auto read = pb::util::JsonStringToMessage(ours, read_by_them.get());
  ASSERT_TRUE(read.ok()) << read << ours;
  EXPECT_TRUE(MessageDifferencer::Equals(*original, *read_by_them)) << ours;

  std::string theirs;
  ASSERT_TRUE(pb::util::MessageToJsonString(*original, &theirs).ok());
  const std::unique_ptr<pb::Message> read_by_us(prototype.New());
  ASSERT_OK(FromJson(theirs, *read_by_us)) << theirs;
  EXPECT_TRUE(MessageDifferencer::Equals(*original, *read_by_us)) << theirs;
}

TEST(Json, AgreesWithProtobufOnEveryMessageOfTheService) {
  std::mt19937_64 random(1);
  const pb::FileDescriptor& file = *v1::Frame::descriptor()->file();
  for (int s = 0; s < file.service_count(); ++s) {
    for (int i = 0; i < file.service(s)->method_count() * 5; ++i) {
      const pb::MethodDescriptor& method = *file.service(s)->method(i / 5);
      ExpectAgreement(*method.input_type(), random);
      ExpectAgreement(*method.output_type(), random);
    }
  }
}

TEST(Json, PrintsTheMappingsSpellingOnOneLine) {
  v1::RunResult result = TextProto(R"(outcome: EXITED exit_code: 0
      standard_output { data: "\377" total_bytes: 1 })");
  result.set_message("a\n\x1b\u009b\u2028\xff");
  EXPECT_EQ(Print(result),
            R"({"outcome":"EXITED","message":"a\n\u001b\u009b\u2028)"
            "\ufffd"
            R"(","exitCode":0,"stdout":{"data":"/w==","totalBytes":"1"}})");
}

TEST(Json, ReadsEverySpellingOfAValue) {
  const v1::RunRequest expected =
      TextProto(R"(stdin_bytes: "\373\377" limits { timeout_ms: 1000 })");
  for (const char* text : {
           R"({"stdinBytes":"+/8=","limits":{"timeoutMs":"1000"}})",
           R"({"stdin_bytes":"-_8","limits":{"timeout_ms":1000},"argv":null})",
           "\xef\xbb\xbf "
           "{\"stdinBytes\":\"+/8\",\r\n\"limits\":{\"timeoutMs\":1e3}}\r",
       }) {
    v1::RunRequest request;
    EXPECT_OK(FromJson(text, request)) << text;
    EXPECT_TRUE(MessageDifferencer::Equals(request, expected)) << text;
  }
}

TEST(Json, NamesTheFault) {
  const std::pair<std::string, const char*> cases[] = {
      {R"({"run":{"args":[]}})",
       "params.run.args is not a field of RunRequest, which has argv,"},
      {R"({"run":{"argv":"ls"}})", "params.run.argv must be an array"},
      {R"({"run":{"argv":["ls",1]}})", "params.run.argv[1] must be a string"},
      {R"({"run":{"argv":[null]}})", "argv[0] must be a string"},
      {R"({"run":{"setEnv":{"A":"1","A":"2"}}})", "setEnv.A is given twice"},
      {R"({"run":{"stdinBytes":"not base64!"}})", "base64"},
      {R"({"waitMs":1,"wait_ms":2})", "wait_ms is given twice"},
      {R"({"waitMs":-1})", "waitMs must be a number that fits uint64"},
      {R"({"waitMs":1.5})", "waitMs must be"},
      {R"({"waitMs":18446744073709551616})", "waitMs must be"},
      {R"({"waitMs":"NaN"})", "waitMs must be"},
      {R"({"waitMs":true})", "waitMs must be"},
      {R"({"terminal":{"rows":4294967296}})", "rows must be"},
      {R"({"detached":"false"})", "true or false"},
      {"[]", "params must be an object"},
      {"{} x", "not JSON at byte 4"},
      {std::string("{}\0x", 4), "NUL"},
      {"{\"label\":\"\xff\"}", "UTF-8"},
      {R"({"label":"\ud800"})", "surrogate"},
      {"\xff\xfe{", "UTF-16"},
      {std::string(1'000'000, '['), "nests more than 64"},
      {"[" + absl::StrJoin(std::vector<int>(kMaxValues), ",") + "]",
       "more than 250000 values"},
  };
  for (const auto& [text, words] : cases) {
    v1::StartJobRequest request;
    EXPECT_THAT(FromJson(text, request), FailsWith(words))
        << text.substr(0, 60);
  }
}

}  // namespace
}  // namespace bailiff::json
