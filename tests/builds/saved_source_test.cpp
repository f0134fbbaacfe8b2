// Source as people save it gives the clean file's result and line numbers.

#include "fixture.hpp"

namespace hotkern::test {
namespace {

using Encoding = std::function<std::string(const std::string &clean)>;

std::string replace_all(std::string text, const std::string &old, const std::string &with) {
    for (std::size_t at = text.find(old); at != std::string::npos; at = text.find(old, at + with.size()))
        text.replace(at, old.size(), with);
    return text;
}

std::string as_utf16(const std::string &ascii, bool big_endian) {
    std::string bytes = big_endian ? "\xFE\xFF" : "\xFF\xFE";
    for (const char character : ascii)
        bytes += big_endian ? std::string{'\0', character} : std::string{character, '\0'};
    return bytes;
}

class SavedSource : public BuildTest {
protected:
    /// The value tells the header's line 4 and the file's line 3.
    void write_project(const std::string &folder, const Encoding &encode, const char *last_line = "// end\n") {
        job.file = scratch.write(folder + "/main.src",
                                 encode("#include \"lines.h\"\n// note\n" + kernel("10 * header_line + __LINE__")));
        scratch.write(folder + "/lines.h", encode(std::string("#define JOINED \\\n  1\n// note\n") +
                                                  "enum { header_line = __LINE__ * JOINED };\n" + last_line));
    }

    void expect_as_if_clean(const Encoding &encode) {
        write_project("project", encode);
        EXPECT_THAT(run_here(job), misses_with(43));
        EXPECT_THAT(run_here(job), hits_with(43));
        write_project("project", encode, "int broken(void) { return undeclared_thing; }\n");
        EXPECT_THAT(run_here(job), fails_with(mentions(scratch.path("project/lines.h:5:"), "return undeclared_thing")));
    }
};
HOTKERN_TEST_ON_EVERY_TARGET(SavedSource);

TEST_P(SavedSource, WithAByteOrderMark) {
    expect_as_if_clean([](const std::string &clean) { return "\xEF\xBB\xBF" + clean; });
}

TEST_P(SavedSource, WithCrlf) {
    expect_as_if_clean([](const std::string &clean) { return replace_all(clean, "\n", "\r\n"); });
}

TEST_P(SavedSource, AsUtf16) {
    expect_as_if_clean([](const std::string &clean) { return as_utf16(replace_all(clean, "\n", "\r\n"), false); });
}

TEST_P(SavedSource, AsBigEndianUtf16) {
    expect_as_if_clean([](const std::string &clean) { return as_utf16(clean, true); });
}

TEST_P(SavedSource, WithLatin1InAComment) {
    expect_as_if_clean([](const std::string &clean) { return replace_all(clean, "note", "gr\xF6\xDF\xFF \xA9"); });
}

TEST_P(SavedSource, WithBytesInALiteralThatAreNoUtf8) {
    write_main("", "1000 * sizeof(\"\xE9\xFF\") + (unsigned char)\"\xE9\"[0] + (unsigned char)\"\xFF\"[0]");
    const CapturedLog quiet; // Clang warns of the encoding
    EXPECT_THAT(run_here(job), misses_with(3000 + 0xE9 + 0xFF));
}

TEST_P(SavedSource, WithNoFinalNewline) {
    expect_as_if_clean([](const std::string &clean) { return clean.substr(0, clean.size() - 1); });
}

TEST_P(SavedSource, InFoldersWithAnyName) {
    for (const std::string folder :
         {"with two  spaces", "it's \"quoted\"", "\xD1\x8F\xD0\xB4\xD1\x80\xD0\xBE \xE6\xA0\xB8"}) {
        job.file = scratch.write(folder + "/main.src", "#include <value.h>\n" + kernel());
        job.options.include_folders = {scratch.path(folder + "/-I include")};
        const std::string header = write_value(folder + "/-I include/value.h", 1);
        EXPECT_THAT(run_here(job), testing::AnyOf(misses_with(1), hits_with(1)));
        write_bytes(header, "\nint broken(void) { return undeclared_thing; }\n#define VALUE 1\n");
        EXPECT_THAT(run_here(job), fails_with(mentions(header + ":2:")));
    }
}

TEST_P(SavedSource, WithDefinesThatHoldSpacesAndQuotes) {
    write_main("", "100 * sizeof(TEXT) + 10 * (SUM) + (LETTER == 34)");
    job.options.defines = {{"TEXT", R"("a  \"b\" -D'")"}, {"SUM", "1 + 2"}, {"LETTER", "'\"'"}};
    EXPECT_THAT(run_twice(), misses_with(100 * sizeof("a  \"b\" -D'") + 31));
}

TEST_P(SavedSource, AnErrorInANestedHeaderIsReportedAtItsPathAndLine) {
    job.options.defines = {"SOME", "DEFINES"};
    write_main("#include \"lib/outer.h\"\n", "1");
    scratch.write("project/lib/outer.h", "// outer\n#include \"deep/inner.h\"\n");
    const std::string inner =
        scratch.write("project/lib/deep/inner.h", "\n\n\n\n\n\nint broken(void) { return undeclared_thing; }\n");
    EXPECT_THAT(run_twice(),
                fails_with(mentions(inner + ":7:", "error", "int broken(void) { return undeclared_thing; }")));
}

TEST_P(SavedSource, AnErrorInAStringIsReportedAtItsNameAndLine) {
    EXPECT_THAT(build("\n\n" + kernel("undeclared_thing"), {.defines = {"SOME", "DEFINES"}}),
                fails_with(mentions("snippet:3:", "undeclared_thing")));
}

TEST_P(SavedSource, AWarningIsShownAgainOnAHitWhereverTheFileLiesNow) {
    for (const std::string folder : {"project", "moved"}) {
        job.file = scratch.write(folder + "/main.src", "#include \"old.h\"\n" + kernel("1"));
        const std::string header = scratch.write(folder + "/old.h", "\n#warning mind the gap\n");
        const Outcome outcome = run_twice();
        EXPECT_THAT(outcome, folder == "project" ? misses_with(1) : hits_with(1));
        EXPECT_THAT(outcome.log, mentions(header + ":2:", "warning", "mind the gap"));
        EXPECT_THAT(outcome.printed, mentions(header + ":2:", "mind the gap"));
    }
}

} // namespace
} // namespace hotkern::test
