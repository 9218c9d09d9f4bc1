#include "runner/signing/signed_object.h"

#include <string>

#include "gtest/gtest.h"

namespace bailiff::signing {
namespace {

TEST(SignedObject, IsACommitOrATagAndNothingElse) {
  const std::string id(40, 'a');
  const std::string person = "Ren\xE9 <r@a.test> 1700000000 +0100\n";
  const std::string people = "author " + person + "committer " + person;
  const std::string commit = "tree " + id + "\n" + people;
  const std::string tag =
      "object " + id + "\ntype commit\ntag v1\ntagger " + person;
  EXPECT_EQ(DescribeSignable(commit + "\n"), "a commit of the tree " + id);
  EXPECT_EQ(DescribeSignable(tag + "\nOne\n"),
            "the tag v1 of the commit " + id);
  EXPECT_TRUE(DescribeSignable("tree " + std::string(64, 'b') + "\nparent " +
                               std::string(64, 'c') + "\n" + people + "\nx"));
  EXPECT_TRUE(DescribeSignable(commit + "mergetag object\n type\n \n x\n\nx"));

  for (const std::string& other :
       {std::string(), std::string("Pay me\n\nnow"), commit,
        "x" + commit + "\n", commit + "Pay: me\n\n", commit + "\na" + '\0',
        commit + "nonce 1-2\n\n" + id + " " + id + " refs/heads/main\n",
        commit + "pushee a\n\n", tag + "more x\n\n",
        "tree abc\n" + people + "\n",
        "tree " + id + "\nauthor " + person + "\n",
        "certificate version 0.1\npusher " + person + "\n" + commit + "\n"}) {
    EXPECT_EQ(DescribeSignable(other), std::nullopt) << other;
  }
}

}  // namespace
}  // namespace bailiff::signing
