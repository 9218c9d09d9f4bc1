#include "serve/mcp/tools.h"

#include <iterator>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_split.h"

namespace bailiff::serve::mcp {
namespace {

using google::protobuf::FieldDescriptor;

// clang-format off
constexpr Tool kTools[] = {
    {"run", "Run", Need::kCommands, Effect::kCommands,
     "Runs a command in a sandbox, and gives its exit status and output, "
     "stderr included. read_output has whatever is left out of a long one.",
     "", "merge_stderr"},
    {"ask_for_grant", "AskForGrant", Need::kCommands, Effect::kAdds,
     "Asks the user to let a resident's commands use a path, host or port that "
     "was blocked.", "grant"},
    {"list_residents", "ListResidents", Need::kCommands, Effect::kReads,
     "Lists the sandboxes that last, with their folders and processes."},
    {"stop_resident", "StopResident", Need::kCommands, Effect::kDestroys,
     "Ends a resident and all its processes. The next command starts anew."},
    {"probe", "Probe", Need::kCommands, Effect::kCommands,
     "Runs a program briefly for its version or its help."},
    {"check", "Check", Need::kNothing, Effect::kReads,
     "Shows what a command would start and whether the policy allows it. "
     "Starts nothing."},
    {"check_path", "CheckPath", Need::kNothing, Effect::kReads,
     "Says whether a path can be read and written, and why.", "path"},
    {"system_info", "SystemInfo", Need::kNothing, Effect::kReads,
     "Describes the machine, the limits, and what the policy allows."},

    {"start_job", "StartJob", Need::kJobs, Effect::kCommands,
     "Starts a server or a long command in the background, and gives the job's "
     "id.", "", "terminal interact"},
    {"get_job", "GetJob", Need::kJobs, Effect::kReads,
     "Gives a job's state, ports and result.", "job_id"},
    {"list_jobs", "ListJobs", Need::kJobs, Effect::kReads,
     "Lists jobs, newest first."},
    {"wait_job", "WaitJob", Need::kJobs, Effect::kReads,
     "Waits for a job to end.", "job_id"},
    {"read_output", "ReadOutput", Need::kJobs, Effect::kReads,
     "Reads or searches the output of a job, or of a run that was cut.",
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
     "terminal, and gives what it shows.", "",
     "open_input merge_stderr job_id text keys"},
    {"use_terminal", "Interact", Need::kTerminals, Effect::kCommands,
     "Types into a terminal, waits for a pattern or for quiet, and gives what "
     "has appeared, or a full-screen program's screen. With nothing to type, "
     "it only waits.", "job_id"},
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
     "Reads a file's lines, each after its number and a tab, or shows an "
     "image.", "path", "numbered whole_image"},
    {"stat", "Stat", Need::kNothing, Effect::kReads,
     "Gives the type, size, mode and times of files.", "paths"},
    {"list_directory", "List", Need::kNothing, Effect::kReads,
     "Lists a folder, a page at a time."},
    {"write_file", "WriteFile", Need::kNothing, Effect::kDestroys,
     "Creates or replaces a file, or appends to it.", "path text"},
    {"edit_file", "EditFile", Need::kNothing, Effect::kDestroys,
     "Replaces exact text in a file, and gives the diff.", "path"},
    {"apply_patch", "ApplyPatch", Need::kNothing, Effect::kDestroys,
     "Changes, makes, removes and renames files: all, or none.", "patch"},
    {"make_directory", "MakeDirectory", Need::kNothing, Effect::kAdds,
     "Makes a folder.", "path"},
    {"copy", "Copy", Need::kNothing, Effect::kDestroys,
     "Copies a file or a folder.", "source destination"},
    {"move", "Move", Need::kNothing, Effect::kDestroys,
     "Moves or renames a file or a folder.", "source destination"},
    {"delete", "Delete", Need::kNothing, Effect::kDestroys,
     "Removes a file or a folder.", "path"},

    {"search", "StartSearch", Need::kNothing, Effect::kReads,
     "Finds lines by content or files by name, and gives the first page.",
     "", "brief"},
    {"read_search", "ReadSearch", Need::kNothing, Effect::kReads,
     "Gives another page of a search.", "search_id"},
    {"cancel_search", "CancelSearch", Need::kNothing, Effect::kAdds,
     "Ends a search that is still running.", "search_id"},

    {"list_held", "ListHeld", Need::kNothing, Effect::kReads,
     "Lists the changes to protected files that wait for the user."},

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

constexpr std::pair<absl::string_view, absl::string_view> kCoreTools[] = {
    {"run", "command limits timeout_ms"},
    {"system_info", ""},
    {"start_job", "command wait_ms"},
    {"wait_job", "job_id timeout_ms"},
    {"read_output", "job_id offset last_lines pattern context_lines wait_ms"},
    {"stop_job", "job_id"},
    {"open_terminal", "command wait_for"},
    {"use_terminal", "job_id text keys wait_for timeout_ms whole_screen"},
    {"read_file", "path first_line line_count offset"},
    {"list_directory", "path max_depth recursive page_token"},
    {"write_file", "path text append"},
    {"edit_file", "path old_text new_text expected_count edits"},
    {"apply_patch", "patch"},
    {"search", "pattern path names regex ignore_case include exclude "
               "context_lines include_ignored"},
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
    "bailiff.v1.RunRequest.attach_resident",
    "bailiff.v1.RunRequest.caller_directory",
    "bailiff.v1.RunRequest.keep_output",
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

std::vector<const FieldDescriptor*> Tool::Fields(
    const google::protobuf::Descriptor& request) const {
  std::vector<const FieldDescriptor*> fields;
  for (int i = 0; i < request.field_count(); ++i) {
    const FieldDescriptor& field = *request.field(i);
    if (!Offers(field)) continue;
    if (const auto* inner = field.message_type();
        inner != nullptr && inner->name().ends_with("Request")) {
      absl::c_copy(Fields(*inner), std::back_inserter(fields));
    } else {
      fields.push_back(&field);
    }
  }
  return fields;
}

std::optional<absl::string_view> CoreFields(const Tool& tool) {
  for (const auto& [name, fields] : kCoreTools) {
    if (name == tool.name) return fields;
  }
  return std::nullopt;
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

}  // namespace bailiff::serve::mcp
