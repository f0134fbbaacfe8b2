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
         {clean, "\xEF\xBB\xBF" + clean, "int a;\r\n\r\n// caf\xC3\xA9\r\n"s, "int a;\r\r// caf\xC3\xA9"s, clean + '\0',
          utf16_bytes(u"\uFEFFint a;\r\n\r\n// caf\u00E9", false),
          utf16_bytes(u"\uFEFFint a;\n\n// caf\u00E9\n", true)}) {
        EXPECT_EQ(cleaned(saved), clean);
        EXPECT_EQ(clean_text(saved, "a.cl")->digest, support::hash(clean));
    }
}

TEST(CleanText, KeepsCharactersBeyondSixteenBits) {
    EXPECT_EQ(cleaned(utf16_bytes(u"\uFEFF\U0001F600\u4E2D", false)), "\xF0\x9F\x98\x80\xE4\xB8\xAD\n");
}

TEST(CleanText, LeavesBytesThatAreNoUtf8AsTheyAre) {
    EXPECT_EQ(cleaned("\"\xE9\" // \x90\xAB\n"), "\"\xE9\" // \x90\xAB\n");
}

TEST(Comments, ThatSwallowCodeAfterANonAsciiByteAreRefused) {
    const std::string comment = "// \x90\xAB\x94\\\r\n";
    EXPECT_THAT(Project("int a; \\\n\nint b; " + comment + "int c;").refusal(),
                HasSubstr("main.cl:3: error: this comment"));
    Project project("#include \"a.h\"\n");
    project.write("a.h", "#define A 1 " + comment + comment + "#define B 2\n");
    EXPECT_THAT(project.refusal(), HasSubstr("a.h:2: error: this comment"));
    project.request.options = {"--made-up"};
    EXPECT_THAT(project.refusal(), HasSubstr("a.h:2: error: this comment"));

    for (const std::string &harmless : {comment + "\nint a;", comment + " // more\nint a;", "// a\\\nb"s,
                                        "/* \x94\\\nb */"s, "char *s = \"// \x94\\\nb\";"s})
        EXPECT_EQ(Project(harmless).refusal(), "") << harmless;
}

TEST(CleanText, RefusesWhatIsNotText) {
    EXPECT_THAT(refusal_of([] { cleaned(utf16_bytes(u"int a;", false)); }), HasSubstr("Save it as UTF-8"));
    EXPECT_THAT(refusal_of([] { cleaned(utf16_bytes(u"\uFEFFa\n\xD800 b", false)); }),
                HasSubstr("a.cl:2: this is not the UTF-16"));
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

TEST(FileStamps, AreTrustedOnlyOnceTheKernelHasWrittenTheFileBack) {
    constexpr std::int64_t minute = 60'000'000'000;
    constexpr std::int64_t now = 1000 * minute;
    EXPECT_TRUE(is_settled({.ctime_ns = now - 61 * minute}, now));
    EXPECT_FALSE(is_settled({.ctime_ns = now - 10 * minute}, now));
    EXPECT_FALSE(is_settled({.ctime_ns = now + 99 * minute}, now));
}

} // namespace
} // namespace hotkern::scanner
