#include "support/serial.hpp"

#include <gtest/gtest.h>

namespace hotkern::support {
namespace {

std::string sample_encoding() {
    return Writer().number(300).fixed(0x0102).text("ab").digest({1, 2}).texts({"x", ""}).take();
}

void read_sample(Reader &reader) {
    EXPECT_EQ(reader.number(), 300U);
    EXPECT_EQ(reader.fixed(), 0x0102U);
    EXPECT_EQ(reader.text(), "ab");
    EXPECT_EQ(reader.digest(), (Digest{1, 2}));
    EXPECT_EQ(reader.texts(), (std::vector<std::string>{"x", ""}));
}

TEST(Serial, ReadsBackWhatWasWritten) {
    const std::string bytes = sample_encoding();
    EXPECT_EQ(bytes.substr(0, 4), "\xAC\x02\x02\x01");
    Reader reader(bytes);
    read_sample(reader);
    EXPECT_EQ(reader.rest(), "");
}

TEST(Serial, RefusesBytesCutAtAnyLength) {
    const std::string bytes = sample_encoding();
    for (std::size_t size = 0; size < bytes.size(); ++size) {
        Reader reader(std::string_view(bytes).substr(0, size));
        EXPECT_THROW(read_sample(reader), FormatError) << size;
    }
}

TEST(Serial, RefusesAListLongerThanItsBytes) {
    const std::string bytes = Writer().number(std::uint64_t{1} << 60U).take();
    EXPECT_THROW(Reader(bytes).texts(), FormatError);
}

TEST(Digest, IsXxh3AndSurvivesHex) {
    const Digest empty = hash("");
    EXPECT_EQ(empty.hex(), "99aa06d3014798d86001c324468d497f");
    EXPECT_EQ(Digest::from_hex(empty.hex()), empty);
    EXPECT_FALSE(Digest::from_hex("99aa06d3014798d86001c324468d497g"));
}

} // namespace
} // namespace hotkern::support
