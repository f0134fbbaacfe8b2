#include "cache/bundle.hpp"
#include "common/files.hpp"

#include <gmock/gmock.h>

#include <random>

namespace hotkern::cache {
namespace {

const Key sample_key{{{"source", "0123456789abcdef0123456789abcdef"}, {"define BLOCK", "256"}},
                     {{"architecture", "sm_90"}},
                     {{"compiler", "NVRTC 13.0"}},
                     "saxpy.cl"};

std::string sample(const char *name) {
    return test::read_bytes(test::sibling_program("cache_samples/") + name);
}

std::string payload_of(const std::string &entry) {
    return take_payload(entry, verify_entry(entry));
}

TEST(FormatVersion1, TheSampleEntryReadsAndIsWhatIsWrittenToday) {
    const std::string entry = sample("v1.entry");
    const EntryHead head = verify_entry(entry);
    EXPECT_EQ(head.id, sample_key.id());
    EXPECT_EQ(head.id.combined().hex(), "da149a0e7ebf92d31a35643e7a5cb4bb");
    EXPECT_EQ(head.build_seconds, 0.25);
    EXPECT_EQ(read_entry_key(entry, head).inputs, sample_key.inputs);
    EXPECT_EQ(payload_of(entry), "a small payload");
    EXPECT_EQ(encode_entry(sample_key, "a small payload", 0.25, 1'700'000'000'000'000'000), entry);
}

TEST(FormatVersion1, TheSampleBundleReadsWithItsCompressedEntry) {
    const auto bundle = BundleReader::of_bytes(sample("v1.bundle"));
    EXPECT_EQ(bundle.all_rows().size(), 2);
    EXPECT_EQ(bundle.verified_entry(bundle.rows_from(sample_key.id(), 1).at(0)), sample("v1.entry"));
    const BundleReader::Row large = bundle.rows_named("large.cu", 8).at(0);
    EXPECT_EQ(bundle.summary(large).value().key.inputs.at(199).label, "header part199.h");
    EXPECT_THAT(payload_of(bundle.entry(large)),
                testing::AllOf(testing::SizeIs(200000), testing::EndsWith("90123456789")));
}

TEST(EntryFormat, EveryFlippedBitIsFound) {
    std::string entry = sample("v1.entry");
    for (std::size_t bit = 0; bit < entry.size() * 8; ++bit) {
        const auto flip = [&] { entry[bit / 8] = static_cast<char>(entry[bit / 8] ^ (1 << bit % 8)); };
        flip();
        EXPECT_THROW(check_entry(entry), support::FormatError) << bit;
        flip();
    }
}

TEST(EntryFormat, NoiseIsStoredAsItIs) {
    std::mt19937 random(1);
    std::string noise(300000, '\0');
    for (char &byte : noise)
        byte = static_cast<char>(random());
    const std::string entry = encode_entry(sample_key, noise, 0, 0);
    EXPECT_TRUE(entry.ends_with(noise));
    EXPECT_TRUE(payload_of(entry) == noise);
}

TEST(EntryFormat, AClaimPastTheLimitIsRefusedByName) {
    std::string entry = sample("v1.entry");
    entry.replace(120, 8, support::Writer().fixed(max_payload_size + 1).bytes());
    EXPECT_THAT([&] { read_entry_head(entry); }, testing::ThrowsMessage<Error>(testing::HasSubstr("1024 MiB")));
}

TEST(NoteFormat, DamageOrAnotherNameReadsAsEmpty) {
    const std::string note = encode_manifest({1, 2}, "content");
    EXPECT_EQ(decode_manifest({1, 2}, note), "content");
    EXPECT_EQ(decode_manifest({1, 3}, note), "");
    for (std::size_t size = 0; size < note.size(); ++size)
        EXPECT_EQ(decode_manifest({1, 2}, note.substr(0, size)), "");
}

TEST(BundleFormat, EveryKeyIsFoundAtEverySize) {
    for (const int count : {0, 1, 32, 33, 65, 1000}) {
        const auto key = [](int index) { return Key{{{"n", std::to_string(index)}}, {}, {}, "k"}; };
        BundleWriter writer;
        for (int index = 0; index < count; ++index)
            writer.add(encode_entry(key(index), std::to_string(index), 0, 0));
        const auto bundle = BundleReader::of_bytes(writer.finish());
        EXPECT_EQ(bundle.all_rows().size(), count);
        for (int index = 0; index < count; ++index)
            ASSERT_EQ(payload_of(bundle.entry(bundle.rows_from(key(index).id(), 1).at(0))), std::to_string(index));
    }
}

} // namespace
} // namespace hotkern::cache
