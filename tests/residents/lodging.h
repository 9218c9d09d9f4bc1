#ifndef BAILIFF_TESTS_RESIDENTS_LODGING_H_
#define BAILIFF_TESTS_RESIDENTS_LODGING_H_

#include <string>

#include "tests/home/day.h"
#include "tests/network/peers.h"
#include "tests/support/machine/machine.h"

namespace bailiff {

class Lodging : public Day {
 protected:
  void SetUp() override {
    if (!ThisMachine().GuaranteesAt(v1::FULL).contains(v1::CHANGES_JUDGED)) {
      GTEST_SKIP() << "the machine has no namespaces, or can have no broker";
    }
  }

  void TearDown() override { Shell("bailiff resident stop --all"); }

  // As `Do`, with `r TEXT` for a command in the resident "a", and `rp TEXT` for
  // one under the test's policy. $PORT is free, and `host_server` serves the
  // file f on $HOSTS until the script ends.
  std::string Live(const std::string& text) const {
    return Do(absl::StrCat("PORT=", port_, "; HOSTS=", hosts_port_, R"(
        r() { bailiff run --resident a -c "$@"; }
        rp() { bailiff run --resident a --policy $OUT/../policy.txtpb -c "$@"; }
        await() { for i in {1..500}; do "$@" && return; sleep 0.02; done; false; }
        supervisor() { bailiff resident list --json | grep -o '"pid": *"[0-9]*' | tr -dc 0-9; }
        GET="curl -fsS -m 5"; SERVE="python3 -m http.server -b 127.0.0.1"
        PATIENTLY="$GET --retry 20 --retry-connrefused --retry-delay 1"
        host_server() {
          $SERVE $HOSTS > /dev/null 2>&1 & trap "kill $!" EXIT
          await $GET 127.0.0.1:$HOSTS/f > /dev/null 2>&1
        }
        echo served > f
        )",
                           text));
  }

  void ExtendEveryday(const std::string& text) {
    SetPolicy("extends: 'builtin:everyday' " + text);
  }

  const uint16_t port_ = net::FreePort();
  const uint16_t hosts_port_ = net::FreePort();
};

}  // namespace bailiff

#endif  // BAILIFF_TESTS_RESIDENTS_LODGING_H_
