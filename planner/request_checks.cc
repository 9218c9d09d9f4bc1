#include "planner/request_checks.h"

#include <cstdint>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "policy/windows/paths.h"

namespace bailiff::planner {
namespace {

constexpr size_t kMaxRequestBytes = size_t{16} << 20;

template <typename... Words>
absl::Status Malformed(const Words&... words) {
  return absl::InvalidArgumentError(absl::StrCat(words...));
}

template <typename... Words>
absl::Status CheckNoNul(absl::string_view text, const Words&... field) {
  if (!absl::StrContains(text, '\0')) return absl::OkStatus();
  return Malformed(field..., " holds a NUL byte");
}

absl::Status CheckVariableName(absl::string_view name,
                               absl::string_view field) {
  RETURN_IF_ERROR(CheckNoNul(name, "a name in ", field));
  if (!name.empty() && !absl::StrContains(name, '=')) return absl::OkStatus();
  return Malformed("\"", EscapeForDisplay(Excerpt(name)), "\" in ", field,
                   " is no variable's name");
}

absl::Status CheckCommand(const v1::RunRequest& request, bool terminal) {
  if (!request.argv().empty()) {
    if (!request.command().empty()) {
      return Malformed("the request has both argv and command; give one");
    }
    if (!request.shell().empty()) {
      return Malformed("the request names a shell, but argv runs without one");
    }
    if (request.argv(0).empty()) return Malformed("argv[0] is empty");
  } else if (request.command().empty() && !terminal) {
    return Malformed("the request is empty: it needs argv or command");
  }
  for (int i = 0; i < request.argv_size(); ++i) {
    RETURN_IF_ERROR(CheckNoNul(request.argv(i), "argv[", i, "]"));
  }
  if (request.command().size() > shell::kMaxTextBytes) {
    return Malformed("the command is ", request.command().size(),
                     " bytes, over the limit of 1 MiB");
  }
  RETURN_IF_ERROR(CheckNoNul(request.shell(), "shell"));
  return CheckNoNul(request.command(), "the command");
}

// What 0 means for a limit.
enum class Zero : uint8_t { kInvalid, kNothing, kUnlimited };

struct LimitField {
  absl::string_view name;
  Zero zero;
  bool (v1::Limits::*has)() const;
  uint64_t (v1::Limits::*get)() const;
  void (v1::Limits::*set)(uint64_t);
};

#define BAILIFF_LIMIT(name, zero)                                  \
  LimitField {                                                     \
    #name, Zero::zero, &v1::Limits::has_##name, &v1::Limits::name, \
        &v1::Limits::set_##name                                    \
  }
constexpr LimitField kLimitFields[] = {
    BAILIFF_LIMIT(timeout_ms, kInvalid),
    BAILIFF_LIMIT(keep_output_bytes, kNothing),
    BAILIFF_LIMIT(max_output_bytes, kNothing),
    BAILIFF_LIMIT(grace_ms, kNothing),
    BAILIFF_LIMIT(launch_timeout_ms, kInvalid),
    BAILIFF_LIMIT(listener_timeout_ms, kInvalid),
    BAILIFF_LIMIT(approval_timeout_ms, kInvalid),
    BAILIFF_LIMIT(memory_bytes, kUnlimited),
    BAILIFF_LIMIT(processes, kUnlimited),
    BAILIFF_LIMIT(cpu_time_ms, kUnlimited),
    BAILIFF_LIMIT(file_size_bytes, kUnlimited),
    BAILIFF_LIMIT(open_files, kUnlimited),
};
#undef BAILIFF_LIMIT

absl::Status CheckLimits(const v1::Limits& limits) {
  if (limits.has_max_timeout_ms() || limits.has_temp_bytes()) {
    return Malformed("only a policy may set limits.",
                     limits.has_temp_bytes() ? "temp_bytes" : "max_timeout_ms");
  }
  for (const LimitField& field : kLimitFields) {
    if (field.zero == Zero::kInvalid && (limits.*field.has)() &&
        (limits.*field.get)() == 0) {
      return Malformed("limits.", field.name, " must be above 0");
    }
  }
  return absl::OkStatus();
}

// The policy text that raises the maximum of `name`.
std::string SuggestLimit(absl::string_view name, uint64_t value, bool job) {
  if (job && (name == "timeout_ms" || name == "max_output_bytes")) {
    return absl::StrCat("jobs { ", name, ": ", value, " }");
  }
  return absl::StrCat("limits { ", name == "timeout_ms" ? "max_" : "", name,
                      ": ", value, " }");
}

// It need not exist.
absl::StatusOr<std::string> RealPathOnWindows(const FileAccess& files,
                                              const std::string& asked) {
  ASSIGN_OR_RETURN(
      const std::string path,
      windows::ResolvePath(files.workspace(), IsWithin(asked, files.workspace())
                                                  ? ToWindowsPath(asked)
                                                  : asked));
  const absl::Status status = files.Reach(path).status();
  if (absl::IsInvalidArgument(status)) return status;
  return files.Explain(path).path();
}

}  // namespace

absl::Status CheckNamesDiffer(const v1::RunRequest& request,
                              const EnvironmentRules& rules) {
  absl::flat_hash_set<std::string> keys;
  for (const std::string& name : request.unset_env())
    keys.insert(rules.Key(name));
  for (const auto& [name, value] : request.set_env()) {
    if (keys.insert(rules.Key(name)).second) continue;
    return Malformed(EscapeForDisplay(Excerpt(rules.Key(name))),
                     " is named twice, in different letter case");
  }
  return absl::OkStatus();
}

absl::Status ValidateRequest(const v1::RunRequest& request,
                             const PlanOptions& options) {
  if (const size_t size = request.ByteSizeLong(); size > kMaxRequestBytes) {
    return Malformed("the request is ", size,
                     " bytes, over the limit of 16 MiB");
  }
  RETURN_IF_ERROR(CheckCommand(request, options.terminal));
  RETURN_IF_ERROR(CheckNoNul(request.working_directory(), "working_directory"));
  for (const auto& [name, value] : request.set_env()) {
    RETURN_IF_ERROR(CheckVariableName(name, "set_env"));
    RETURN_IF_ERROR(CheckNoNul(value, "a value in set_env"));
  }
  for (const std::string& name : request.unset_env()) {
    RETURN_IF_ERROR(CheckVariableName(name, "unset_env"));
    if (request.set_env().count(name) != 0) {
      return Malformed(EscapeForDisplay(Excerpt(name)),
                       " is in both set_env and unset_env");
    }
  }
  return CheckLimits(request.limits());
}

v1::Limits JudgeLimits(const v1::Limits& asked, const PlanOptions& options,
                       PlanBuilder& plan) {
  const v1::Policy& policy = plan.scope().policy.settings();
  v1::Limits limits = policy.limits();
  if (options.job) {
    limits.set_timeout_ms(policy.jobs().timeout_ms());
    limits.set_max_timeout_ms(policy.jobs().timeout_ms());
    limits.set_max_output_bytes(policy.jobs().max_output_bytes());
  }
  for (const LimitField& field : kLimitFields) {
    if (!(asked.*field.has)()) continue;
    const uint64_t value = (asked.*field.get)();
    const uint64_t maximum = field.name == "timeout_ms"
                                 ? limits.max_timeout_ms()
                                 : (limits.*field.get)();
    const bool allowed = field.zero == Zero::kUnlimited
                             ? maximum == 0 || (value != 0 && value <= maximum)
                             : value <= maximum;
    if (allowed) {
      (limits.*field.set)(value);
      continue;
    }
    const std::string text = absl::StrCat(field.name, ": ", value);
    plan.Deny({}, text,
              MakeRefusal(
                  v1::LIMIT_NOT_ALLOWED,
                  absl::StrCat("the request's ", field.name,
                               " is beyond the policy's maximum of ", maximum),
                  SuggestLimit(field.name, value, options.job)));
  }
  return limits;
}

absl::StatusOr<std::optional<std::string>> JudgeWorkingDirectory(
    const std::string& asked, PlanBuilder& plan) {
  const FileAccess& files = plan.scope().files;
  if (asked.empty()) return files.workspace();
  const std::string path = JoinPath(files.workspace(), asked);
  const bool drives = files.platform().has_drive_letters;
  const absl::StatusOr<std::string> real =
      drives ? RealPathOnWindows(files, asked) : RealPath(path);
  if (drives && !real.ok()) {
    return Malformed("the working directory ", EscapeForDisplay(Excerpt(asked)),
                     ": ", EscapeForDisplay(Excerpt(real.status().message())));
  }
  // A missing folder outside is refused like any other, so that the answer
  // tells nothing of the host's files.
  const std::string found = real.ok() ? *real : files.Explain(path).path();
  const char* problem = nullptr;
  if (!IsWithin(found, files.workspace())) {
    problem = " is outside the workspace";
  } else if (!files.Explain(found).readable()) {
    problem = " is hidden";
  }
  if (problem != nullptr) {
    plan.Deny({}, asked,
              MakeRefusal(v1::PATH_NOT_ALLOWED,
                          absl::StrCat("the working directory ", Excerpt(asked),
                                       problem)));
    return std::nullopt;
  }
  const absl::StatusOr<FileInfo> info = Stat(found);
  if (real.ok() && info.ok() && info->type == FileType::kDirectory) {
    return found;
  }
  return Malformed("the working directory ", EscapeForDisplay(Excerpt(asked)),
                   info.ok() ? " is no folder" : " does not exist");
}

}  // namespace bailiff::planner
