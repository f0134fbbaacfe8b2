#include "common/files.hpp"
#include "support/file.hpp"
#include "support/user_file.hpp"

#include <gmock/gmock.h>

#include <filesystem>

namespace hotkern::test {
namespace {

namespace fs = std::filesystem;

class UserFile : public testing::Test {
protected:
    static constexpr FileFormat format{"a report", "REPORT"};

    Scratch scratch;
    std::string path = scratch.write("old", "REPORT of last year");
};

TEST_F(UserFile, KeepsItsModeAndItsReaders) {
    fs::permissions(path, fs::perms{0750});
    const std::optional<support::File> reader = support::File::open(path);
    replace_file(path, format, {"REPORT", " new"});
    EXPECT_EQ(read_bytes(path), "REPORT new");
    EXPECT_EQ(fs::status(path).permissions(), fs::perms{0750});
    EXPECT_EQ(reader->read(0, 100), "REPORT of last year");
    EXPECT_THAT(files_under(scratch.root()), testing::ElementsAre(path));
}

TEST_F(UserFile, KeepsItsLinks) {
    fs::create_hard_link(path, scratch.path("hard"));
    fs::create_symlink("old", scratch.path("soft"));
    replace_file(scratch.path("soft"), format, {"REPORT new"});
    EXPECT_TRUE(fs::is_symlink(scratch.path("soft")));
    EXPECT_EQ(read_bytes(scratch.path("hard")), "REPORT new");
    EXPECT_EQ(fs::hard_link_count(path), 2);

    const std::string longest_name(255, 'n');
    fs::create_symlink(longest_name, scratch.path("dangling"));
    replace_file(scratch.path("dangling"), format, {"REPORT first"});
    EXPECT_EQ(read_bytes(scratch.path(longest_name)), "REPORT first");
}

TEST_F(UserFile, StaysWholeIfWritingFails) {
    const auto fail_half_way = [](support::File &file) {
        file.write("REPORT");
        throw Error("no more");
    };
    EXPECT_THROW(support::replace_user_file(path, format, 0644, fail_half_way), Error);
    fs::create_hard_link(path, scratch.path("hard"));
    EXPECT_THROW(support::replace_user_file(path, format, 0644, fail_half_way), Error);
    EXPECT_EQ(read_bytes(path), "REPORT of last year");
    EXPECT_THAT(files_under(scratch.root()), testing::SizeIs(2));
}

TEST_F(UserFile, OfAnotherFormatIsRefused) {
    const std::string letter = scratch.write("letter", "Dear reader");
    EXPECT_THROW(replace_file(letter, format, {"REPORT"}), ArgumentError);
    EXPECT_EQ(read_bytes(letter), "Dear reader");
    replace_file(scratch.write("empty", ""), format, {"REPORT"});
    EXPECT_EQ(read_bytes(scratch.path("empty")), "REPORT");
}

} // namespace
} // namespace hotkern::test
