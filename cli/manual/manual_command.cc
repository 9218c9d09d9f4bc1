#include <algorithm>
#include <optional>

#include "base/status_macros.h"
#include "cli/console/console.h"
#include "cli/manual/pages.h"
#include "cli/subcommands.h"

namespace bailiff::cli {
namespace {

struct Format {
  absl::string_view name;
  std::string (*write)(const Pages&);
};

constexpr Format kFormats[] = {{"man", ManPage},
                               {"bash", BashCompletions},
                               {"zsh", ZshCompletions},
                               {"fish", FishCompletions}};

constexpr char kManualFooter[] = R"(Examples:
  bailiff manual | man -l -
  source <(bailiff manual bash))";

// Asked for its help, a subcommand declares its flags and does nothing else.
Pages CollectPages(std::span<const Subcommand> all) {
  Pages pages;
  for (const Subcommand& entry : all) {
    Flags flags(entry.name, entry.summary, {"--help"});
    entry.run(flags).IgnoreError();
    pages.push_back({std::string(entry.name), std::string(entry.summary),
                     flags.declared()});
  }
  return pages;
}

}  // namespace

absl::StatusOr<int> ManualCommand(Flags& flags,
                                  std::span<const Subcommand> all) {
  flags.Describe("[man|bash|zsh|fish]", kManualFooter);
  std::optional<std::string> name;
  flags.Positional("FORMAT", "man (the default), bash, zsh or fish", name);
  RETURN_IF_ERROR(flags.Parse());
  const std::string wanted = name.value_or("man");
  const Format* format = std::ranges::find(kFormats, wanted, &Format::name);
  if (format == std::end(kFormats)) {
    return flags.UsageError("the format must be man, bash, zsh or fish");
  }
  RETURN_IF_ERROR(Print(format->write(CollectPages(all))));
  return 0;
}

}  // namespace bailiff::cli
