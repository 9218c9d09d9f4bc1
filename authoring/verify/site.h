#ifndef BAILIFF_AUTHORING_VERIFY_SITE_H_
#define BAILIFF_AUTHORING_VERIFY_SITE_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "authoring/verify/catalogue.h"
#include "base/handle.h"
#include "base/host.h"
#include "base/temporary/temporary_folder.h"

namespace bailiff::verify {

// The folder that holds the probe program and every site.
struct Grounds {
  // In a temporary folder from which programs can start, and if possible
  // outside `workspace`.
  static absl::StatusOr<Grounds> Create(const Host& host,
                                        const std::string& workspace);

  std::string Program(const char* name) const;

  TemporaryFolder folder;
  Host host;
};

// All that one attempt can touch: a stand-in workspace and home, and the
// canaries that its probe names. All of it goes with this object.
class Site {
 public:
  static absl::StatusOr<std::unique_ptr<Site>> Create(const Grounds& grounds,
                                                      const Probe& probe,
                                                      bool walled);
  ~Site();

  std::string workspace() const;
  // The user's, with the site's home and state and the canary variables.
  const Host& host() const { return host_; }
  // The probe's, filled in.
  const std::vector<std::string>& words() const { return words_; }

  // What the program prints without a sandbox.
  absl::StatusOr<std::string> RunBare(std::vector<std::string> words) const;

  // Whether the program waits for the host, and lets it go on.
  bool IsPaused() const;
  absl::Status Release() const;

 private:
  Site(const Grounds& grounds, TemporaryFolder folder, bool walled);

  absl::Status Furnish(const Probe& probe);
  absl::StatusOr<std::string> FillIn(const std::string& word);
  absl::StatusOr<std::string> Supply(const std::string& name);
  absl::StatusOr<std::string> Plant(const std::string& path) const;
  absl::Status MakeRepository() const;
  absl::Status StartCanary();

  const Grounds& grounds_;
  const TemporaryFolder folder_;
  const bool walled_;
  Host host_;
  std::vector<std::string> words_;
  std::optional<TemporaryFolder> elsewhere_;
  Handle stray_;
  // The canary process lives until its input is closed.
  Handle canary_input_;
  std::function<void()> await_canary_;
  Variables canary_facts_;
};

}  // namespace bailiff::verify

#endif  // BAILIFF_AUTHORING_VERIFY_SITE_H_
