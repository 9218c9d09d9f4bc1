#ifndef BAILIFF_TESTS_SHELL_GENERATOR_H_
#define BAILIFF_TESTS_SHELL_GENERATOR_H_

#include <cstdint>
#include <string>

namespace bailiff {

enum class Flavour : uint8_t {
  // What people write. The planner should read it.
  kOrdinary,
  // With ways to hide a command, an assignment or a change of folder.
  kDevious,
  // With stray quotes and operators, which is where parsers disagree.
  kDamaged,
};

// A shell program that ends, and that holds no slash, so that it can reach only
// the programs on its PATH and the folders near its own. It starts `yes0`,
// which succeeds, and `no0`, which fails. It may write the file `mark`, set
// NODE_PATH, and enter `d`, `link` and `..`.
std::string GenerateShell(uint32_t seed, bool bash, Flavour flavour);

}  // namespace bailiff

#endif  // BAILIFF_TESTS_SHELL_GENERATOR_H_
