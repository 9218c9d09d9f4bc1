#include "planner/wrappers/wrapper_table.h"

#include "absl/algorithm/container.h"
#include "absl/strings/str_join.h"
#include "base/words/words.h"
#include "policy/windows/names.h"

namespace bailiff::planner {
namespace {

constexpr WrapperSyntax kWrappers[] = {
    {.programs = "env",
     .flags = "-0 --null -v --debug --list-signal-handling",
     .clear_flags = "- -i --ignore-environment",
     .optional_flags = "--block-signal --default-signal --ignore-signal",
     .value_flags = "-a --argv0",
     .directory_flags = "-C --chdir",
     .unset_flags = "-u --unset",
     .split_flags = "-S --split-string",
     .assignments = true},
    {.programs = "timeout gtimeout",
     .flags = "-f --foreground -p --preserve-status -v --verbose",
     .value_flags = "-k --kill-after -s --signal",
     .operands = 1},
    {.programs = "nice",
     .flags = "-0 -1 -2 -3 -4 -5 -6 -7 -8 -9",
     .value_flags = "-n --adjustment"},
    {.programs = "nohup"},
    {.programs = "time",
     .flags = "-a --append -p --portability -q --quiet -v --verbose",
     .inert_flags = "-V",
     .value_flags = "-f --format -o --output"},
    {.programs = "stdbuf", .value_flags = "-i --input -o --output -e --error"},
    {.programs = "setsid",
     .flags = "-c --ctty -f --fork -w --wait",
     .inert_flags = "-h -V"},
    {.programs = "xargs",
     .flags = "-0 --null -o --open-tty -p --interactive -r --no-run-if-empty "
              "-t --verbose -x --exit --show-limits",
     .optional_flags = "-e --eof -i --replace -l --max-lines",
     .value_flags = "-a --arg-file -d --delimiter -E -I -L -n --max-args -P "
                    "--max-procs -s --max-chars",
     .placeholder_flags = "-I -i --replace",
     .batch_flags = "-L -l --max-lines -n --max-args",
     .appends_arguments = true,
     .default_command = "echo"},
    {.programs = "ionice",
     .flags = "-t --ignore",
     .inert_flags = "-p --pid -P --pgid -u --uid -h -V",
     .value_flags = "-c --class -n --classdata"},
    {.programs = "taskset",
     .flags = "-a --all-tasks -c --cpu-list",
     .inert_flags = "-p --pid -h -V",
     .operands = 1},
    {.programs = "flock",
     .flags = "-s --shared -x -e --exclusive -u --unlock -n --nb --nonblock -o "
              "--close -F --no-fork --verbose",
     .inert_flags = "-h -V",
     .value_flags = "-w --wait --timeout -E --conflict-exit-code",
     .text_flags = "-c --command",
     .operands = 1},
    {.programs = "watch",
     .flags = "-b --beep -c --color -e --errexit -g --chgexit -p --precise -t "
              "--no-title -w --no-wrap",
     .inert_flags = "-h -v",
     .optional_flags = "-d --differences",
     .value_flags = "-n --interval -q --equexit",
     .joins = true},
    {.programs = "sudo doas",
     .flags = "-E -H -n --non-interactive -k -S --stdin -b --background",
     .inert_flags = "-h -V -v --validate -l --list -K",
     .value_flags = "-u --user -g --group -p --prompt",
     .directory_flags = "-D --chdir",
     .assignments = true},
};

}  // namespace

std::optional<WrapperSyntax> FindWrapperSyntax(absl::string_view program,
                                               const v1::Policy& policy,
                                               shell::TextPool& texts,
                                               const Platform& platform) {
  const auto list = [&](const auto& items) {
    return texts.Keep(absl::StrJoin(items, " "));
  };
  const auto is_it = [&](const std::string& named) {
    return platform.has_program_extensions
               ? windows::IsSameProgram(named, program)
               : named == program;
  };
  // The extending file's entries come last, and win.
  for (int i = policy.wrapper_size() - 1; i >= 0; --i) {
    const v1::Wrapper& wrapper = policy.wrapper(i);
    if (absl::c_none_of(wrapper.program(), is_it)) continue;
    return WrapperSyntax{.subcommands = list(wrapper.subcommand()),
                         .flags = list(wrapper.flag()),
                         .value_flags = list(wrapper.value_flag()),
                         .directory_flags = list(wrapper.directory_flag()),
                         .operands = wrapper.operands(),
                         .assignments = wrapper.assignments(),
                         .appends_arguments = wrapper.appends_arguments()};
  }
  for (const WrapperSyntax& syntax : kWrappers) {
    if (HasWord(syntax.programs, program)) return syntax;
  }
  return std::nullopt;
}

}  // namespace bailiff::planner
