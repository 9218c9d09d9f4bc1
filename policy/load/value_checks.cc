#include "policy/load/value_checks.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/path.h"
#include "base/words/words.h"
#include "policy/load/spelling.h"

namespace bailiff::loading {
namespace {

constexpr uint64_t kYearMs = uint64_t{365} * 24 * 3600 * 1000;

bool HasAny(absl::string_view text, absl::string_view characters) {
  return text.find_first_of(characters) != absl::string_view::npos;
}

bool HasSpace(absl::string_view text) { return HasAny(text, " \t\n\r"); }

std::string CheckProgram(absl::string_view name) {
  if (name.size() > 255) return "is longer than a file's name can be";
  if (HasAny(name, " \t\n\r{") && HasAny(name, ",")) {
    return "is several names; write a list, such as [\"ls\", \"cat\"]";
  }
  if (HasSpace(name)) {
    return "has a space; a program is one word, what follows it goes under "
           "subcommand, and ? stands for a space in a name";
  }
  if (absl::StrContains(name, '/')) {
    return absl::StrCat(
        "is a path; write the base name, ", Quoted(BaseName(name)),
        IsAbsolute(name) ? "" : ", with in_workspace: true in a rule");
  }
  return "";
}

std::string CheckSubcommand(absl::string_view words) {
  if (HasAny(words, "\t\n\r") || absl::StrContains(words, "  ") ||
      absl::StripAsciiWhitespace(words) != words) {
    return "has stray white space; separate its words by single spaces";
  }
  if (HasAny(words, "*|") || absl::StrContains(words, ", ")) {
    return "is taken literally; list each subcommand, such as [\"log\", "
           "\"diff\"], or none for all";
  }
  return "";
}

std::string CheckFlag(absl::string_view flag) {
  if (flag.size() < 2 || flag[0] != '-') {
    return "is no flag; write it with plain dashes, such as \"-o\" or "
           "\"--output\"";
  }
  if (HasSpace(flag) || HasAny(flag.substr(2), "=*,")) {
    return "is more than a flag's name; list each flag alone, and use "
           "args_match for values";
  }
  return "";
}

std::string CheckGlobalFlag(absl::string_view flag) {
  return CheckFlag(absl::StripSuffix(flag, "="));
}

std::string CheckShell(absl::string_view name) {
  return HasWord("bash sh dash cmd powershell pwsh", name)
             ? ""
             : "is no shell that the planner reads; use bash, sh or dash, or "
               "on Windows cmd, powershell or pwsh";
}

std::string CheckPath(absl::string_view path) {
  if (absl::StartsWith(path, "$") || absl::StartsWith(path, "%")) {
    return "starts with a variable, and none is expanded; write ~/ for the "
           "home, or start with ./ to mean that name";
  }
  if (path[0] == '~' && path != "~" && !absl::StartsWith(path, "~/")) {
    return "names another user's home; write an absolute path";
  }
  if (absl::StripAsciiWhitespace(path) != path) {
    return "starts or ends with white space; remove it";
  }
  return "";
}

std::string CheckProgramPath(absl::string_view path) {
  return path[0] == '~' ? "starts with ~, which is not expanded here; write an "
                          "absolute path, or one from the workspace"
                        : "";
}

std::string CheckPinnedProgram(absl::string_view program) {
  if (HasAny(program, "*?")) return "is a pattern; a pin is for one program";
  return HasAny(program, "/\\") && !IsAbsolute(program) &&
                 !IsAbsolute(FromWindowsPath(program).value_or(""))
             ? "is a relative path; write a base name or an absolute path"
             : "";
}

std::string CheckRegistries(absl::string_view tool) {
  constexpr absl::string_view kTools =
      "npm pnpm yarn pip uv cargo go maven gradle";
  return HasWord(kTools, tool)
             ? ""
             : absl::StrCat("is no tool that can be asked; there are ",
                            absl::StrJoin(WordsOf(kTools), ", "));
}

std::string CheckDigest(absl::string_view digest) {
  return digest.size() == 64 &&
                 std::ranges::all_of(digest, absl::ascii_isxdigit)
             ? ""
             : "is not 64 hexadecimal digits, as sha256sum prints first";
}

std::string CheckVariable(absl::string_view name) {
  if (name.empty() || HasSpace(name) || HasAny(name, "=$,")) {
    return "is no variable's name; write one bare name, and give a value with "
           "set { key: \"NAME\" value: \"text\" }";
  }
  return "";
}

std::string CheckSystemCall(absl::string_view name) {
  const bool plain = std::ranges::all_of(name, [](char c) {
    return absl::ascii_islower(c) || absl::ascii_isdigit(c) || c == '_';
  });
  return plain ? "" : "is no system call's name, such as \"ptrace\"";
}

std::string CheckPort(uint64_t port) {
  return port >= 1 && port <= 65535 ? "" : "is no port; use 1 to 65535";
}

std::string CheckPortOrAny(uint64_t port) {
  return port == 0 ? "" : CheckPort(port);
}

// The proxy reads addresses in full. This catches what is plainly no host.
std::string CheckHost(absl::string_view host) {
  if (const size_t scheme = host.find("://"); scheme != host.npos) {
    host.remove_prefix(scheme + 3);
    return absl::StrCat("is a URL; write the host alone, ",
                        Quoted(host.substr(0, host.find('/'))));
  }
  if (HasSpace(host) || HasAny(host, ",@?#\\")) {
    return "is no host; write one name or address, with an optional :port";
  }
  if (const size_t slash = host.find('/');
      slash != host.npos &&
      (slash + 1 == host.size() || !absl::ascii_isdigit(host[slash + 1]))) {
    return "has a path; a rule is for a whole host, so write the host alone";
  }
  if (!std::ranges::all_of(host, absl::ascii_isascii)) {
    return "is not ASCII; write an international name in its xn-- form";
  }
  if (absl::StrContains(host.substr(1), '*') ||
      (host[0] == '*' && host.size() > 1 && !HasAny(host.substr(1, 1), ".:"))) {
    return "has a misplaced *; a wildcard looks like \"*.example.com\"";
  }
  if (host[0] == '.') {
    return absl::StrCat(
        "starts with a dot; for the hosts beneath a name, write ",
        Quoted(absl::StrCat("*", host)));
  }
  if (absl::StrContains(host, "..") || host.substr(0, host.find(':')) == "*.") {
    return "has an empty part after a dot";
  }
  const size_t colon = host.rfind(':');
  if (colon == host.npos) return "";
  // Several colons outside brackets are a bare IPv6 address.
  if (host.find(':') != colon && host[colon - 1] != ']') return "";
  uint32_t port = 0;
  return absl::SimpleAtoi(host.substr(colon + 1), &port) &&
                 CheckPort(port).empty()
             ? ""
             : "has a bad port; use 1 to 65535, or no :port";
}

// Sums of such values stay far from overflow.
std::string CheckDuration(uint64_t ms) {
  return ms <= 100 * kYearMs ? "" : "is more than 100 years";
}

std::string CheckSize(uint64_t size) {
  return size <= std::numeric_limits<int64_t>::max() ? "" : "is 2^63 or more";
}

std::string CheckPositive(uint64_t value) {
  return value == 0 ? "would let nothing run, and does not mean no limit; "
                      "leave it out for the default"
                    : CheckSize(value);
}

std::string CheckTimeout(uint64_t ms) {
  return ms == 0 ? CheckPositive(ms) : CheckDuration(ms);
}

std::string CheckFolderName(absl::string_view name) {
  return absl::StrContains(name, '/')
             ? "is a path; write the folder's name alone, such as \"build\""
             : "";
}

std::string CheckKept(uint64_t value) {
  return value == 0 ? "would keep nothing, and does not mean no limit; leave "
                      "it out for the default"
                    : CheckSize(value);
}

constexpr std::pair<absl::string_view, TextCheck> kTextChecks[] = {
    {"Rule.program", CheckProgram},
    {"Rule.subcommand", CheckSubcommand},
    {"Rule.forbid_flag", CheckFlag},
    {"Rule.forbid_global_flag", CheckFlag},
    {"Rule.require_flag", CheckFlag},
    {"Rule.global_flag", CheckGlobalFlag},
    {"Rule.may_run", CheckPath},
    {"Rule.path", CheckProgramPath},
    {"FilePolicy.read", CheckPath},
    {"FilePolicy.write", CheckPath},
    {"FilePolicy.hide", CheckPath},
    {"FilePolicy.protect", CheckPath},
    {"FilePolicy.socket", CheckPath},
    {"FilePolicy.root_image", CheckPath},
    {"UndoPolicy.rebuilt_folder", CheckFolderName},
    {"FileGrants.read", CheckPath},
    {"FileGrants.write", CheckPath},
    {"NetworkPolicy.allow_host", CheckHost},
    {"NetworkPolicy.deny_host", CheckHost},
    {"RequestRule.host", CheckHost},
    {"Credential.host", CheckHost},
    {"Credential.from_file", CheckPath},
    {"EnvironmentPolicy.pass", CheckVariable},
    {"EnvironmentPolicy.allow_set", CheckVariable},
    {"EnvironmentPolicy.SetEntry.key", CheckVariable},
    {"SandboxPolicy.allow_syscall", CheckSystemCall},
    {"Pin.program", CheckPinnedProgram},
    {"Pin.sha256", CheckDigest},
    {"ShellPolicy.allow", CheckShell},
    {"ShellPolicy.default_shell", CheckShell},
    {"Install.registries", CheckRegistries},
    {"Install.program", CheckProgram},
    {"Install.subcommand", CheckSubcommand},
    {"Install.forbid_flag", CheckFlag},
    {"Wrapper.program", CheckProgram},
    {"Wrapper.subcommand", CheckSubcommand},
    {"Wrapper.flag", CheckFlag},
    {"Wrapper.value_flag", CheckFlag},
    {"Wrapper.directory_flag", CheckFlag},
};

constexpr std::pair<absl::string_view, NumberCheck> kNumberChecks[] = {
    {"NetworkPolicy.listen_port", CheckPort},
    {"NetworkPolicy.connect_port", CheckPort},
    {"PortMapping.inside", CheckPort},
    {"PortMapping.host", CheckPortOrAny},
    {"Limits.timeout_ms", CheckTimeout},
    {"Limits.max_timeout_ms", CheckTimeout},
    {"Limits.launch_timeout_ms", CheckTimeout},
    {"Limits.listener_timeout_ms", CheckTimeout},
    {"Limits.approval_timeout_ms", CheckTimeout},
    {"Limits.grace_ms", CheckDuration},
    {"Limits.cpu_time_ms", CheckDuration},
    {"Limits.max_output_bytes", CheckPositive},
    {"JobPolicy.timeout_ms", CheckTimeout},
    {"JobPolicy.max_output_bytes", CheckPositive},
    {"UndoPolicy.keep_bytes", CheckKept},
    {"UndoPolicy.keep_ms", CheckKept},
};

}  // namespace

TextCheck TextCheckFor(absl::string_view field) {
  field = absl::StripPrefix(field, "bailiff.v1.");
  for (const auto& [name, check] : kTextChecks) {
    if (name == field) return check;
  }
  return nullptr;
}

NumberCheck NumberCheckFor(absl::string_view field) {
  field = absl::StripPrefix(field, "bailiff.v1.");
  for (const auto& [name, check] : kNumberChecks) {
    if (name == field) return check;
  }
  return CheckSize;
}

}  // namespace bailiff::loading
