// Random include trees, held against a real preprocessor. HOTKERN_TEST_TREES asks for more of them.

#include "project.hpp"

#include "common/process.hpp"
#include "support/environment.hpp"
#include "support/file.hpp"
#include "support/path.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <random>
#include <set>

namespace hotkern::scanner {
namespace {

constexpr const char *preprocessor = "/usr/bin/cpp";

/// Headers h0.h to h7.h, each in any of three folders. Those with odd numbers have no guard, and are included only
/// from lower numbers, so that every tree is finite.
class RandomTree {
public:
    explicit RandomTree(unsigned seed) : random_(seed) {
        project.write("toolkit/own.h", "");
        for (unsigned number = 0; number < header_count; ++number) {
            write_header("second", number);
            if (one_in(3))
                write_header(folder(), number);
        }
        project.set_main("#define STR_(x) #x\n#define STR(x) STR_(x)\n#define CAT_(a, b) a##b\n"
                         "#define CAT(a, b) CAT_(a, b)\n#define HAS(x) __has_include(x)\n"
                         "#ifndef PICK\n#define PICK 2\n#endif\n" +
                         block(0, 0) + block(0, 0));
        project.request.defines = {{"GIVEN", "<h4.h>"}, {"M0", std::to_string(below(3))}};
        project.request.dialect.has_own_headers = one_in(3);
        if (one_in(2))
            compilers_macros.emplace_back("-D__VENDOR=2");
        for (const char *hidden : {"-DM1=1", "-DM2=2", "-DPICK=6", "-D_GUARD2"})
            if (one_in(6))
                compilers_macros.emplace_back(hidden);
    }

    void edit() {
        if (one_in(4))
            support::remove_file(project.path(fmt::format("{}/h{}.h", one_in(2) ? "." : "first", below(header_count))));
        else if (one_in(3))
            project.write(fmt::format("{}/optional{}.h", folder(), below(2)), marker());
        else
            write_header(folder(), below(header_count));
    }

    Project project;
    std::vector<std::string> compilers_macros; ///< The scanner is not told of them.

private:
    static constexpr unsigned header_count = 8;

    unsigned below(unsigned limit) { return random_() % limit; }
    bool one_in(unsigned count) { return below(count) == 0; }
    std::string pick(const std::vector<std::string> &choices) { return choices[below(choices.size())]; }
    std::string folder() { return pick({".", "first", "second"}); }
    std::string macro() { return fmt::format("M{}", below(4)); }
    std::string marker() { return fmt::format("text{} __LINE__ M1 M3\n", ++markers_); }

    void write_header(const std::string &place, unsigned number) {
        std::string text = marker();
        text += block(number + 1, 0);
        if (place == "first" && one_in(4))
            text += fmt::format("#include_next <h{}.h>\n", number);
        if (number % 4 == 0)
            text = "#pragma once\n" + text;
        else if (number % 2 == 0)
            text = fmt::format("#ifndef _GUARD{0}\n#define _GUARD{0}\n{1}#endif\n", number, text);
        project.write(fmt::format("{}/h{}.h", place, number), text);
    }

    std::string condition() {
        const std::string name = macro();
        const std::string optional = fmt::format("optional{}.h", below(2));
        std::string simple =
            pick({"defined " + name, "!defined(" + name + ")", name + " == 1", name + " + __VENDOR > 2",
                  "defined(__VENDOR)", "__has_include(<" + optional + ">)", "HAS(\"" + optional + "\")",
                  "__has_include(STR(CAT(optional, " + name + ").h))", "0", "1"});
        if (!one_in(4))
            return simple;
        const std::string joined = simple + pick({" && ", " || "});
        return joined + condition();
    }

    std::string include(unsigned lowest) {
        unsigned number = below(header_count);
        number -= number < lowest ? number % 2 : 0;
        const std::string name = fmt::format("h{}.h", number);
        const std::string start = pick({"#include ", " # /*\n*/ include \\\n", "%:include "});
        return start +
               pick({"\"" + name + "\"", "<" + name + ">", "\"../second/" + name + "\"", "STR(" + name + ")", "GIVEN",
                     "STR(CAT(h, PICK).h)", "<" + name + ">", "\"" + name + "\""}) +
               "\n";
    }

    std::string statement(unsigned lowest, unsigned depth) {
        const std::string name = macro();
        switch (below(depth < 2 ? 11 : 8)) {
        case 0:
            return fmt::format("#undef {0}\n#define {0} {1}\n", name, below(3));
        case 1:
            return pick({"#undef " + name + "\n", "#pragma push_macro(\"PICK\")\n", "#pragma pop_macro(\"PICK\")\n"});
        case 2:
            return fmt::format("#undef PICK\n#define PICK {}\n", 2 * below(4));
        case 3:
            return pick({"/*\n#include \"absent.h\"\n*/\n", "#if 0\n#include \"absent.h\"\n#endif\n",
                         "#if __has_include(\"optional0.h\")\n#include \"optional0.h\"\n#endif\n"});
        case 4:
            return marker();
        case 5:
        case 6:
        case 7:
            return include(lowest);
        default:
            std::string text = "#if " + condition() + "\n";
            text += block(lowest, depth + 1);
            for (const bool is_last : {false, true}) {
                if (one_in(2))
                    continue;
                text += is_last ? "#else\n" : "#elif " + condition() + "\n";
                text += block(lowest, depth + 1);
            }
            return text + "#endif\n" + marker();
        }
    }

