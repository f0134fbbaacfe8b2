#include "cli.hpp"
#include "npy.hpp"

namespace hotkern::test {
namespace {

using cli::HostArray;
using testing::ElementsAre;
using testing::HasSubstr;

HostArray read_as_npy(const std::string &bytes, std::uint64_t max_bytes = UINT64_MAX) {
    const Scratch scratch;
    return cli::read_npy(scratch.write("a.npy", bytes), max_bytes);
}

std::string npy_refusal(const std::string &bytes, std::uint64_t max_bytes = UINT64_MAX) {
    try {
        read_as_npy(bytes, max_bytes);
    } catch (const Error &error) {
        return error.what();
    }
    return "it was accepted";
}

TEST(Npy, ReadsEveryVersion) {
    const std::string elements = bytes_of<float>({1, 2, 3, 4, 5, 6});
    for (const char version : {'\1', '\2', '\3'}) {
        const HostArray array = read_as_npy(npy_bytes(npy_dictionary("<f4", "(2, 3)"), elements, version));
        EXPECT_STREQ(array.type->name, "f32");
        EXPECT_THAT(array.shape, ElementsAre(2, 3));
        EXPECT_EQ(array.bytes, elements);
    }
}

TEST(Npy, ReadsHeadersAsOtherWritersSpellThem) {
    for (const char *header : {R"({"shape":(2L,),"fortran_order":False,"descr":"u1"})",
                               "{ 'descr' : '=u1' ,\r\n'fortran_order' : False , 'shape' : ( 2 , ) , }   \n"})
        EXPECT_EQ(read_as_npy(npy_bytes(header, "ab")).bytes, "ab") << header;
}

TEST(Npy, SwapsEachPartOfABigEndianNumber) {
    EXPECT_EQ(read_as_npy(npy_bytes(npy_dictionary(">i2", "(2,)"), "abcd")).bytes, "badc");
    EXPECT_EQ(read_as_npy(npy_bytes(npy_dictionary(">c8", "(1,)"), "abcdefgh")).bytes, "dcbahgfe");
}

TEST(Npy, TurnsFortranOrderIntoRows) {
    const HostArray array = read_as_npy(npy_bytes(npy_dictionary("|u1", "(2, 3, 2)", true), "agciekbhdjfl"));
    EXPECT_EQ(array.bytes, "abcdefghijkl");
    EXPECT_THAT(array.shape, ElementsAre(2, 3, 2));
}

TEST(Npy, ReadsScalarsEmptyArraysAndBools) {
    EXPECT_EQ(read_as_npy(npy_bytes(npy_dictionary("<i2", "()", true), "ab")).size(), 1);
    EXPECT_EQ(read_as_npy(npy_bytes(npy_dictionary("<f8", "(18446744073709551615, 0)", true), "")).size(), 0);
    EXPECT_EQ(read_as_npy(npy_bytes(npy_dictionary("|b1", "(3,)"), {0, 1, 7})).bytes, std::string({0, 1, 1}));
}

TEST(Npy, WritesWhatItReadsWithAlignedElements) {
    for (const cli::ElementType &type : cli::element_types())
        for (const std::vector<std::size_t> &shape : {std::vector<std::size_t>{}, {0}, {3}, {2, 1, 2}}) {
            const HostArray array{&type, shape, std::string(*size_in_bytes(type, shape), '\1')};
            EXPECT_EQ(npy_header(array).size() % 64, 0);
            const HostArray again = read_as_npy(npy_header(array) + array.bytes);
            EXPECT_EQ(again.type, &type);
            EXPECT_EQ(again.shape, shape);
            EXPECT_EQ(again.bytes, array.bytes);
        }
}

TEST(Npy, RefusesAFileThatIsCutAnywhere) {
    const std::string whole = npy_bytes(npy_dictionary("<i2", "(2,)"), "abcd");
    for (std::size_t size = 6; size < whole.size(); ++size)
        EXPECT_THAT(npy_refusal(whole.substr(0, size)), HasSubstr("a.npy: it is cut short")) << size;
}

TEST(Npy, SaysWhatIsWrong) {
    std::string ones;
    for (int axis = 0; axis < 65; ++axis)
        ones += "1,";
    const std::pair<std::string, const char *> cases[] = {
        {"", "it is empty"},
        {"1,2,3\n", "not a .npy file"},
        {"PK\3\4 and so on", ".npz"},
        {npy_bytes("{}", "", 4), "version 4.0"},
        {std::string("\x93NUMPY\2\0\xff\xff\xff\xff", 12), "past the limit"},
        {npy_bytes("{'descr': '<f4'}", ""), "lacks one of"},
        {npy_bytes("{'descr': '<f4', 'descr': '<f8'}", ""), "repeated key, 'descr'"},
        {npy_bytes("{'descr': [('x', '<f4')]}", ""), "structured array"},
        {npy_bytes("{'descr: 3}", ""), "a quoted string"},
        {npy_bytes(npy_dictionary("|O", "(1,)"), "a"), "'|O'"},
        {npy_bytes(npy_dictionary("<f4", "(-1,)"), ""), "a size from 0"},
        {npy_bytes(npy_dictionary("<f4", "(" + ones + ")"), "abcd"), "64 dimensions"},
        {npy_bytes(npy_dictionary("<f4", "(4294967296, 4294967296)"), ""), "limit"},
        {npy_bytes(npy_dictionary("<f4", "(1000000000000000,)"), "abcd"), "4 of the 4000000000000000 bytes"},
        {npy_bytes(npy_dictionary("<f4", "(1,)"), "abcde"), "goes on after"},
    };
    for (const auto &[bytes, message] : cases)
        EXPECT_THAT(npy_refusal(bytes), HasSubstr(message));
    EXPECT_THAT(npy_refusal(npy_bytes(npy_dictionary("<f4", "(1,)"), "abcd"), 3), HasSubstr("limit of 3 bytes"));
}

} // namespace
} // namespace hotkern::test
