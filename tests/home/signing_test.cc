// The user's key signs commits and tags, and stays outside.

#include <string>

#include "tests/home/day.h"
#include "tests/support/machine/machine.h"

namespace bailiff {
namespace {

class Signing : public Day {
 protected:
  void SetUp() override {
    SKIP_UNLESS_MACHINE(GuaranteesAt(v1::FULL).contains(v1::CHANGES_JUDGED));
    Allow("");
    Output(R"sh(git init -q; git add f; git config --global commit.gpgSign true
        git config --global user.name Me; git config --global user.email me@a.test
        mkdir -p ~/.ssh; ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/signing
        echo "* $(cat ~/.ssh/signing.pub)" > ~/.ssh/allowed_signers
        git config --global gpg.ssh.allowedSignersFile '~/.ssh/allowed_signers'
        git config --global user.signingKey '~/.ssh/signing'
        git config --global gpg.format ssh)sh");
  }

  void Allow(const std::string& more) {
    SetPolicy(
        absl::StrCat("extends: 'builtin:everyday' git { sign_commits: true } ",
                     "audit { log: '", scratch_ / "out/log' } ", more));
  }

  // A socket's path has to be short, and a test's folder may not be.
  static constexpr char kShortFolder[] = R"(
      SHORT=$(mktemp -d /tmp/keys.XXXXXX); agent=
      trap 'GNUPGHOME=$SHORT gpgconf --kill all; [[ -z $agent ]] || kill $agent; rm -rf $SHORT' EXIT
      )";
};

TEST_F(Signing, CoversEachWayToMakeACommitOrATag) {
  EXPECT_THAT(
      Do(R"(bp 'set -e; change() { echo $1 > $1; git add $1; git commit -qm $1; }
        git commit -qm one; git branch -M main; git commit -q --amend -m first; git tag -sm One v1
        git switch -qc side; change a; git switch -qc other main; change b; git switch -q main; change c
        git rebase -q main side; git switch -q main; git merge -q --no-ff -m both side
        git cherry-pick other; git log -1 --show-signature; git tag -v v1'
      git verify-tag v1; echo signed $(git log --format=%G? main)
      echo logged $(grep -c '"SIGNATURE".*"ALLOW"' $OUT/log); grep 'the tag v1' $OUT/log)"),
      Says("Good \"git\" signature", "signed G G G G G\n", "logged 9\n"));
}

TEST_F(Signing, WorksAtReducedInAJobInAResidentAndUnderOneRule) {
  Do(R"(git commit -qm one; P="--policy $OUT/../policy.txtpb"
      bailiff job wait $(bailiff job start $P -- git commit --allow-empty -m job)
      trap 'bailiff resident stop --all' EXIT
      bailiff run --resident a $P -- git commit --allow-empty -m resident)");
  Allow("sandbox { minimum: REDUCED maximum: REDUCED }");
  Do("bp 'git commit --allow-empty -m reduced; git verify-commit HEAD'");
  SetPolicy(
      "git { sign_commits: true } rule { verdict: ALLOW program: 'git' }");
  Do("bp 'git commit --allow-empty -m narrow'");
  EXPECT_EQ(Do("echo $(git log --format=%G?%s)"),
            "Gnarrow Greduced Gresident Gjob Gone\n");
}

TEST_F(Signing, UsesAnAgentThatCommandsCannotReach) {
  EXPECT_THAT(Do(std::string(kShortFolder) + R"sh(
      eval $(ssh-agent -a $SHORT/agent) > /dev/null; agent=$SSH_AGENT_PID; ssh-add -q ~/.ssh/signing
      no bp 'cat ~/.ssh/signing'; rm ~/.ssh/signing
      git config --global user.signingKey '~/.ssh/signing.pub'; bp 'git commit -qm path'
      git config --global user.signingKey "key::$(cat ~/.ssh/signing.pub)"; bp 'git commit --allow-empty -qm key'
      git config --global --unset user.signingKey; git config --global gpg.ssh.defaultKeyCommand 'ssh-add -L'
      bp 'git commit --allow-empty -qm default'; no bp "SSH_AUTH_SOCK=$SHORT/agent ssh-add -l"
      echo $(git log --format=%G?%s))sh"),
              Says("Gdefault Gkey Gpath\n"));
}

TEST_F(Signing, SignsAndVerifiesWithGpg) {
  EXPECT_THAT(Do(std::string(kShortFolder) + R"sh(export GNUPGHOME=$SHORT
      git config --global --unset gpg.format; git config --global --unset user.signingKey
      for who in me@a.test other@a.test; do
        gpg -q --batch --passphrase '' --quick-gen-key "Me <$who>" ed25519
      done
      bp 'git commit -qm one && git tag -sm One v1 && git log --show-signature && git verify-tag v1'
      no bp 'git commit --allow-empty -qm two -Sother@a.test'; no bp "ls $SHORT/private-keys-v1.d"
      git config --global user.signingKey other@a.test; bp 'git commit --allow-empty -qm two'
      git verify-tag v1; git log -1 --format='%G? %GS')sh"),
              Says("Good signature", "asked for the key other@a.test",
                   "<other@a.test>\n"));
}

TEST_F(Signing, TakesNoKeyOrProgramFromTheWorkspaceOrTheCommand) {
  scratch_.Write("ws/bin/ssh-keygen",
                 "#!/bin/sh\ntouch " + scratch_ / "out/ran\nexit 1", 0755);
  EXPECT_THAT(Do(R"(ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/other
      no bp "git -c user.signingKey=$HOME/.ssh/other commit -qm one"
      git config user.signingKey ~/.ssh/other; no bp 'git commit -qm one'; git config --unset user.signingKey
      git config gpg.ssh.program $PWD/bin/ssh-keygen
      PATH=$PWD/bin:$PATH bp 'git -c gpg.ssh.program=$(git config gpg.program) commit -qm one'
      git config --unset gpg.ssh.program; git verify-commit HEAD
      git config --global gpg.ssh.program $PWD/bin/ssh-keygen; no bp 'git tag -sm One v1'
      git config --global --unset gpg.ssh.program
      git config -f more a.b c; git config --global include.path $PWD/more; no bp 'git tag -sm One v1'
      test -z $(git tag))"),
              Says("which is not the one that your settings",
                   "could change " + scratch_ / "ws/bin",
                   "could change " + scratch_ / "ws/more"));
  EXPECT_FALSE(scratch_.Exists("out/ran"));
}

TEST_F(Signing, LoadsNoCodeThatAVariableOfTheHostsFindsInTheWorkspace) {
  scratch_.Write("out/sign", R"(#!/bin/bash
      echo "list=$LIST" > $(dirname $0)/seen; exec ssh-keygen "$@")",
                 0755);
  scratch_.Write("ws/planted", "touch " + scratch_ / "out/ran");
  EXPECT_EQ(Do(R"(git config --global gpg.ssh.program $OUT/sign
      BASH_ENV=$PWD/planted LIST=/usr:$PWD/lib:/etc bp 'git commit -qm one'; cat $OUT/seen)"),
            "list=/usr:/etc\n");
  EXPECT_FALSE(scratch_.Exists("out/ran"));
}