    std::string block(unsigned lowest, unsigned depth) {
        std::string text;
        for (unsigned left = 1 + below(depth == 0 ? 5 : 2); left > 0; --left)
            text += statement(lowest, depth);
        return text;
    }

    std::mt19937 random_;
    unsigned markers_ = 0;
};

struct Preprocessed {
    std::optional<std::string> text; ///< Without white space; empty after an error.
    std::string log;
    std::set<std::string> headers;
};

Preprocessed preprocess(const RandomTree &tree, const std::string &main, const std::vector<std::string> &folders) {
    std::vector<std::string> command{preprocessor, "-P", "-H", "-w", "-undef", "-nostdinc", "-Wfatal-errors", "-xc"};
    command.insert(command.end(), tree.compilers_macros.begin(), tree.compilers_macros.end());
    for (const Define &define : tree.project.request.defines)
        command.push_back("-D" + define.name + "=" + define.value);
    for (const std::string &folder : folders)
        command.push_back("-I" + folder);
    command.push_back("-I" + tree.project.path("toolkit"));
    command.push_back(main);
    test::Finished finished = test::run(command);
    Preprocessed result{.log = finished.err};
    std::erase_if(finished.out, [](char c) { return c == ' ' || c == '\n'; });
    if (finished.status == 0)
        result.text = finished.out;
    for (const std::string_view line : support::split(finished.err, '\n'))
        if (line.starts_with('.'))
            result.headers.insert(support::real_path(std::string(line.substr(line.find(' ') + 1))));
    return result;
}

Preprocessed preprocess_original(const RandomTree &tree) {
    const Request &request = tree.project.request;
    return preprocess(tree, tree.project.write("main.cl", request.text->bytes), request.include_folders);
}

Preprocessed preprocess_unit(const RandomTree &tree, const Unit &unit) {
    const test::Scratch flat;
    for (const Header &header : unit.headers)
        flat.write(header.name, header.text);
    return preprocess(tree, flat.write(unit.main.name, unit.main.text), unit.include_folders);
}

struct Tally {
    unsigned cached = 0;
    unsigned wrong_guesses = 0;
    unsigned matches = 0;
};

/// Builds as the runtime does. `texts` has what each key has stood for so far.
void check_tree(RandomTree &tree, std::map<support::Digest, std::string> &texts, Tally &tally) {
    const Preprocessed original = preprocess_original(tree);
    if (const std::optional<support::Digest> match = tree.project.matched()) {
        ASSERT_EQ(original.text, texts.at(*match)) << "the manifest is stale";
        ++tally.matches;
    }
    Scan result;
    if (const std::string refusal = refusal_of([&] { result = tree.project.scanned(); }); !refusal.empty()) {
        // A refusal trusts the guards, which this compiler may have defined.
        if (std::count(tree.compilers_macros.begin(), tree.compilers_macros.end(), "-D_GUARD2") == 0) {
            ASSERT_FALSE(original.text) << refusal;
        }
        return;
    }
    Preprocessed rewritten = preprocess_unit(tree, result.unit);
    for (const ScanMode mode : {ScanMode::guess_names, ScanMode::no_guess}) {
        if (rewritten.text || !result.guessed || !guess_was_wrong(rewritten.log))
            break;
        result = tree.project.scanned(mode);
        rewritten = preprocess_unit(tree, result.unit);
        ++tally.wrong_guesses;
    }
    ASSERT_EQ(rewritten.text, original.text) << result.bypass_reason << rewritten.log << original.log;
    if (!original.text || !result.bypass_reason.empty())
        return;

    std::set<std::string> tracked;
    for (const Origin &origin : result.origins)
        tracked.insert(support::real_path(origin.path));
    for (const std::string &header : original.headers)
        ASSERT_TRUE(tracked.contains(header)) << header << " was missed";
    ASSERT_EQ(texts.try_emplace(digest_of(result), *original.text).first->second, *original.text) << "one key for two";
    tree.project.manifest = add_to_manifest(tree.project.manifest, result, {digest_of(result), {}});
    ASSERT_TRUE(tree.project.matched());
    ++tally.cached;
}

TEST(RandomTrees, AgreeWithARealPreprocessor) {
    if (!support::file_status(preprocessor))
        GTEST_SKIP() << preprocessor << " is not installed";
    const std::string wanted = support::environment("HOTKERN_TEST_TREES");
    const unsigned trees = wanted.empty() ? 50 : std::stoul(wanted);
    constexpr unsigned versions = 4;
    Tally tally;
    for (unsigned seed = 0; seed < trees; ++seed) {
        RandomTree tree(seed);
        std::map<support::Digest, std::string> texts;
        for (unsigned version = 0; version < versions; ++version, tree.edit())
            ASSERT_NO_FATAL_FAILURE(check_tree(tree, texts, tally)) << "seed " << seed << ", edit " << version;
    }
    // Trees that fail to build or bypass the cache would prove little.
    EXPECT_GT(tally.cached, trees * versions / 2);
    EXPECT_GT(tally.wrong_guesses, 0U);
    EXPECT_GT(tally.matches, trees / 4);
    RecordProperty("tally", fmt::format("{} cached, {} wrong guesses, {} matches", tally.cached, tally.wrong_guesses,
                                        tally.matches));
}

} // namespace
} // namespace hotkern::scanner
