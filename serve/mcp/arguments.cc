#include "serve/mcp/arguments.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "bailiff/v1/service.pb.h"
#include "base/json/read.h"
#include "base/utf8.h"
#include "serve/mcp/file_results.h"

namespace bailiff::serve::mcp {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::DynamicCastToGenerated;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

size_t AtMost(uint64_t wanted, size_t most) {
  return wanted == 0 ? most : std::min<uint64_t>(wanted, most);
}

template <typename Request>
void BoundWait(Message& message) {
  // Clients commonly give a call up after a minute.
  constexpr uint64_t kDefaultWaitMs = 30'000;
  auto* request = DynamicCastToGenerated<Request>(&message);
  if (request != nullptr && !request->has_timeout_ms()) {
    request->set_timeout_ms(kDefaultWaitMs);
  }
}

template <typename Request>
void BoundBytes(Message& message, size_t budget) {
  if (auto* request = DynamicCastToGenerated<Request>(&message)) {
    request->set_max_bytes(AtMost(request->max_bytes(), budget));
  }
}

template <typename Request>
void BoundPage(Message& message, size_t budget) {
  constexpr size_t kUsualEntryBytes = 200;
  if (auto* request = DynamicCastToGenerated<Request>(&message)) {
    request->set_page_size(
        AtMost(request->page_size(), budget / kUsualEntryBytes));
  }
}

template <typename Request>
void DefaultToBoth(Message& message) {
  auto* request = DynamicCastToGenerated<Request>(&message);
  if (request != nullptr && request->stream() == v1::STREAM_UNSPECIFIED) {
    request->set_stream(v1::BOTH);
  }
}

template <typename Request>
void DefaultName(Message& message, const std::string& resident) {
  auto* request = DynamicCastToGenerated<Request>(&message);
  if (request != nullptr && request->name().empty())
    request->set_name(resident);
}

void SuitToModel(size_t budget, Message& request) {
  BoundWait<v1::WaitJobRequest>(request);
  BoundWait<v1::WaitForPortRequest>(request);
  BoundBytes<v1::ReadOutputRequest>(request, budget);
  BoundBytes<v1::ReadFileRequest>(request, budget);
  BoundPage<v1::ListJobsRequest>(request, budget);
  BoundPage<v1::ListRequest>(request, budget);
  SuitFilesToModel(request, budget);
  BoundPage<v1::ReadSearchRequest>(request, budget);
  if (auto* read = DynamicCastToGenerated<v1::ReadOutputRequest>(&request)) {
    read->set_text(true);
  }
  DefaultToBoth<v1::ReadOutputRequest>(request);
  DefaultToBoth<v1::TailRequest>(request);
  BoundPage<v1::GetCheckpointRequest>(request, budget);
  if (auto* show = DynamicCastToGenerated<v1::GetCheckpointRequest>(&request)) {
    show->set_diff(true);
  }
  if (auto* undo = DynamicCastToGenerated<v1::UndoRequest>(&request)) {
    undo->set_ask(true);
  }
}

bool IsGiven(const json::Value& arguments, const FieldDescriptor& field) {
  return absl::c_any_of(arguments.children, [&](const json::Value& member) {
    return member.type != json::Value::kNull &&
           (member.name == field.json_name() || member.name == field.name());
  });
}

// An empty `resident` asks for a fresh sandbox.
void ChooseResident(const json::Value* arguments, const std::string& own,
                    v1::RunRequest& run) {
  if (arguments == nullptr ||
      !IsGiven(*arguments, *run.GetDescriptor()->FindFieldByName("resident"))) {
    run.set_resident(own);
  }
  run.set_attach_resident(!own.empty() && run.resident() == own);
}

void SuitCommand(const Tool& tool, const json::Value& arguments,
                 const std::string& resident, Message& request) {
  // A program may well wait for input without a word.
  constexpr uint64_t kFirstLookMs = 2000;
  DefaultName<v1::WidenResidentRequest>(request, resident);
  DefaultName<v1::StopResidentRequest>(request, resident);
  if (tool.method == "Run") {
    auto& run = static_cast<v1::RunRequest&>(request);
    run.set_merge_stderr(true);
    run.set_keep_output(true);
    ChooseResident(&arguments, resident, run);
  }
  auto* start = DynamicCastToGenerated<v1::StartJobRequest>(&request);
  if (start == nullptr) return;
  if (!start->detached()) {
    ChooseResident(arguments.Find("run"), resident, *start->mutable_run());
  }
  if (tool.need != Need::kTerminals) return;
  start->mutable_terminal();
  v1::InteractRequest& first = *start->mutable_interact();
  if (first.wait_for().empty() && !first.has_timeout_ms()) {
    first.set_timeout_ms(kFirstLookMs);
  }
}

// Moves each argument that belongs to an inner request into its place.
absl::Status Nest(const Tool& tool, const Descriptor& request,
                  json::Value& arguments) {
  const std::vector<const FieldDescriptor*> fields = tool.Fields(request);
  std::vector<std::pair<std::string, json::Value>> inner;
  for (json::Value& member : std::exchange(arguments.children, {})) {
    if (const FieldDescriptor* own = json::FindField(request, member.name);
        own != nullptr && tool.Offers(*own)) {
      arguments.children.push_back(std::move(member));
      continue;
    }
    const auto field = absl::c_find_if(fields, [&](const auto* offered) {
      return member.name == offered->json_name() ||
             member.name == offered->name();
    });
    if (field == fields.end()) {
      const std::string names =
          absl::StrJoin(fields, ", ", [](std::string* out, const auto* each) {
            *out += each->json_name();
          });
      return absl::InvalidArgumentError(absl::StrCat(
          "arguments.", EscapeForDisplay(member.name.substr(0, 80)),
          " is not a field of ", tool.name, ", which has ",
          names.empty() ? "none" : names));
    }
    for (int i = 0; i < request.field_count(); ++i) {
      if (request.field(i)->message_type() == (*field)->containing_type()) {
        inner.emplace_back(request.field(i)->json_name(), member);
      }
    }
  }
  for (auto& [name, member] : inner) {
    json::Value holder = arguments.Take(name).value_or(
        json::Value{.type = json::Value::kObject, .name = name});
    if (holder.type == json::Value::kNull) holder.type = json::Value::kObject;
    holder.children.push_back(std::move(member));
    arguments.children.push_back(std::move(holder));
  }
  return absl::OkStatus();
}

const FieldDescriptor* FieldWithin(const Descriptor& type,
                                   const std::string& name) {
  const FieldDescriptor* found = type.FindFieldByName(name);
  for (int i = 0; found == nullptr && i < type.field_count(); ++i) {
    const Descriptor* inner = type.field(i)->message_type();
    if (inner != nullptr && inner != &type) found = FieldWithin(*inner, name);
  }
  return found;
}

}  // namespace

