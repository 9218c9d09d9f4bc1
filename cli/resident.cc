// resident list, stop, publish and allow.

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "bailiff/residents.h"
#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "cli/console/console.h"
#include "cli/console/units.h"
#include "cli/report.h"
#include "cli/runner_flags.h"
#include "cli/subcommands.h"
#include "services/residents/directory.h"

namespace bailiff::cli {
namespace {

constexpr char kResidentName[] = "As run --resident was given it";

// Paths are typed from the current folder.
Flags::Reader ReadGrantedPath(
    google::protobuf::RepeatedPtrField<std::string>& paths) {
  return [&paths](const std::string& given) -> absl::Status {
    if (given.empty()) return absl::InvalidArgumentError("its value is empty");
    ASSIGN_OR_RETURN(const std::string here, CurrentDirectory());
    *paths.Add() =
        given.starts_with('~') ? given : CleanPath(JoinPath(here, given));
    return absl::OkStatus();
  };
}

absl::StatusOr<uint64_t> ReadHostPort(absl::string_view text) {
  return text == "0" ? 0 : ParseShortNumber(text);
}

}  // namespace

absl::StatusOr<int> ResidentListCommand(Flags& flags) {
  flags.Describe("[OPTIONS]");
  RunnerFlags where(flags);
  bool json = false;
  flags.Switch("--json", "Print the list as JSON", json);
  RETURN_IF_ERROR(flags.Parse());
  ASSIGN_OR_RETURN(Runner* const runner, where.Open());
  ASSIGN_OR_RETURN(const auto response, runner->residents().List({}));
  std::string text;
  for (const v1::Resident& resident : response.residents()) {
    const std::string has = residents::DescribeBelongings(resident);
    absl::StrAppend(&text, resident.name(), has.empty() ? "" : "  has ",
                    EscapeForDisplay(has), "\n");
  }
  RETURN_IF_ERROR(json ? PrintJson(response) : Print(text));
  return 0;
}

absl::StatusOr<int> ResidentStopCommand(Flags& flags) {
  flags.Describe("[OPTIONS] (NAME | --all)");
  RunnerFlags where(flags);
  std::optional<std::string> name;
  flags.Positional("NAME", kResidentName, name);
  bool all = false;
  flags.Switch("--all", "Every resident of the workspace", all);
  RETURN_IF_ERROR(flags.Parse());
  if (all == name.has_value())
    return flags.UsageError("give either NAME or --all");
  ASSIGN_OR_RETURN(Runner* const runner, where.Open());
  v1::ListResidentsResponse chosen;
  if (name) {
    chosen.add_residents()->set_name(*name);
  } else {
    ASSIGN_OR_RETURN(chosen, runner->residents().List({}));
  }
  for (const v1::Resident& one : chosen.residents()) {
    v1::StopResidentRequest request;
    request.set_name(one.name());
    ASSIGN_OR_RETURN(const v1::Resident last,
                     runner->residents().Stop(request));
    v1::RunResult unreported;
    unreported.set_outcome(v1::RunResult::EXITED);
    *unreported.mutable_quarantined() = last.quarantined();
    SayResult(unreported);
  }
  return 0;
}

absl::StatusOr<int> ResidentPublishCommand(Flags& flags) {
  flags.Describe("[OPTIONS] NAME PORT", "It prints the address on the host.");
  RunnerFlags where(flags);
  v1::PublishResidentRequest request;
  flags.Positional("NAME", kResidentName, *request.mutable_name());
  std::string port;
  flags.Positional("PORT", "The port that a command listens on", port);
  std::optional<uint64_t> host_port;
  flags.Number(
      {"--host-port", "N", "The port on the host; 0 for any (default: PORT)"},
      ReadHostPort, host_port);
  RETURN_IF_ERROR(flags.Parse());
  const absl::StatusOr<uint64_t> inside = ParseShortNumber(port);
  if (!inside.ok())
    return flags.UsageError(absl::StrCat("PORT: ", inside.status().message()));
  request.set_port(*inside);
  if (host_port) request.set_host_port(*host_port);
  ASSIGN_OR_RETURN(Runner* const runner, where.Open());
  ASSIGN_OR_RETURN(const v1::PortMapping published,
                   runner->residents().Publish(request));
  RETURN_IF_ERROR(Print(absl::StrCat("localhost:", published.host(), "\n")));
  return 0;
}

absl::StatusOr<int> ResidentAllowCommand(Flags& flags) {
  flags.Describe("[OPTIONS] NAME",
                 "It holds until the resident ends. Paths and ports serve the\n"
                 "commands that start afterwards.");
  RunnerFlags where(flags);
  v1::WidenResidentRequest request;
  v1::ResidentGrant& grant = *request.mutable_grant();
  flags.Positional("NAME", kResidentName, *request.mutable_name());
  flags.Repeated({"--read", "PATH", "A file or folder to read"},
                 ReadGrantedPath(*grant.mutable_read()));
  flags.Repeated({"--write", "PATH", "A file or folder to write"},
                 ReadGrantedPath(*grant.mutable_write()));
  flags.Repeated({"--host", "HOST:PORT", "A host to reach"},
                 [&](const std::string& host) {
                   grant.add_host(host);
                   return absl::OkStatus();
                 });
  flags.Repeated({"--port", "N", "A port of your loopback to connect to"},
                 [&](const std::string& text) -> absl::Status {
                   ASSIGN_OR_RETURN(const uint64_t port,
                                    ParseShortNumber(text));
                   grant.add_port(port);
                   return absl::OkStatus();
                 });
  RETURN_IF_ERROR(flags.Parse());
  ASSIGN_OR_RETURN(Runner* const runner, where.Open());
  RETURN_IF_ERROR(runner->residents().Allow(request).status());
  return 0;
}

}  // namespace bailiff::cli
