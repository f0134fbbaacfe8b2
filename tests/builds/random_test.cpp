// Random programs, options, variables and edits. However a program is got, it equals a build with the cache off.
// HOTKERN_TEST_STEPS and HOTKERN_TEST_SEED give a longer or another run.

#include "fixture.hpp"

#include <hotkern/cache_folder.hpp>

#include <fcntl.h>
#include <filesystem>
#include <iostream>
#include <map>
#include <random>
#include <sys/mman.h>
#include <unistd.h>

namespace hotkern::test {
namespace {

namespace fs = std::filesystem;

unsigned number_in(const char *variable, unsigned otherwise) {
    const char *text = std::getenv(variable);
    return text != nullptr ? static_cast<unsigned>(std::stoul(text)) : otherwise;
}

/// The kernel's value has one decimal digit for each kind of input, and the members are the model of those digits.
class RandomBuilds : public BuildTest {
protected:
    int pick(int count) { return static_cast<int>(random_() % static_cast<unsigned>(count)); }

    void start() {
        job.options.include_folders = {scratch.path("early"), scratch.path("late")};
        write_digit("late/value.h", "FROM_HEADER", late_);
        write_digit("project/inner.h", "FROM_INNER", inner_);
        write_program();
    }

    void change_something() {
        switch (pick(9)) {
        case 0:
            return edit_keeping_time();
        case 1:
            return edit_through_mapping();
        case 2:
            early_ = early_ == 0 ? 1 + pick(9) : 0;
            return early_ == 0 ? void(fs::remove(scratch.path("early/value.h")))
                               : write_digit("early/value.h", "FROM_HEADER", early_);
        case 3:
            has_flag_ = !has_flag_;
            return has_flag_ ? void(scratch.write("project/flag.h", ""))
                             : void(fs::remove(scratch.path("project/flag.h")));
        case 4:
            return choose_options();
        case 5:
            variable_ = pick(2) * pick(4);
            return;
        case 6:
            tail_ = pick(3);
            return write_program();
        default:
            // The last two ways to include cannot be followed.
            way_ = pick(3) == 0 ? 5 + pick(2) : pick(5);
            return write_program();
        }
    }

    int expected() const {
        return (early_ != 0 ? early_ : late_) + 10 * inner_ + 100 * static_cast<int>(has_flag_) + 1000 * option_ +
               10'000 * (is_pocl() ? variable_ : 0) + 100'000 * tail_;
    }

    bool can_be_cached() const { return way_ < 5; }

    /// A driver's variable cannot be taken back, so a build with one gets a process of its own.
    Outcome here(CacheMode mode) const {
        if (variable_ != 0)
            return elsewhere("cache", {{"HOTKERN_CACHE", mode == CacheMode::on ? "on" : "off"}});
        Job own = job;
        own.options.cache_mode = mode;
        return run_here(own);
    }

    Outcome elsewhere(const std::string &cache, Variables variables) const {
        // NVRTC 13.0 reads its variable but does not act on it, and other drivers have none.
        if (const std::string digit = std::to_string(variable_); variable_ != 0)
            variables.insert(
                {{"POCL_EXTRA_BUILD_FLAGS", "-DFROM_VARIABLE=" + digit}, {"NVRTC_APPEND_FLAGS", "-DUNUSED=" + digit}});
        Job own = job;
        own.options.cache_folder = scratch.path(cache);
        return run_in_new_process(own, variables);
    }

    std::mt19937 random_{number_in("HOTKERN_TEST_SEED", 1)};

private:
    void write_digit(const std::string &name, const std::string &macro, int digit) const {
        scratch.write(name, "#define " + macro + " " + std::to_string(digit) + "\n");
    }

    void edit_keeping_time() {
        const auto time = fs::last_write_time(scratch.path("late/value.h"));
        write_digit("late/value.h", "FROM_HEADER", late_ = pick(4));
        fs::last_write_time(scratch.path("late/value.h"), time);
    }

    /// The mapping lasts, so later writes leave the file's stamp as it is.
    void edit_through_mapping() {
        const std::string path = scratch.path("project/inner.h");
        const std::size_t size = fs::file_size(path);
        if (!mapping_) {
            const int descriptor = ::open(path.c_str(), O_RDWR);
            mapping_.reset(static_cast<char *>(::mmap(nullptr, size, PROT_WRITE, MAP_SHARED, descriptor, 0)),
                           [size](char *bytes) { ::munmap(bytes, size); });
            ::close(descriptor);
        }
        mapping_.get()[size - 2] = static_cast<char>('0' + (inner_ = pick(4)));
    }

    void choose_options() {
        const std::vector<std::string> of_opencl{"-cl-denorms-are-zero", "-cl-fast-relaxed-math", "-cl-opt-disable"};
        const std::vector<std::string> of_cuda{"--ftz=true", "--use_fast_math", "-Xptxas=-O1"};
        const std::string digit = std::to_string(option_ = pick(3));
        job.options.options = {(language == Language::opencl ? of_opencl : of_cuda)[pick(3)]};
        job.options.defines.clear();
        if (pick(2) == 0)
            job.options.defines.emplace_back("FROM_OPTION", digit);
        else
            job.options.options.push_back("-DFROM_OPTION=" + digit);
    }

