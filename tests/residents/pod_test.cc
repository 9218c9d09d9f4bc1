// A resident without namespaces, as in an unprivileged container.

#include "tests/residents/lodging.h"

namespace bailiff {
namespace {

using Pod = Lodging;

TEST_F(Pod, CommandsShareTheirServersAndNotTheirGrants) {
  ExtendEveryday(absl::StrCat(
      "sandbox { minimum: REDUCED maximum: REDUCED require: NETWORK_CONFINED } "
      "rule { verdict: ALLOW program: 'curl' require_flag: '--noproxy' "
      "network { allow_host: '127.0.0.1:",
      hosts_port_, "' } }"));
  // Where Landlock cannot confine signals, a grant takes no neighbours.
  const bool apart =
      ThisMachine().GuaranteesAt(v1::REDUCED).contains(v1::PROCESSES_PROTECTED);
  EXPECT_EQ(Live(std::string(apart ? "beside=" : "beside=no") +
                 R"(; host_server; exec 2> /dev/null
      rp "$GET --noproxy none 127.0.0.1:$HOSTS/f"
      rp "$SERVE $PORT > /dev/null 2>&1 &"; await rp "$GET 127.0.0.1:$PORT/f"
      no bp "$GET 127.0.0.1:$PORT/f"; no rp "$GET 127.0.0.1:$HOSTS/f"
      $beside rp "$GET --noproxy none 127.0.0.1:$HOSTS/f" > /dev/null
      bailiff resident allow a --host 127.0.0.1:$HOSTS > /dev/null; rp "$GET 127.0.0.1:$HOSTS/f")"),
            "served\nserved\nserved\n");
}

}  // namespace
}  // namespace bailiff
