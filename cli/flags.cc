#include "cli/flags.h"

#include <algorithm>
#include <utility>

#include "CLI/App.hpp"
#include "CLI/Config.hpp"
#include "CLI/Formatter.hpp"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "base/status_macros.h"

namespace bailiff::cli {
namespace {

// A later CLI11 would reflow the examples and tables.
void KeepLinesAsWritten(auto& formatter) {
  if constexpr (requires { formatter.enable_footer_formatting(false); }) {
    formatter.enable_description_formatting(false);
    formatter.enable_footer_formatting(false);
  }
}

class HelpFormatter : public CLI::Formatter {
 public:
  explicit HelpFormatter(std::string usage) : usage_(std::move(usage)) {
    KeepLinesAsWritten(*this);
  }

  std::string make_usage(const CLI::App*, std::string) const override {
    return absl::StrCat("\nUsage: ", usage_, "\n");
  }

  std::string make_option(const CLI::Option* option, bool) const override {
    constexpr int kNameWidth = 24;
    const std::string names = absl::StrCat(
        absl::StrReplaceAll(option->get_name(false, true), {{",", ", "}}), " ",
        option->get_type_name());
    const std::string next_line = "\n" + std::string(kNameWidth + 3, ' ');
    return absl::StrFormat(
        "  %-*s %s\n", kNameWidth, names,
        absl::StrReplaceAll(option->get_description(), {{"\n", next_line}}));
  }

 private:
  std::string usage_;
};

}  // namespace

struct Flags::Parser {
  // Values are read as plain text, since CLI11's own conversions give brackets
  // and commas a meaning.
  CLI::Option* Add(const Flag& flag, Reader read) {
    CLI::Option* option =
        app.add_option(flag.names, CLI::callback_t(), flag.help);
    readers.emplace_back(option, std::move(read));
    declared.flags.push_back({flag.names, flag.placeholder, flag.help});
    return option->type_name(flag.placeholder)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }

  CLI::App app;
  std::vector<std::string> words;
  std::vector<std::pair<CLI::Option*, Reader>> readers;
  std::vector<std::string>* rest = nullptr;
  Declared declared;
  std::string help;
};

Flags::Flags(absl::string_view subcommand, absl::string_view summary,
             std::vector<std::string> words)
    : parser_(std::make_unique<Parser>()) {
  parser_->words = std::move(words);
  parser_->app.name(absl::StrCat("bailiff ", subcommand));
  parser_->app.description(absl::StrCat(summary, "."));
  parser_->app.allow_extras();
}

Flags::~Flags() = default;

void Flags::Describe(const char* usage, const char* footer) {
  parser_->declared.usage = usage;
  parser_->declared.footer = footer;
  parser_->app.footer(footer);
}

void Flags::Section(const char* heading) {
  parser_->app.option_defaults()->group(heading);
}

void Flags::Switch(const char* names, const char* help, bool& target) {
  parser_->app.add_flag_callback(names, [&target] { target = true; }, help);
  parser_->declared.flags.push_back({names, "", help});
}

void Flags::Value(const Flag& flag, Reader read) {
  Repeated(flag, [read = std::move(read),
                  seen = false](const std::string& value) mutable {
    return std::exchange(seen, true)
               ? absl::InvalidArgumentError("it is given more than once")
               : read(value);
  });
}

void Flags::Number(const Flag& flag,
                   absl::StatusOr<uint64_t> (*parse)(absl::string_view),
                   std::optional<uint64_t>& target) {
  Value(flag, [parse, &target](const std::string& text) -> absl::Status {
    ASSIGN_OR_RETURN(target, parse(text));
    return absl::OkStatus();
  });
}

void Flags::Repeated(const Flag& flag, Reader read) {
  parser_->Add(flag, std::move(read));
}

void Flags::Positional(const char* name, const char* help,
                       std::string& target) {
  parser_->Add({name, "", help}, StoreIn(target))->required();
}

void Flags::Positional(const char* name, const char* help,
                       std::optional<std::string>& target) {
  Text({name, "", help}, target);
}

void Flags::Positionals(const char* name, const char* help,
                        std::vector<std::string>& target) {
  const Reader read = [&target](const std::string& value) {
    target.push_back(value);
    return absl::OkStatus();
  };
  parser_->Add({name, "", help}, read)->expected(1, -1)->allow_extra_args();
}

void Flags::Rest(std::vector<std::string>& target) {
  parser_->rest = &target;
  parser_->declared.takes_command = true;
}

absl::Status Flags::Parse() {
  CLI::App& app = parser_->app;
  std::vector<std::string> words = parser_->words;
  const auto mark = std::ranges::find(words, "--");
  if (parser_->rest != nullptr && mark != words.end()) {
    parser_->rest->assign(mark + 1, words.end());
    words.erase(mark, words.end());
  }
  std::ranges::reverse(words);  // CLI11 reads from the back.
  try {
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    app.formatter(std::make_shared<HelpFormatter>(
        absl::StrCat(app.get_name(), " ", parser_->declared.usage)));
    parser_->help =
        absl::StrReplaceAll(absl::StripTrailingAsciiWhitespace(app.help()),
                            {{"\n\n\n", "\n\n"}}) +
        "\n";
    return absl::CancelledError("help was asked for");
  } catch (const CLI::Error& error) {
    return UsageError(error.what());
  }
  for (const std::string& extra : app.remaining()) {
    if (extra == "--") continue;
    if (extra.starts_with('-')) {
      return UsageError(absl::StrCat("there is no option ", extra));
    }
    return UsageError(absl::StrCat(
        "'", extra, "' was not expected",
        parser_->rest != nullptr ? ": a command goes after -- or -c" : ""));
  }
  for (const auto& [option, read] : parser_->readers) {
    for (const std::string& value : option->results()) {
      if (const absl::Status status = read(value); !status.ok()) {
        return UsageError(
            absl::StrCat(option->get_name(), ": ", status.message()));
      }
    }
  }
  return absl::OkStatus();
}

const std::vector<std::string>& Flags::words() const { return parser_->words; }

const std::string& Flags::help() const { return parser_->help; }

const Flags::Declared& Flags::declared() const { return parser_->declared; }

absl::Status Flags::UsageError(absl::string_view message) const {
  return absl::InvalidArgumentError(
      absl::StrCat(message, ". See ", parser_->app.get_name(), " --help"));
}

}  // namespace bailiff::cli
