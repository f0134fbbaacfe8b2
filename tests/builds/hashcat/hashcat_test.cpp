// A real input: hashcat's kernels, with computed includes and megabytes of headers.

#include "../fixture.hpp"

#include <cstdlib>
#include <filesystem>
#include <sstream>

namespace hotkern::test {
namespace {

class Hashcat : public BuildTest {
protected:
    void add_defines(const std::string &list) {
        std::istringstream lines(read_bytes(sibling_program("hashcat-inputs/" + list)));
        for (std::string line; std::getline(lines, line);) {
            const std::size_t equals = line.find('=');
            job.options.defines.emplace_back(line.substr(0, equals),
                                             equals == std::string::npos ? "1" : line.substr(equals + 1));
        }
    }

    static void replace_first(const std::string &file, const std::string &old, const std::string &with) {
        std::string text = read_bytes(file);
        write_bytes(file, text.replace(text.find(old), old.size(), with));
    }
};
HOTKERN_TEST_ON_EVERY_TARGET(Hashcat);

TEST_P(Hashcat, GivesItsDigestAndFollowsEdits) {
    const char *named = std::getenv("HASHCAT_OPENCL_DIR");
    const std::string installed = named != nullptr ? named : "/usr/share/hashcat/OpenCL";
    if (!std::filesystem::exists(installed + "/inc_hash_md5.cl"))
        GTEST_SKIP() << installed << " lacks hashcat's kernels: install hashcat-data, or set HASHCAT_OPENCL_DIR";
    const std::string tree = scratch.path("OpenCL");
    std::filesystem::copy(installed, tree, std::filesystem::copy_options::recursive);

    job.file = sibling_program("hashcat-inputs/md5.cl");
    job.options.include_folders = {tree};
    job.options.defines = {{"INCLUDE_PATH", tree}};
    add_defines(language == Language::cuda ? "cuda.defines" : "opencl.defines");
    if (language == Language::cuda)
        job.options.options = {"--device-as-default-execution-space"};

    // Where nothing runs, the binary stands for the digest.
    const auto result_of = [](const Outcome &outcome) { return std::pair{outcome.values, outcome.binary_hash}; };
    const Outcome first = run_in_new_process(job);
    ASSERT_EQ(first.cache, "miss") << first;
    if (!is_architecture(target)) {
        EXPECT_THAT(first.values, testing::ElementsAre(548750215, 159698275, 1674667386, static_cast<int>(4118043711)));
    }

    const Outcome second = run_in_new_process(job);
    EXPECT_EQ(second.cache, "hit") << second;
    EXPECT_EQ(result_of(second), result_of(first));

    write_bytes(tree + "/inc_hash_sha1.cl", "#error not reached\n");
    const Outcome unreached = run_in_new_process(job);
    EXPECT_EQ(unreached.cache, "hit") << unreached;
    EXPECT_EQ(result_of(unreached), result_of(first));

    replace_first(tree + "/inc_hash_md5.cl", "ctx->h[0] = MD5M_A;", "ctx->h[0] = MD5M_B;");
    const Outcome edited = run_in_new_process(job);
    EXPECT_EQ(edited.cache, "miss") << edited;
    EXPECT_THAT(edited.reason, mentions("inc_hash_md5.cl"));
    EXPECT_NE(result_of(edited), result_of(first));
}

} // namespace
} // namespace hotkern::test
