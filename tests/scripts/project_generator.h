#ifndef BAILIFF_TESTS_SCRIPTS_PROJECT_GENERATOR_H_
#define BAILIFF_TESTS_SCRIPTS_PROJECT_GENERATOR_H_

#include <map>
#include <string>
#include <vector>

namespace bailiff {

// Every script's body calls `record TAG`, with a tag of its own.
struct GeneratedProject {
  std::map<std::string, std::string> files;
  std::string directory;
  std::vector<std::string> argv;
};

// `manager` is npm, pnpm or yarn. Scripts also call run-s, run-p,
// concurrently and cross-env.
GeneratedProject GenerateProject(const std::string& manager, unsigned seed);

}  // namespace bailiff

#endif  // BAILIFF_TESTS_SCRIPTS_PROJECT_GENERATOR_H_