TEST_F(Signing, ASocketThatIsSlowToCloseDoesNotHoldUpTheHost) {
  scratch_.Write("ws/slow.py", R"(
import ctypes, struct
from socket import *
server = create_server(('127.0.0.1', 0))
slow = create_connection(server.getsockname()); peer = server.accept()[0]
while slow.send(bytes(1 << 24), MSG_DONTWAIT) == 1 << 24: pass
slow.setsockopt(SOL_SOCKET, SO_LINGER, struct.pack('ii', 1, 40))
first, second = [socket(fileno=ctypes.CDLL(None).socket(AF_INET, SOCK_STREAM, 0xBA11)) for _ in (1, 2)]
for one in slow, peer: send_fds(second, [b'x'], [one.fileno()])
peer.close(); slow.close()
first.shutdown(SHUT_WR); first.recv(1)
)");
  Do("bp 'python3 slow.py'; test $SECONDS -lt 30");
}

TEST_F(Signing, SignsNothingElse) {
  EXPECT_THAT(
      Do(R"(git commit -qm one --no-gpg-sign; git cat-file commit HEAD > commit; echo 'Pay me' > note
      sign() { bp "\$(git config gpg.ssh.program) -Y sign -n $1 -f ~/.ssh/signing $2"; }
      no sign git note; no sign file commit; no test -e note.sig -o -e commit.sig
      sign git commit; test -s commit.sig; grep -q '"SIGNATURE".*"DENY"' $OUT/log)"),
      Says("signs only commits and tags"));
}

TEST_F(Signing, LeavesACommandItsOwnKeys) {
  Do(R"(bp 'ssh-keygen -q -t ed25519 -N "" -f /tmp/own && git -c user.signingKey=/tmp/own commit -qm one'
      test $(git log --format=%G?) = U)");
}

TEST_F(Signing, FailsAndNamesTheLineWithoutItOrUnderACeiling) {
  EXPECT_THAT(Do("no b 'git commit -qm one'"),
              Says("git { sign_commits: true }"));
  EXPECT_THAT(Do("git commit -qm one --no-gpg-sign; no b 'git tag -sm One v1'; "
                 "test -z $(git tag); git update-ref -d HEAD"),
              Says("git { sign_commits: true }"));
  Allow("ceiling: 'builtin:everyday'");
  Do("no bp 'git commit -qm one'; no git rev-parse -q --verify HEAD");
}

}  // namespace
}  // namespace bailiff
