#ifndef BAILIFF_POLICY_FILES_CHANGES_LEDGER_H_
#define BAILIFF_POLICY_FILES_CHANGES_LEDGER_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace bailiff {

// What Bailiff has seen commands do in one workspace. Each note is a file in
// `folder()`, named by the hash of its kind and subject. Whoever makes a change
// saves the new notes first.
class Ledger {
 public:
  // The letters are part of the stored names.
  enum class Note : char {
    // By path: the digest of the content that a command or `held accept` made.
    kMade = 'm',
    // By path and digest: the user had this content there.
    kHad = 'h',
    // By its line: a token that a command wrote itself.
    kOwnToken = 't',
    // By its address: a remote that a command added.
    kAddedRemote = 'a',
    // By repository and name: the digest of the addresses of a user's remote.
    kUsersRemote = 'r',
    // By path: the digest of the steps that are there, and then all the steps.
    kSteps = 's',
    // By path: the digest of the held content that the user was last shown.
    kShown = 'v',
  };
  using Notes = std::map<std::string, std::string>;

  explicit Ledger(const std::string& records_folder);

  std::optional<std::string> Recall(Note kind, absl::string_view subject) const;
  void Remember(Note kind, absl::string_view subject, std::string value = "");
  // For as long as this ledger lasts, and no longer.
  void Suppose(Note kind, absl::string_view subject, std::string value);

  const std::string& folder() const { return folder_; }
  // By file name. Whoever saves one erases it.
  Notes& unsaved() { return unsaved_; }

 private:
  std::string folder_;
  Notes unsaved_;
  Notes supposed_;
};

}  // namespace bailiff

#endif  // BAILIFF_POLICY_FILES_CHANGES_LEDGER_H_
