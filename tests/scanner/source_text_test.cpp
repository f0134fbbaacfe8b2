#include "project.hpp"

#include "scanner/file_cache.hpp"

#include <unistd.h>

namespace hotkern::scanner {
namespace {

using testing::HasSubstr;
using namespace std::string_literals;

std::string cleaned(std::string saved) {
    return clean_text(std::move(saved), "a.cl")->bytes;
}

std::string utf16_bytes(std::u16string_view text, bool big_endian) {
    std::string bytes;
    for (const char16_t unit : text)
        for (const unsigned shift : {big_endian ? 8U : 0U, big_endian ? 0U : 8U})
            bytes += static_cast<char>(unit >> shift);
    return bytes;
}

TEST(CleanText, EveryWayOfSavingGivesOneText) {
    const std::string clean = "int a;\n\n// caf\xC3\xA9\n";
    for (const std::string &saved :
         {clean, "\xEF\xBB\xBF" + clean, "int a;\r\n\r\n// caf\xC3\xA9\r\n"s, "int a;\r\r// caf\xC3\xA9"s,
          "int a;\n\n// caf\xE9\n"s, clean + '\0', utf16_bytes(u"\uFEFFint a;\r\n\r\n// caf\u00E9", false),
          utf16_bytes(u"\uFEFFint a;\n\n// caf\u00E9\n", true), utf16_bytes(u"int a;\n\n// caf\u00E9\n", false)}) {
        EXPECT_EQ(cleaned(saved), clean);
        EXPECT_EQ(clean_text(saved, "a.cl")->digest, support::hash(clean));
    }
}

TEST(CleanText, KeepsCharactersBeyondSixteenBits) {
    EXPECT_EQ(cleaned(utf16_bytes(u"\uFEFF\U0001F600\u4E2D", false)), "\xF0\x9F\x98\x80\xE4\xB8\xAD\n");
}

TEST(CleanText, RefusesWhatIsNotText) {
    EXPECT_THAT(refusal_of([] { cleaned("one\ntw\0o\n"s); }), HasSubstr("a.cl:2: this is not source text"));
}

TEST(ReadText, RefusesAHugeFileWithoutReadingIt) {
    const test::Scratch scratch;
    const std::string path = scratch.write("huge.cl", "");
    ASSERT_EQ(::truncate(path.c_str(), std::int64_t{1} << 40U), 0);
    EXPECT_THAT(refusal_of([&] { read_text(path); }), HasSubstr("huge.cl is larger than the limit of 64 MiB"));
}

TEST(ReadText, NamesWhatCannotBeRead) {
    const test::Scratch scratch;
    EXPECT_THAT(refusal_of([&] { read_text(scratch.path("no.cl")); }), HasSubstr("no.cl: No such file"));
    EXPECT_THAT(refusal_of([&] { read_text(scratch.root()); }), HasSubstr("Is a directory"));
}

TEST(ReadText, ReadsAPipe) {
    int ends[2];
    ASSERT_EQ(::pipe(ends), 0);
    ASSERT_EQ(::write(ends[1], "int a;", 6), 6);
    ::close(ends[1]);
    EXPECT_EQ(read_text("/dev/fd/" + std::to_string(ends[0]))->bytes, "int a;\n");
    ::close(ends[0]);
}

TEST(ReadText, SeesEveryOneOfManyQuickEdits) {
    const test::Scratch scratch;
    for (char digit = '0'; digit <= '9'; ++digit)
        EXPECT_EQ(read_text(scratch.write("a.h", std::string{digit}))->bytes, (std::string{digit, '\n'}));
}

TEST(FileStamps, AreTrustedOnlyOnceTheCoarsestClockHasTicked) {
    constexpr std::int64_t second = 1'000'000'000;
    constexpr std::int64_t now = 1000 * second;
    EXPECT_TRUE(is_settled({.mtime_ns = now - 3 * second, .ctime_ns = now - 3 * second}, now));
    EXPECT_TRUE(is_settled({.mtime_ns = now + 99 * second, .ctime_ns = now - 3 * second}, now));
    EXPECT_FALSE(is_settled({.mtime_ns = 0, .ctime_ns = now - second}, now));
    EXPECT_FALSE(is_settled({.mtime_ns = now - second, .ctime_ns = 0}, now));
    EXPECT_FALSE(is_settled({.mtime_ns = 0, .ctime_ns = now + 99 * second}, now));
}

} // namespace
} // namespace hotkern::scanner
