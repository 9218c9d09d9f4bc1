#include "serve/mcp/tools.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "bailiff/v1/service.pb.h"
#include "base/json/read.h"
#include "base/status_macros.h"
#include "google/protobuf/descriptor.h"

namespace bailiff::serve::mcp {
namespace {

using google::protobuf::DynamicCastToGenerated;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// clang-format off
constexpr Tool kTools[] = {
    {"run", "Run", Need::kCommands, Effect::kCommands,
     "Runs a command in a sandbox, and gives its exit status and output. Give "
     "`command` (shell text) or `argv`. Nothing that it starts outlives it, "
     "unless you name a `resident`: there cd, export and `server &` last."},
    {"ask_for_grant", "AskForGrant", Need::kCommands, Effect::kAdds,
     "Asks the user to let a resident's commands use a path, host or port that "
     "was blocked.", "name grant"},
    {"check", "Check", Need::kNothing, Effect::kReads,
     "Shows what a command would start and whether the policy allows it. "
     "Starts nothing."},
    {"check_path", "CheckPath", Need::kNothing, Effect::kReads,
     "Says whether a path can be read and written, and why.", "path"},
    {"system_info", "SystemInfo", Need::kNothing, Effect::kReads,
     "Describes the machine, the workspace, the limits, and what the policy "
     "allows."},

    {"start_job", "StartJob", Need::kJobs, Effect::kCommands,
     "Starts a command in the background, and gives the job's id.",
     "run", "terminal"},
    {"get_job", "GetJob", Need::kJobs, Effect::kReads,
     "Gives a job's state, ports and result.", "job_id"},
    {"list_jobs", "ListJobs", Need::kJobs, Effect::kReads,
     "Lists jobs, newest first."},
    {"wait_job", "WaitJob", Need::kJobs, Effect::kReads,
     "Waits for a job to end.", "job_id"},
    {"read_output", "ReadOutput", Need::kJobs, Effect::kReads,
     "Reads a job's or a terminal's output as plain text, from an offset.",
     "job_id", "text"},
    {"tail_output", "Tail", Need::kJobs, Effect::kReads,
     "Gives the last lines of a job's or a terminal's output.", "job_id"},
    {"write_input", "WriteInput", Need::kJobs, Effect::kCommands,
     "Types into a terminal, or writes to a job started with `openInput`. "
     "End a line with a newline.", "job_id"},
    {"stop_job", "StopJob", Need::kJobs, Effect::kDestroys,
     "Ends a job and all its processes.", "job_id"},
    {"remove_job", "RemoveJob", Need::kJobs, Effect::kDestroys,
     "Forgets a finished job and its output.", "job_id"},

    {"open_terminal", "StartJob", Need::kTerminals, Effect::kCommands,
     "Starts an interactive program, or else the shell, as a job in a "
     "terminal. Use write_input and read_output with it.", "", "open_input"},
    {"resize_terminal", "ResizeTerminal", Need::kTerminals, Effect::kAdds,
     "Changes a terminal's size.", "job_id size"},
    {"interrupt_terminal", "InterruptTerminal", Need::kTerminals,
     Effect::kDestroys, "Presses Ctrl-C in a terminal.", "job_id"},
    {"close_terminal", "CloseTerminal", Need::kTerminals, Effect::kDestroys,
     "Hangs a terminal up, and ends its job.", "job_id"},

    {"wait_for_port", "WaitForPort", Need::kPorts, Effect::kReads,
     "Waits until a job listens on a port that the policy publishes.",
     "job_id port"},
    {"check_port", "CheckPort", Need::kPorts, Effect::kReads,
     "Says who listens on a port of the host's loopback.", "port"},

    {"read_file", "ReadFile", Need::kNothing, Effect::kReads,
     "Reads a file, or a range of its bytes or lines.", "path"},
    {"stat", "Stat", Need::kNothing, Effect::kReads,
     "Gives the type, size, mode and times of files.", "paths"},
    {"list_directory", "List", Need::kNothing, Effect::kReads,
     "Lists a folder, a page at a time."},
    {"write_file", "WriteFile", Need::kNothing, Effect::kDestroys,
     "Creates or replaces a file, or appends to it.", "path text"},
    {"edit_file", "EditFile", Need::kNothing, Effect::kDestroys,
     "Replaces exact text in a file.", "path old_text new_text"},
    {"make_directory", "MakeDirectory", Need::kNothing, Effect::kAdds,
     "Makes a folder.", "path"},
    {"copy", "Copy", Need::kNothing, Effect::kDestroys,
     "Copies a file or a folder.", "source destination"},
    {"move", "Move", Need::kNothing, Effect::kDestroys,
     "Moves or renames a file or a folder.", "source destination"},
    {"delete", "Delete", Need::kNothing, Effect::kDestroys,
     "Removes a file or a folder.", "path"},

    {"search", "StartSearch", Need::kNothing, Effect::kReads,
     "Finds lines by content or files by name, and gives the first page."},
    {"read_search", "ReadSearch", Need::kNothing, Effect::kReads,
     "Gives another page of a search.", "search_id"},
    {"cancel_search", "CancelSearch", Need::kNothing, Effect::kAdds,
     "Ends a search that is still running.", "search_id"},

    {"history", "ListHistory", Need::kHistory, Effect::kReads,
     "Lists the commands and file operations that changed files, newest "
     "first, each with its checkpoint's id."},
    {"show_checkpoint", "GetCheckpoint", Need::kHistory, Effect::kReads,
     "Gives the diff of what one of them changed.", "checkpoint_id", "diff"},
    {"mark", "Mark", Need::kHistory, Effect::kAdds,
     "Names this point of the history, so that undo can go back to it."},
    {"undo", "Undo", Need::kHistory, Effect::kDestroys,
     "Takes back the latest checkpoint, or all as far as `to`. The user is "
     "asked first.", "", "ask"},
    {"redo", "Redo", Need::kHistory, Effect::kDestroys,
     "Brings back what undo took back. The user is asked first.", "", "ask"},
};
// clang-format on

// What only a policy can set, and what is for a program to use and not a model.
constexpr absl::string_view kHostsFields[] = {
    "bailiff.v1.Limits.approval_timeout_ms",
    "bailiff.v1.Limits.grace_ms",
    "bailiff.v1.Limits.keep_output_bytes",
    "bailiff.v1.Limits.launch_timeout_ms",
    "bailiff.v1.Limits.listener_timeout_ms",
    "bailiff.v1.Limits.max_timeout_ms",
    "bailiff.v1.Limits.temp_bytes",
    "bailiff.v1.RunRequest.caller_directory",
    "bailiff.v1.RunRequest.output_contract",
    "bailiff.v1.RunRequest.staged",
    "bailiff.v1.RunRequest.stdin_schema",
};

bool Lists(absl::string_view words, absl::string_view word) {
  return absl::c_linear_search(absl::StrSplit(words, ' '), word);
}

bool Lacks(const v1::SystemReport& machine, absl::string_view name) {
  return absl::c_any_of(machine.features(), [&](const v1::Feature& feature) {
    return feature.name() == name && !feature.available();
  });
}

bool StartsCommands(const v1::Guarantees& given,
                    const v1::SandboxPolicy& needed) {
  return given.level() >= needed.minimum() &&
         absl::c_all_of(needed.require(), [&](int guarantee) {
           return absl::c_linear_search(given.in_force(), guarantee);
         });
}

bool Grants(const v1::NetworkPolicy& network) {
  return !network.allow_host().empty() || !network.allow_request().empty() ||
         !network.connect_port().empty() || !network.listen_port().empty() ||
         !network.publish().empty() || network.unlisted_host() == v1::ASK ||
         network.share_host_network();
}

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

void SuitToModel(const Tool& tool, size_t budget, Message& request) {
  BoundWait<v1::WaitJobRequest>(request);
  BoundWait<v1::WaitForPortRequest>(request);
  BoundBytes<v1::ReadOutputRequest>(request, budget);
  BoundBytes<v1::ReadFileRequest>(request, budget);
  BoundPage<v1::ListJobsRequest>(request, budget);
  BoundPage<v1::ListRequest>(request, budget);
  BoundPage<v1::StartSearchRequest>(request, budget);
  BoundPage<v1::ReadSearchRequest>(request, budget);
  if (auto* read = DynamicCastToGenerated<v1::ReadOutputRequest>(&request)) {
    read->set_text(true);
  }
  BoundPage<v1::GetCheckpointRequest>(request, budget);
  if (auto* show = DynamicCastToGenerated<v1::GetCheckpointRequest>(&request)) {
    show->set_diff(true);
  }
  if (auto* undo = DynamicCastToGenerated<v1::UndoRequest>(&request)) {
    undo->set_ask(true);
  }
  auto* start = DynamicCastToGenerated<v1::StartJobRequest>(&request);
  if (start != nullptr && tool.need == Need::kTerminals) {
    start->mutable_terminal();
  }
}

bool IsGiven(const json::Value& arguments, const FieldDescriptor& field) {
  return absl::c_any_of(arguments.children, [&](const json::Value& member) {
    return member.type != json::Value::kNull &&
           (member.name == field.json_name() || member.name == field.name());
  });
}

}  // namespace

bool Tool::Offers(const FieldDescriptor& field) const {
  // Bytes are given as text, so beside a text field they add nothing.
  if (field.type() == FieldDescriptor::TYPE_BYTES &&
      field.real_containing_oneof() != nullptr) {
    return false;
  }
  return !Lists(left_out, field.name()) &&
         !absl::c_linear_search(kHostsFields, field.full_name());
}

bool Tool::Requires(const FieldDescriptor& field) const {
  return Lists(required, field.name());
}

std::span<const Tool> AllTools() { return kTools; }

bool CanOffer(const Tool& tool, const v1::SystemReport& machine,
              const v1::Policy& policy) {
  if (tool.need == Need::kNothing) return true;
  if (tool.need == Need::kHistory) {
    return policy.undo().enabled() &&
           absl::c_linear_search(machine.guarantees().in_force(),
                                 v1::CHANGES_JUDGED);
  }
  if (!StartsCommands(machine.guarantees(), policy.sandbox())) return false;
  if (tool.need == Need::kCommands) return true;
  if (tool.need == Need::kTerminals) return !Lacks(machine, "terminals");
  return tool.need != Need::kPorts || !Lacks(machine, "ports");
}

bool CommandsReachNetwork(const v1::SystemReport& machine,
                          const v1::Policy& policy) {
  return !absl::c_linear_search(machine.guarantees().in_force(),
                                v1::NETWORK_CONFINED) ||
         Grants(policy.network()) ||
         absl::c_any_of(policy.rule(), [](const v1::Rule& rule) {
           return Grants(rule.network());
         });
}

absl::Status ReadArguments(const Tool& tool, const json::Value& arguments,
                           size_t budget, Message& request) {
  if (arguments.type != json::Value::kNull) {
    RETURN_IF_ERROR(json::ReadMessage(
        arguments, "arguments", request,
        {.bytes_as_text = true, .offers = [&](const FieldDescriptor& field) {
           return tool.Offers(field);
         }}));
  }
  const auto& type = *request.GetDescriptor();
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor& field = *type.field(i);
    if (tool.Requires(field) && !IsGiven(arguments, field)) {
      return absl::InvalidArgumentError(
          absl::StrCat("arguments.", field.json_name(), " is required"));
    }
  }
  SuitToModel(tool, budget, request);
  return absl::OkStatus();
}

}  // namespace bailiff::serve::mcp
