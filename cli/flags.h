#ifndef BAILIFF_CLI_FLAGS_H_
#define BAILIFF_CLI_FLAGS_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace bailiff::cli {

// One subcommand's command line. It keeps CLI11, which is slow to compile and
// throws, in one file. Targets must last until `Parse` returns.
class Flags {
 public:
  // Stores a value, or says what is wrong with it.
  using Reader = std::function<absl::Status(const std::string&)>;

  struct Flag {
    // Such as "-c,--command".
    const char* names;
    // Stands for the value in the help, such as "DIR".
    const char* placeholder;
    const char* help;
  };

  // What a subcommand has declared, for the man page and the completions.
  struct Declared {
    std::string usage = "[OPTIONS]";
    std::string footer;
    // A switch has no placeholder, and a positional's name no dash.
    struct Entry {
      std::string names;
      std::string placeholder;
      std::string help;
    };
    std::vector<Entry> flags;
    bool takes_command = false;
  };

  Flags(absl::string_view subcommand, absl::string_view summary,
        std::vector<std::string> words);
  ~Flags();

  // For the help: what follows the subcommand's name, and the closing text.
  void Describe(const char* usage, const char* footer = "");
  // The heading of the flags that are declared from now on.
  void Section(const char* heading);

  void Switch(const char* names, const char* help, bool& target);
  void Value(const Flag& flag, Reader read);
  // `target` is a string, which holds the default, or an optional one.
  template <typename Target>
  void Text(const Flag& flag, Target& target) {
    Value(flag, StoreIn(target));
  }
  // `parse` is one of those in units.h.
  void Number(const Flag& flag,
              absl::StatusOr<uint64_t> (*parse)(absl::string_view),
              std::optional<uint64_t>& target);
  void Repeated(const Flag& flag, Reader read);
  // A required word that is no flag.
  void Positional(const char* name, const char* help, std::string& target);
  // One that may be left out.
  void Positional(const char* name, const char* help,
                  std::optional<std::string>& target);
  // Any number of them, after the others.
  void Positionals(const char* name, const char* help,
                   std::vector<std::string>& target);
  // The words after "--", exactly as given.
  void Rest(std::vector<std::string>& target);

  // Also fails, after setting `help`, when the user asked for that.
  absl::Status Parse();
  // All of them, as they were given.
  const std::vector<std::string>& words() const;
  const std::string& help() const;
  const Declared& declared() const;

  // An error that points at this subcommand's help.
  absl::Status UsageError(absl::string_view message) const;

 private:
  struct Parser;

  template <typename Target>
  static Reader StoreIn(Target& target) {
    return [&target](const std::string& value) {
      target = value;
      return absl::OkStatus();
    };
  }

  std::unique_ptr<Parser> parser_;
};

}  // namespace bailiff::cli

#endif  // BAILIFF_CLI_FLAGS_H_
