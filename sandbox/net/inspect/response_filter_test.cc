#include "sandbox/net/inspect/response_filter.h"

#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "tests/support/matchers.h"

namespace bailiff::net {
namespace {

using testing::HasSubstr;

constexpr char kCanary[] = "Can/ary+7\"&?>~";

std::string MaskInPieces(absl::string_view text, size_t size,
                         const std::string& secret = kCanary) {
  const SecretForms forms({secret});
  SecretMask mask(forms);
  std::string shown;
  for (; !text.empty(); text = absl::ClippedSubstr(text, size)) {
    shown += mask.Pass(text.substr(0, size), false);
  }
  return shown + mask.Pass("", true);
}

TEST(SecretMaskTest, MasksEachFormInPiecesOfAnySize) {
  std::string wide;
  for (const char c : absl::string_view(kCanary)) wide += {c, '\0'};
  wide.pop_back();
  const std::string padding(700, '.');
  for (const std::string& form : std::vector<std::string>{
           kCanary, absl::AsciiStrToUpper(kCanary), wide,
           absl::BytesToHexString(kCanary), "Can%2Fary%2b7%22%26%3F%3E~",
           "%43an%252Fary%252B7%2522%2526%253F%253E%257E",
           R"(Can\/ary\u002B7\"\u0026?\u003e~)",
           "Can&#x2F;ary&#43;7&quot;&amp;?&gt;~"}) {
    for (const size_t size : {1, 2, 3, 7, 701, 705, 4000}) {
      ASSERT_EQ(MaskInPieces(padding + form + padding, size),
                padding + std::string(form.size(), 'x') + padding)
          << form << " " << size;
    }
  }
  EXPECT_EQ(MaskInPieces(" a%25b\\/c ", 1, "a%25b\\/c"), " xxxxxxxx ");
}

TEST(SecretMaskTest, LeavesNoBitOfItInBase64) {
  const std::string other = "\xbcjust-another\xc1";
  for (const std::string before : {"", "a", "ab"}) {
    for (const auto encode :
         {+[](const std::string& text) { return absl::Base64Escape(text); },
          +[](const std::string& text) {
            return absl::WebSafeBase64Escape(text);
          }}) {
      const std::string text = encode(before + kCanary + "end");
      EXPECT_EQ(MaskInPieces(text, 1),
                MaskInPieces(encode(before + other + "end"), 5, other));
      EXPECT_THAT(MaskInPieces(encode(text), 3),
                  HasSubstr(std::string(20, 'x')));
    }
  }
}

TEST(SecretMaskTest, TreatsAGoodGuessLikeABadOne) {
  const SecretForms forms({kCanary});
  for (const std::string guess : {"Can/ary+7\"&?>", "Dog/ary+7\"&?>"}) {
    SecretMask mask(forms);
    EXPECT_EQ(mask.Pass(guess, false), "");
    EXPECT_EQ(mask.Pass("\n", false), guess + "\n");
  }
}

class ResponseFilterTest : public testing::Test {
 protected:
  // What the command gets when the server sends this a byte at a time.
  absl::StatusOr<std::string> Shown(absl::string_view response) {
    passage_ = {.fields = request_.fields};
    ResponseFilter filter(
        request_, passage_,
        std::make_shared<SecretForms>(std::vector<std::string>{kCanary}),
        false);
    std::string out;
    for (size_t i = 0; i < response.size() && !filter.done(); ++i) {
      RETURN_IF_ERROR(filter.Pass(response.substr(i, 1), out));
      while (filter.has_more()) RETURN_IF_ERROR(filter.Pass("", out));
    }
    if (!filter.done()) RETURN_IF_ERROR(filter.End(out));
    return out;
  }

