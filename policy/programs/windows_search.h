#ifndef BAILIFF_POLICY_PROGRAMS_WINDOWS_SEARCH_H_
#define BAILIFF_POLICY_PROGRAMS_WINDOWS_SEARCH_H_

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "policy/files/file_access.h"
#include "policy/programs/program_file.h"
#include "policy/programs/search_path.h"

namespace bailiff {

// How ProgramFinder searches on Windows: in any letter case, by extension, and
// never in the working directory unless the word says so.
class WindowsSearch {
 public:
  // Both must outlive this.
  WindowsSearch(const FileAccess& files, const SearchPath& path)
      : files_(files), path_(path) {}

  std::optional<Program> Find(absl::string_view word,
                              const std::string& directory,
                              std::span<const std::string> first,
                              Searcher searcher) const;

 private:
  std::optional<ProgramFile> Lookup(absl::string_view word,
                                    const std::string& directory,
                                    std::span<const std::string> first,
                                    Searcher searcher) const;
  std::vector<std::string> NamesFor(absl::string_view name,
                                    Searcher searcher) const;
  std::optional<ProgramFile> InFolder(const std::string& folder,
                                      std::span<const std::string> names) const;
  // Fills in what runs a script or an npm shim.
  void AddInterpreter(const std::string& directory,
                      std::span<const std::string> first,
                      Program& program) const;

  const FileAccess& files_;
  const SearchPath& path_;
};

// Whether the file is one of Git Bash's or Cygwin's, which split their command
// line in a way of their own.
bool UsesMsys(const ProgramFile& file);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_PROGRAMS_WINDOWS_SEARCH_H_
