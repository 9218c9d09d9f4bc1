#ifndef BAILIFF_CLI_MANUAL_PAGES_H_
#define BAILIFF_CLI_MANUAL_PAGES_H_

#include <string>
#include <vector>

#include "cli/flags.h"

namespace bailiff::cli {

struct SubcommandPage {
  std::string name;
  std::string summary;
  Flags::Declared declared;
};

using Pages = std::vector<SubcommandPage>;

std::string ManPage(const Pages& pages);
std::string BashCompletions(const Pages& pages);
std::string ZshCompletions(const Pages& pages);
std::string FishCompletions(const Pages& pages);

}  // namespace bailiff::cli

#endif  // BAILIFF_CLI_MANUAL_PAGES_H_
