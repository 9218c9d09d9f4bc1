#include <unistd.h>

#include "base/sha256.h"
#include "tests/file_operations/fixture.h"

namespace bailiff {
namespace {

using Reading = FileOpsTest;
using absl::StatusCode;

TEST_F(Reading, StatDescribesEachPathOrItsError) {
  scratch_.Setup(
      "echo hi > f; chmod 640 f; touch -d @1000 f; ln -s f link; mkfifo pipe; "
      "echo s > .env");
  ASSERT_OK_AND_ASSIGN(
      const auto stat,
      Stat(
          "paths: ['f', 'link', 'pipe', '.', 'gone', '.env', '../out', 'f/']"));
  const auto& entries = stat.entries();
  ASSERT_EQ(entries.size(), 8);
  EXPECT_EQ(entries[0].type(), v1::FileEntry::FILE);
  EXPECT_EQ(entries[0].size(), 3);
  EXPECT_EQ(entries[0].mode(), 0640);
  EXPECT_EQ(entries[0].owner(), absl::StrCat(geteuid()));
  EXPECT_EQ(entries[0].modified_us(), 1'000'000'000);
  EXPECT_EQ(entries[1].link_target(), "f");
  EXPECT_EQ(entries[2].type(), v1::FileEntry::SPECIAL);
  EXPECT_EQ(entries[3].type(), v1::FileEntry::DIRECTORY);
  EXPECT_EQ(entries[4].error().status(), "NOT_FOUND");
  EXPECT_EQ(entries[5].error().status(), "PERMISSION_DENIED");
  EXPECT_EQ(entries[5].size(), 0);
  EXPECT_EQ(entries[6].error().status(), "PERMISSION_DENIED");
  EXPECT_EQ(entries[7].error().status(), "FAILED_PRECONDITION");
  ASSERT_OK_AND_ASSIGN(const auto followed,
                       Stat("paths: 'link' follow_symlinks: true"));
  EXPECT_EQ(followed.entries(0).path(), "f");
}

TEST_F(Reading, ListPagesThroughASortedSnapshot) {
  scratch_.Setup("mkdir -p a/b keys; touch a/b/c a.txt z keys/k; ln -s a link");
  Open("files { hide: 'keys' }");
  std::string seen;
  auto page = List("recursive: true page_size: 2");
  scratch_.Setup("rm -r a z; touch new");
  while (true) {
    ASSERT_OK(page);
    EXPECT_EQ(page->total_entries(), 7);
    for (const v1::FileEntry& entry : page->entries()) {
      absl::StrAppend(&seen, entry.path(), entry.has_error() ? "! " : " ");
    }
    if (page->next_page_token().empty()) break;
    page = List("page_size: 2 page_token: '" + page->next_page_token() + "'");
  }
  EXPECT_EQ(seen, "a a/b a/b/c a.txt keys! link z ");
  EXPECT_THAT(List("page_token: 'x.1'"),
              Fails(StatusCode::kNotFound, "expired"));
  EXPECT_THAT(List("path: 'keys'"), Refused("hidden by"));
  scratch_.Setup("mkdir -p d/1/2/3");
  EXPECT_EQ(List("path: 'd' recursive: true max_depth: 2")->total_entries(), 2);
  EXPECT_EQ(List("path: 'd'")->total_entries(), 1);
}

TEST_F(Reading, BytesComeInPiecesThatSplitNoCharacter) {
  const std::string text = "a\u00e9\u20ac\U0001F600z";
  scratch_.Write("ws/f", text);
  std::string joined;
  for (std::optional<uint64_t> offset = 0; offset;) {
    ASSERT_OK_AND_ASSIGN(
        const auto piece,
        Read(absl::StrCat("path: 'f' max_bytes: 4 offset: ", *offset)));
    ASSERT_TRUE(piece.has_text());
    joined += piece.text();
    offset.reset();
    if (piece.has_next_offset()) offset = piece.next_offset();
  }
  EXPECT_EQ(joined, text);
  EXPECT_EQ(Read("path: 'f' offset: 2 max_bytes: 1")->data(), "\xA9");
  EXPECT_EQ(Read("path: 'f' offset: 99")->text(), "");
  EXPECT_EQ(Read("path: 'f' max_bytes: 1")->sha256(), "");
  EXPECT_EQ(Read("path: 'f' max_bytes: 1 digest: true")->sha256(),
            Sha256(text));
  scratch_.Write("ws/raw", "\xFF\x01");
  EXPECT_EQ(Read("path: 'raw'")->data(), "\xFF\x01");
}

TEST_F(Reading, LinesComeWholeWithTheNextOnesNumber) {
  scratch_.Setup("seq 100000 > f; printf 'a\\r\\nb' > g; truncate -s 1T huge");
  ASSERT_OK_AND_ASSIGN(auto lines,
                       Read("path: 'f' first_line: 50000 line_count: 2"));
  EXPECT_EQ(lines.text(), "50000\n50001\n");
  EXPECT_EQ(lines.next_line(), 50002);
  EXPECT_EQ(Read(absl::StrCat("path: 'f' line_count: 1 offset: ",
                              lines.next_offset()))
                ->text(),
            "50002\n");
  EXPECT_EQ(Read("path: 'f' first_line: 10 max_bytes: 8")->text(), "10\n11\n");
  ASSERT_OK_AND_ASSIGN(lines, Read("path: 'g' first_line: 2 line_count: 9"));
  EXPECT_EQ(lines.text(), "b");
  EXPECT_FALSE(lines.has_next_offset());
  EXPECT_EQ(Read("path: 'huge' max_bytes: 99999999999")->next_offset(),
            4 << 20);
}

TEST_F(Reading, NothingWaitsForAFifo) {
  scratch_.Setup("mkdir d; mkfifo d/pipe");
  const auto irregular =
      Fails(StatusCode::kFailedPrecondition, "not a regular file");
  EXPECT_THAT(Read("path: 'd/pipe'"), irregular);
  EXPECT_THAT(Write("path: 'd/pipe' append: true"), irregular);
  EXPECT_THAT(Edit("path: 'd/pipe' old_text: 'a'"), irregular);
  EXPECT_THAT(Copy("source: 'd/pipe' destination: 'x'"), FailsWith("FIFO"));
  EXPECT_EQ(
      Copy("source: 'd' destination: 'e' recursive: true")->total_skipped(), 1);
  EXPECT_THAT(Read("path: '/dev/zero'"), Refused("its own"));
}

TEST_F(Reading, FaultyPathsAreNamedAsSuch) {
  scratch_.Setup("ln -s loop loop");
  EXPECT_THAT(Read(""), Fails(StatusCode::kInvalidArgument, "a path has"));
  EXPECT_THAT(Read("path: 'a\\0b'"),
              Fails(StatusCode::kInvalidArgument, "NUL"));
  EXPECT_THAT(Read("path: 'loop'"),
              FailsWith("loop: its symlinks form a cycle"));
  EXPECT_THAT(Read("path: '.'"), FailsWith("Is a directory"));
  EXPECT_THAT(Read("path: 'no/such'"),
              Fails(StatusCode::kNotFound, "no/such: "));
}

TEST_F(Reading, NumbersTheLines) {
  scratch_.Write("ws/f", "\uFEFFone\r\n\r\nthr\u00e9e\r\nfour");
  scratch_.Setup("iconv -f UTF-8 -t UTF-16BE f > wide; touch empty");
  for (const std::string path : {"f", "wide"}) {
    const std::string request = "numbered: true path: '" + path + "' ";
    EXPECT_EQ(Read(request)->text(), "1\tone\n2\t\n3\tthr\u00e9e\n4\tfour\n");
    ASSERT_OK_AND_ASSIGN(const auto part,
                         Read(request + "first_line: 2 line_count: 2"));
    EXPECT_EQ(part.text(), "2\t\n3\tthr\u00e9e\n");
    EXPECT_EQ(part.next_line(), 4);
    EXPECT_EQ(part.total_lines(), 4);
    ASSERT_OK_AND_ASSIGN(const auto cut,
                         Read(request + "first_line: 3 max_bytes: 7"));
    EXPECT_EQ(cut.text(), "3\tthr\n");
    EXPECT_TRUE(cut.line_cut());
    EXPECT_EQ(
        Read(absl::StrCat(request, "offset: ", cut.next_offset()))->text(),
        "3\t\u00e9e\n4\tfour\n");
  }
  EXPECT_EQ(Read("numbered: true path: 'empty'")->total_lines(), 0);
}

TEST_F(Reading, GivesAnImageWhole) {
  const std::string image = "\x89PNG\r\n\x1A\n" + std::string(300'000, '\0');
  scratch_.Write("ws/shot", image);
  scratch_.Write("ws/text.gif", "GIF89a is a format\n");
  const std::string request = "whole_image: true numbered: true max_bytes: 99 ";
  ASSERT_OK_AND_ASSIGN(const auto read, Read(request + "path: 'shot'"));
  EXPECT_EQ(read.media_type(), "image/png");
  EXPECT_TRUE(read.data() == image);
  EXPECT_EQ(Read(request + "path: 'text.gif'")->text(),
            "1\tGIF89a is a format\n");
}

}  // namespace
}  // namespace bailiff
