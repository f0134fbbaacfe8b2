#include "project.hpp"

#include "scanner/diagnostics.hpp"

namespace hotkern::scanner {
namespace {

class Diagnostics : public testing::Test {
protected:
    Diagnostics() {
        project_.request.name = "my kernels/main.cl";
        project_.request.headers = {{"sub/a.h", "\n\tint x = y;\n"}};
        scan_ = project_.scanned();
    }

    std::string shown(std::string_view log) const { return locate_log(tidy_log(log, scan_), scan_.origins); }

    Project project_{"#define A \"sub/a.h\"\n#include A\n"};
    Scan scan_;
    std::string expected_ = "sub/a.h:2:10: error: no y\n    \tint x = y;\n    \t        ^\n";
};

TEST_F(Diagnostics, PoclGainsTheSourceLine) {
    EXPECT_EQ(shown("error: hk-a.h:2:10: no y\n"), expected_);
    EXPECT_EQ(shown("error: /tmp/hotkern-x1/hk-a.h:2:10 <Spelling=hk-main.cl:1:3>: no y"), expected_);
}

TEST_F(Diagnostics, ClangsOwnExcerptIsNotRepeated) {
    EXPECT_EQ(shown("In file included from /tmp/x/hk-main.cl:2:\nIn file included from /tmp/x/hk0-2:2:\n"
                    "hk-a.h:2:10: fatal error: no y\n        int x = y;\n                ^\n1 error generated.\n"),
              "In file included from my kernels/main.cl:2:\n" + expected_ + "1 error generated.\n");
}

TEST_F(Diagnostics, NvrtcKeepsItsCaretAndItsWarningNumber) {
    EXPECT_EQ(shown("hk-a.h(2): error: no y\n  \tint x = y;\n  \t        ^\n\n"), expected_);
    EXPECT_EQ(shown("hk-a.h(2): warning #177-D: unused\n"), "sub/a.h:2: warning: #177-D: unused\n    \tint x = y;\n");
}

TEST_F(Diagnostics, AGeneratedHeaderStandsForTheUsersLine) {
    EXPECT_EQ(shown("hk0-2:4:2: error: trouble\n"), "my kernels/main.cl:2: error: trouble\n    #include A\n");
}

TEST_F(Diagnostics, TheRestGoesThrough) {
    const std::string log = "ptxas info : 0 bytes\n/cuda/include/x.h:9: note: see my_hk-a.h\n  f();\n  ^\nhk-a.hpp\n";
    EXPECT_EQ(shown(log), log);
    EXPECT_EQ(shown("hk-a.h:99:1: error: past the end\n"), "sub/a.h:99:1: error: past the end\n");
}

TEST_F(Diagnostics, ATidiedLogHoldsNoPath) {
    EXPECT_THAT(tidy_log("error: /tmp/x/hk-main.cl:1:1: bad\n", scan_), testing::StartsWith("hk-main.cl:1:1: error"));
}

TEST(DiagnosticsOfALongLine, ShowThePartAroundTheColumn) {
    const Project project(std::string(100'000, ' ') + "culprit" + std::string(100'000, ';'));
    const std::string log = tidy_log("error: hk-main.cl:1:100001: bad\n", project.scanned());
    EXPECT_THAT(log, testing::HasSubstr("culprit"));
    EXPECT_LT(log.size(), 500U);
}

} // namespace
} // namespace hotkern::scanner