    void write_program() const {
        constexpr const char *ways[] = {
            "#include \"inner.h\"\n",
            "#define TEXT(x) #x\n#include TEXT(inner.h)\n",
            "#if defined(__CUDA_ARCH__) || defined(__OPENCL_VERSION__)\n#include \"inner.h\"\n#endif\n",
            "#ifdef UNSET\n#include \"absent.h\"\n#else\n#include \"../project/inner.h\"\n#endif\n",
            "\xEF\xBB\xBF// caf\xE9\r\n#include \"inner.h\"\r\n",
            "// C:\\ \n\n#define A 1 // C:\\ \n#define B 1\n#include \"inner.h\"\n",
            "#define JOIN(a, b) a##b\n#if JOIN(__has_, include)(\"inner.h\")\n#include \"inner.h\"\n#endif\n"};
        // A toolkit's header makes the directives worth precompiling.
        const std::string head =
            ways[way_] + std::string(language == Language::cuda ? "#include <vector_types.h>\n" : "") +
            "#if __has_include(\"flag.h\")\n#define FROM_FLAG 1\n#else\n#define FROM_FLAG 0\n#endif\n"
            "#include <value.h>\n"
            "#ifndef FROM_OPTION\n#define FROM_OPTION 0\n#endif\n#ifndef FROM_VARIABLE\n#define FROM_VARIABLE "
            "0\n#endif\n";
        const std::string value = "FROM_HEADER + 10 * FROM_INNER + 100 * FROM_FLAG + 1000 * FROM_OPTION + "
                                  "10000 * FROM_VARIABLE + 100000 * " +
                                  std::to_string(tail_);
        // The second result tells whether denormal numbers are flushed, which some drivers decide only when loading.
        std::string text = kernel(value);
        text.insert(text.rfind('}'), language == Language::opencl
                                         ? "out[1] = as_int(as_float(out[2] + 2) * as_float(out[3] + 0x3f800000)); "
                                         : "out[1] = __float_as_int(__int_as_float(out[2] + 2) * (out[3] + 1.0f)); ");
        write_bytes(job.file, head + text);
    }

    int late_ = 1;
    int early_ = 0; ///< 0 while the header is absent
    int inner_ = 1;
    bool has_flag_ = false;
    int option_ = 0;
    int variable_ = 0;
    int tail_ = 0;
    int way_ = 0;
    std::shared_ptr<char> mapping_;
};
HOTKERN_TEST_ON_EVERY_TARGET(RandomBuilds);

TEST_P(RandomBuilds, EqualABuildWithTheCacheOff) {
    const CapturedLog log(LogLevel::debug);
    const unsigned steps = number_in("HOTKERN_TEST_STEPS", is_architecture(target) ? 5 : 3);
    std::map<std::string, int> tally;
    start();
    for (unsigned step = 0; step < steps && !HasFailure(); ++step) {
        for (int changes = 1 + pick(3); changes > 0; --changes)
            change_something();
        SCOPED_TRACE("step " + std::to_string(step) + ", with " + testing::PrintToString(job.options.options) + ":\n" +
                     read_bytes(job.file));
        const Outcome plain = elsewhere("unused", {{"HOTKERN_CACHE", "off"}, {"HOTKERN_WORKERS", "never"}});
        ASSERT_EQ(plain.error, "");
        ASSERT_EQ(plain.values[0], expected());
        const auto expect_same = [&](const std::string &way, const Outcome &outcome, const std::string &results) {
            EXPECT_EQ(outcome.error, "") << way;
            EXPECT_EQ(outcome.values, plain.values) << way;
            EXPECT_EQ(outcome.binary_hash, plain.binary_hash) << way;
            EXPECT_EQ(outcome.log, plain.log) << way;
            EXPECT_THAT(can_be_cached() ? results : "bypass", testing::HasSubstr(outcome.cache))
                << way << ": " << outcome;
            ++tally[way + " " + outcome.cache];
        };

        expect_same("first", here(CacheMode::on), "hit or miss");
        expect_same("again", here(CacheMode::on), "hit");
        if (pick(2) == 0) // else PoCL's entry may still be a snapshot
            flush_cache();
        expect_same("new process", elsewhere("cache", {}), "hit");
        expect_same("worker", elsewhere("of workers", {{"HOTKERN_WORKERS", "always"}}), "hit or miss");
        // The third compile of the same directives uses a precompiled header.
        for (int round = 0; round < 2 && language == Language::cuda; ++round)
            expect_same("repeated", here(CacheMode::off), "bypass");
        if (can_be_cached()) {
            CacheSettings settings = cache_settings();
            settings.folder = job.options.cache_folder;
            CacheFolder(settings).export_bundle().save(scratch.path("bundle"));
            expect_same("bundle",
                        elsewhere("empty", {{"HOTKERN_BUNDLES", scratch.path("bundle")},
                                            {"HOTKERN_CACHE", "require"},
                                            {"HOTKERN_NVRTC", "none"}}),
                        "hit");
        }
    }
    for (const std::string &line : log.lines())
        tally["precompiled"] += line.ends_with("with a precompiled header") ? 1 : 0;
    EXPECT_GT(tally["first miss"], 0);
    EXPECT_GT(tally["bundle hit"], 0);
    std::cout << testing::PrintToString(tally) << '\n';
}

} // namespace
} // namespace hotkern::test
