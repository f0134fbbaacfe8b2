#include "fixture.hpp"

namespace hotkern::test {

namespace {

using testing::Field;

testing::Matcher<const Outcome &> gives(const char *cache, int value) {
    return testing::AllOf(Field("cache", &Outcome::cache, cache),
                          Field("values", &Outcome::values, testing::ElementsAre(value, 0, 0, 0)));
}

} // namespace

std::vector<std::string> build_targets() {
    std::vector<std::string> targets = device_ids();
    targets.emplace_back("sm_90");
    return targets;
}

std::vector<std::string> cuda_targets() {
    std::vector<std::string> targets = build_targets();
    std::erase_if(targets, [](const std::string &target) { return language_of(target) != Language::cuda; });
    return targets;
}

testing::Matcher<const Outcome &> misses_with(int value) {
    return gives("miss", value);
}

testing::Matcher<const Outcome &> hits_with(int value) {
    return gives("hit", value);
}

testing::Matcher<const Outcome &> bypasses_with(int value) {
    return gives("bypass", value);
}

testing::Matcher<const Outcome &> fails_with(const testing::Matcher<const std::string &> &message) {
    return Field("error", &Outcome::error, testing::AllOf(testing::Ne(""), message));
}

std::string value_kernel(Language language, const std::string &expression) {
    if (language == Language::opencl)
        return "__kernel void value(__global int *out) { *out = " + expression + "; }\n";
    return "__device__ int marked[2] = {" + std::to_string(value_marker) + ", (int)(" + expression +
           ")}; extern \"C\" __global__ void value(int *out) { *out = marked[1]; }\n";
}

std::vector<std::string> entries_under(const std::string &folder) {
    std::vector<std::string> files = files_under(folder);
    std::erase_if(files, [](const std::string &file) { return !file.ends_with(".entry"); });
    return files;
}

void BuildTest::SetUp() {
    if (language == Language::cuda)
        if (const std::string problem = status_of(Api::cuda).compiler_problem; !problem.empty())
            GTEST_SKIP() << problem;
}

void BuildTest::TearDown() {
    flush_cache();
}

void BuildTest::write_main(const std::string &head, const std::string &expression) const {
    write_bytes(job.file, head + kernel(expression));
}

std::string BuildTest::write_value(const std::string &name, int value) const {
    return scratch.write(name, "#define VALUE " + std::to_string(value) + "\n");
}

Outcome BuildTest::run_twice() const {
    Outcome there = run_in_new_process(job);
    Job own = job;
    own.options.cache_folder += "-of-this-process";
    const CapturedLog quiet;
    const Outcome here = run_here(own);
    EXPECT_EQ(here.error, there.error);
    EXPECT_EQ(here.values, there.values);
    EXPECT_EQ(here.cache, there.cache) << here << " against " << there;
    EXPECT_EQ(here.key, there.key);
    EXPECT_EQ(here.log, there.log);
    return there;
}

Outcome BuildTest::build(const std::string &text, BuildOptions options) const {
    options.cache_folder = job.options.cache_folder;
    return build_here(target, Source::text(text, language, "snippet"), options);
}

bool BuildTest::is_pocl() const {
    return !is_architecture(target) && choose_devices(target).at(0).info().platform == "Portable Computing Language";
}

} // namespace hotkern::test