absl::Status ReadArguments(const Tool& tool, json::Value arguments,
                           const Defaults& defaults, Message& request) {
  const Descriptor& type = *request.GetDescriptor();
  if (arguments.type == json::Value::kObject) {
    if (absl::Status nested = Nest(tool, type, arguments); !nested.ok()) {
      return nested;
    }
  }
  if (arguments.type != json::Value::kNull) {
    const absl::Status read = json::ReadMessage(
        arguments, "arguments", request,
        {.bytes_as_text = true, .offers = [&](const FieldDescriptor& field) {
           return tool.Offers(field);
         }});
    if (!read.ok()) {
      return {read.code(),
              absl::StrReplaceAll(read.message(),
                                  {{"arguments.run.", "arguments."},
                                   {"arguments.interact.", "arguments."}})};
    }
  }
  for (const FieldDescriptor* field : tool.Fields(type)) {
    if (tool.Requires(*field) && !IsGiven(arguments, *field)) {
      return absl::InvalidArgumentError(
          absl::StrCat("arguments.", field->json_name(), " is required"));
    }
  }
  SuitToModel(defaults.budget, request);
  SuitCommand(tool, arguments, defaults.resident, request);
  return absl::OkStatus();
}

absl::Status InSchemaSpelling(const absl::Status& error,
                              const Message& request) {
  const std::string values = request.SerializeAsString();
  const auto in_word = [](char c) {
    return absl::ascii_isalnum(c) || c == '_' || c == '/';
  };
  std::string spelled;
  absl::string_view rest = error.message();
  // What follows these quotes a file, a value or a policy.
  while (!rest.empty() && !absl::StrContains("\n\"{", rest[0])) {
    const size_t size = absl::c_find_if_not(rest, in_word) - rest.begin();
    const std::string word(rest.substr(0, std::max<size_t>(size, 1)));
    rest.remove_prefix(word.size());
    const FieldDescriptor* field = nullptr;
    if (absl::StrContains(word, '_') && !absl::StrContains(values, word)) {
      field = FieldWithin(*request.GetDescriptor(), word);
      // An error about a job may say how to start one.
      if (field == nullptr) {
        field = v1::StartJobRequest::descriptor()->FindFieldByName(word);
      }
    }
    spelled += field != nullptr ? field->json_name() : word;
  }
  return {error.code(), absl::StrCat(spelled, rest)};
}

}  // namespace bailiff::serve::mcp
