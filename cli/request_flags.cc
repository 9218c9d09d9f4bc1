#include "cli/request_flags.h"

#include <cstdint>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "cli/console/units.h"

namespace bailiff::cli {
namespace {

struct LimitFlag {
  Flags::Flag flag;
  absl::StatusOr<uint64_t> (*parse)(absl::string_view);
  void (v1::Limits::*set)(uint64_t);
};

constexpr LimitFlag kLimitFlags[] = {
    {{"--timeout", "TIME", "Wall time, such as 30s or 1h30m"},
     ParseMilliseconds,
     &v1::Limits::set_timeout_ms},
    {{"--grace", "TIME", "Between SIGTERM and SIGKILL"},
     ParseMilliseconds,
     &v1::Limits::set_grace_ms},
    {{"--cpu-time", "TIME", "CPU time of each process"},
     ParseMilliseconds,
     &v1::Limits::set_cpu_time_ms},
    {{"--max-output", "SIZE", "Output at which the run ends, such as 64K"},
     ParseBytes,
     &v1::Limits::set_max_output_bytes},
    {{"--keep-output", "SIZE", "Output that a JSON result keeps"},
     ParseBytes,
     &v1::Limits::set_keep_output_bytes},
    {{"--memory", "SIZE", "Memory"}, ParseBytes, &v1::Limits::set_memory_bytes},
    {{"--file-size", "SIZE", "Size of each file written"},
     ParseBytes,
     &v1::Limits::set_file_size_bytes},
    {{"--processes", "N", "Processes and threads"},
     ParseCount,
     &v1::Limits::set_processes},
    {{"--open-files", "N", "Open files of each process"},
     ParseCount,
     &v1::Limits::set_open_files},
};

}  // namespace

RequestFlags::RequestFlags(Flags& flags) : flags_(flags) {
  flags.Section("The command");
  flags.Rest(argv_);
  flags.Text({"-c,--command", "TEXT", "Shell text, in place of -- ARGV..."},
             text_);
  flags.Text({"--shell", "NAME", "Which of the policy's shells runs TEXT"},
             *request_.mutable_shell());
  flags.Text({"--cwd", "DIR",
              "Where it starts (default: the current folder if\n"
              "that is in the workspace, else the workspace)"},
             folder_);
  flags.Value({"--resident", "NAME",
               "Run it in a sandbox that lasts, with its folder,\n"
               "its exported variables and its servers"},
              [this](const std::string& name) {
                request_.set_resident(name);
                return name.empty()
                           ? absl::InvalidArgumentError("its value is empty")
                           : absl::OkStatus();
              });
  flags.Repeated(
      {"-e,--env", "NAME[=VALUE]", "Set a variable, or pass on your own"},
      [this](const std::string& setting) { return SetVariable(setting); });
  flags.Repeated({"--unset", "NAME", "Remove a variable"},
                 [this](const std::string& name) {
                   request_.add_unset_env(name);
                   return absl::OkStatus();
                 });

  flags.Switch("--merge-stderr",
               "Send its stderr to its stdout, in exact order", merge_stderr_);

  flags.Section("Limits (the policy sets the defaults and the maximums)");
  for (const LimitFlag& limit : kLimitFlags) {
    flags.Value(limit.flag,
                [this, &limit](const std::string& text) -> absl::Status {
                  ASSIGN_OR_RETURN(const uint64_t value, limit.parse(text));
                  (request_.mutable_limits()->*limit.set)(value);
                  return absl::OkStatus();
                });
  }
}

absl::Status RequestFlags::SetVariable(const std::string& setting) {
  const size_t equals = setting.find('=');
  const std::string name = setting.substr(0, equals);
  if (name.empty()) return absl::InvalidArgumentError("the name is empty");
  const char* value = equals == setting.npos ? std::getenv(name.c_str())
                                             : setting.c_str() + equals + 1;
  if (value == nullptr) {
    return absl::InvalidArgumentError(
        absl::StrCat(name, " is not set here, so give it as ", name, "=VALUE"));
  }
  (*request_.mutable_set_env())[name] = value;
  return absl::OkStatus();
}

absl::StatusOr<v1::RunRequest> RequestFlags::Build(const RunnerFlags& where,
                                                   bool terminal) const {
  if (text_ && !argv_.empty()) {
    return flags_.UsageError("give -c TEXT or -- ARGV..., and not both");
  }
  if (text_ && text_->empty())
    return flags_.UsageError("the text of -c is empty");
  if (!has_command() && !terminal) {
    return flags_.UsageError("give a command, as -c TEXT or -- ARGV...");
  }
  v1::RunRequest request = request_;
  request.mutable_argv()->Add(argv_.begin(), argv_.end());
  request.set_merge_stderr(merge_stderr_);
  request.set_command(text_.value_or(""));
  const std::string current = where.CurrentFolder();
  if (!request.resident().empty() && !folder_) {
    request.set_caller_directory(current);
  } else if (current != ".") {
    request.set_working_directory(folder_ ? JoinPath(current, *folder_)
                                          : current);
  } else if (folder_) {
    request.set_working_directory(*folder_);
  }
  return request;
}

}  // namespace bailiff::cli