  HttpHead request_{.method = "GET", .version = "HTTP/1.1"};
  Passage passage_;
};

TEST_F(ResponseFilterTest, MasksEveryPartOfAResponse) {
  const std::string hex = absl::BytesToHexString(kCanary);
  const std::string x(sizeof kCanary - 1, 'x');
  EXPECT_THAT(
      Shown(absl::StrCat("HTTP/1.1 103 Early\r\nLink: ", kCanary,
                         "\r\n\r\nHTTP/1.1 200 ", kCanary, "\r\n", hex,
                         ": 1\r\nTransfer-Encoding: chunked\r\n\r\n3;", hex,
                         "\r\nCan\r\nb\r\n", &kCanary[3],
                         "\r\n0\r\nLate: ", kCanary, "\r\n\r\n")),
      IsOkAndHolds(absl::StrCat(
          "HTTP/1.1 103 Early\r\nLink: ", x, "\r\n\r\nHTTP/1.1 200 ", x, "\r\n",
          x, x, ": 1\r\nTransfer-Encoding: chunked\r\nConnection: keep-alive",
          "\r\n\r\ne\r\n", x, "\r\n0\r\nLate: ", x, "\r\n\r\n")));
}

TEST_F(ResponseFilterTest, KeepsTheCodingOfWhatItOpens) {
  for (const bool gzip : {true, false}) {
    const std::string head = absl::StrCat(
        "HTTP/1.0 200 OK\r\nContent-Encoding: ", gzip ? "gzip" : "deflate",
        "\r\n\r\n");
    const std::string body = Rewrapper(gzip).Wrap(kCanary, true);
    ASSERT_OK_AND_ASSIGN(const std::string shown, Shown(head + body));
    HttpParser client(HttpParser::kResponse);
    ASSERT_OK(client.ReadHead(shown));
    EXPECT_THAT(Rewrapper(gzip).Open(client.ReadBody("").value()),
                IsOkAndHolds("xxxxxxxxxxxxxx"));
    EXPECT_THAT(Shown(head + body.substr(0, 20)), FailsWith("ended early"));
  }
}

TEST_F(ResponseFilterTest, PassesNothingThatItCannotRead) {
  for (const char* head :
       {"200 OK\r\nContent-Encoding: zstd",
        "200 OK\r\nContent-Encoding: gzip, gzip",
        "200 OK\r\nContent-Encoding: gzip", "200 OK\r\nTransfer-Encoding: gzip",
        "206 Part\r\nContent-Range: bytes 0-3/9", "206 Part",
        "200 OK\r\nContent-Range: bytes 0-3/9", "101 Switching",
        "200 OK\r\nContent-Length: 5"}) {
    EXPECT_FALSE(Shown(absl::StrCat("HTTP/1.1 ", head, "\r\n\r\nbody")).ok())
        << head;
  }
}

TEST_F(ResponseFilterTest, CutsARangeAfterMasking) {
  const std::string page = absl::StrCat("01", kCanary, "23");
  const std::string whole =
      "HTTP/1.1 206 Part\r\nContent-Range: bytes 0-17/18\r\n\r\n" + page;
  const std::pair<const char*, const char*> cases[] = {
      {"bytes=1-3",
       "bytes 1-3/18\r\nContent-Length: 3\r\nConnection: close\r\n\r\n1xx"},
      {"bytes=-3",
       "bytes 15-17/18\r\nContent-Length: 3\r\nConnection: close\r\n\r\nx23"},
      {"bytes=15-", "\r\n\r\nx23"},
      {"bytes=15-99", "\r\n\r\nx23"},
      {"bytes=18-", "416 Range Not Satisfiable\r\nContent-Range: bytes */18"}};
  for (const auto& [range, expected] : cases) {
    request_.fields = {{"Range", range}};
    EXPECT_THAT(Shown(whole), IsOkAndHolds(HasSubstr(expected)));
  }
  request_.fields = {{"Range", "bytes=3-6"}};
  for (const char* sent : {"3-17/18", "0-6/18", "0-6/*"}) {
    EXPECT_THAT(Shown(absl::StrCat("HTTP/1.1 206 Part\r\nContent-Range: bytes ",
                                   sent, "\r\n\r\n")),
                FailsWith("another range"));
  }
  request_.fields = {{"Range", "bytes=0-1,4-5"}};
  Shown("").IgnoreError();
  EXPECT_EQ(HttpHead{.fields = passage_.fields}.Value("range"), "");
}

}  // namespace
}  // namespace bailiff::net
