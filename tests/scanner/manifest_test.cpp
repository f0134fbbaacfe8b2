#include "project.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace hotkern::scanner {
namespace {

/// Holds that `change` is noticed both by the manifest and by a new scan.
template <class Change>
void expect_noticed(Project &project, Change change) {
    const support::Digest before = project.build();
    EXPECT_EQ(project.matched(), before);
    change();
    EXPECT_NE(project.matched(), before);
    EXPECT_NE(project.key(), before);
}

void write_keeping_times(const std::string &path, std::string_view bytes) {
    struct stat before;
    ASSERT_EQ(::stat(path.c_str(), &before), 0);
    test::write_bytes(path, bytes);
    const timespec times[2] = {before.st_atim, before.st_mtim};
    ASSERT_EQ(::utimensat(AT_FDCWD, path.c_str(), times, 0), 0);
}

TEST(Stale, AHeadersHeaderIsEditedWithSizeAndTimeKept) {
    Project project("#include \"a.h\"\n");
    project.write("a.h", "#include <b.h>\n");
    const std::string inner = project.write("second/b.h", "1\n");
    expect_noticed(project, [&] { write_keeping_times(inner, "2\n"); });
}

TEST(Stale, AHeaderAppearsEarlierOrFoldersChangePlaces) {
    Project project("#include \"a.h\"\n");
    project.write("second/a.h", "2");
    expect_noticed(project, [&] { project.write("first/a.h", "1"); });
    expect_noticed(project, [&] { std::swap(project.request.include_folders[0], project.request.include_folders[1]); });
    expect_noticed(project, [&] { project.write("a.h", "0"); });
}

TEST(Stale, AComputedHeaderIsEdited) {
    Project project("#define S_(x) #x\n#define S(x) S_(x)\n#include S(KIND.h)\n");
    project.request.defines = {{"KIND", "fast"}};
    project.write("fast.h", "1");
    expect_noticed(project, [&] { project.write("fast.h", "2"); });
}

TEST(Stale, AFileThatIsAskedForAppearsOrGoes) {
    for (const char *text : {"#if __has_include(<a.h>)\n#endif\n", "#define A <a.h>\n#if __has_include(A)\n#endif\n",
                             "#define HAS(x) __has_include(x)\n#if HAS(\"a.h\")\n#endif\n",
                             "#define HAS_A __has_include(<a.h>)\n#if HAS_A\n#endif\n"}) {
        SCOPED_TRACE(text);
        Project project(text);
        expect_noticed(project, [&] { project.write("second/a.h", ""); });
        expect_noticed(project, [&] { ::unlink(project.path("second/a.h").c_str()); });
    }
}

TEST(Stale, AUsersHeaderAppearsInFrontOfTheToolkits) {
    Project project("#include <cuda_fp16.h>\n");
    project.request.dialect.has_own_headers = true;
    expect_noticed(project, [&] { project.write("first/cuda_fp16.h", ""); });
}

TEST(Stale, ALinkBecomesACopy) {
    Project project("#include \"a.h\"\n#include \"b.h\"\n");
    const std::string other = project.path("b.h");
    ASSERT_EQ(::symlink(project.write("a.h", "#pragma once\nint a;\n").c_str(), other.c_str()), 0);
    expect_noticed(project, [&] {
        ::unlink(other.c_str());
        project.write("b.h", "#pragma once\nint a;\n");
    });
}

TEST(Stale, AHeaderIsDeleted) {
    Project project("#include \"a.h\"\n");
    const std::string header = project.write("a.h", "");
    project.build();
    ::unlink(header.c_str());
    EXPECT_EQ(project.matched(), std::nullopt);
    EXPECT_THAT(project.refusal(), testing::HasSubstr("\"a.h\""));
}

TEST(NeedlessMiss, SourcesMove) {
    Project here("#include \"sub/a.h\"\n");
    Project there("#include \"sub/a.h\"\n");
    for (Project *project : {&here, &there}) {
        project->write("sub/a.h", "#include <b.h>\n");
        project->write("third/b.h", "int b;\r\n");
        project->request.options = {"-I" + project->path("third")};
    }
    EXPECT_EQ(manifest_name(here.request), manifest_name(there.request));
    EXPECT_EQ(here.build(), there.key());
    const std::optional<ManifestMatch> match = match_manifest(here.manifest, there.request);
    ASSERT_TRUE(match);
    EXPECT_EQ(match->key.inputs, there.key());
    std::vector<std::string> places;
    for (const Origin &origin : origins(*match, there.request))
        places.push_back(origin.name + " " + origin.path);
    EXPECT_THAT(places, testing::ElementsAre("hk-main.cl " + there.path("main.cl"), "hk-a.h " + there.path("sub/a.h"),
                                             "hk-b.h " + there.path("third/b.h")));
}

TEST(NeedlessMiss, AHeaderIsEditedBackOrIsNotReached) {
    Project project("#include \"a.h\"\n#ifdef USE_X\n#include \"x.h\"\n#include \"absent.h\"\n#endif\n");
    project.write("a.h", "1");
    project.write("x.h", "1");
    const support::Digest first = project.build();
    project.write("a.h", "2");
    EXPECT_NE(project.build(), first);
    project.write("a.h", "1");
    project.write("x.h", "2");
    EXPECT_EQ(project.matched(), first);
    EXPECT_EQ(project.key(), first);
}

TEST(Stale, AHeaderIsWrittenThroughAMapping) {
    Project project("#include \"a.h\"\n");
    const std::string header = project.write("a.h", "1\n");
    const int descriptor = ::open(header.c_str(), O_RDWR);
    auto *const bytes = static_cast<char *>(::mmap(nullptr, 2, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0));
    ASSERT_NE(bytes, MAP_FAILED);
    bytes[0] = '1'; // only the first write to a page changes the file's stamp
    expect_noticed(project, [&] { bytes[0] = '2'; });
    EXPECT_EQ(read_text(header)->bytes, "2\n");
    ::munmap(bytes, 2);
    ::close(descriptor);
}

TEST(Manifest, AnOlderScanThatMatchesMovesToTheFront) {
    Project project("#include \"a.h\"\n");
    const std::string header = project.write("a.h", "1\n");
    const support::Digest first = project.build();
    project.write("a.h", "2\n");
    project.build();
    project.write("a.h", "1\n");
    project.manifest = match_manifest(project.manifest, project.request).value().updated_manifest;
    EXPECT_EQ(project.matched(), first);
    EXPECT_EQ(match_manifest(project.manifest, project.request).value().updated_manifest, "");
    EXPECT_EQ(read_text(header), read_text(header));
}

TEST(Manifest, ItsNameCoversTheRequest) {
    const Project project("#include <a.h>\n");
    std::vector<Request> requests(9, project.request);
    requests[1].text = clean_text("#include <b.h>\n", "main.cl");
    requests[2].name = "other.cl";
    requests[3].folder.clear();
    requests[4].headers = {{"a.h", ""}};
    requests[5].include_folders.pop_back();
    requests[6].defines = {{"A"}};
    requests[7].options = {"-include a.h"};
    requests[8].dialect.has_own_headers = true;
    std::set<support::Digest> names;
    for (const Request &request : requests)
        names.insert(manifest_name(request));
    EXPECT_EQ(names.size(), requests.size());
}

TEST(Manifest, StaysSmall) {
    Project project("#include \"a.h\"\n");
    std::size_t size_when_full = 0;
    for (int edit = 0; edit < 20; ++edit) {
        project.write("a.h", std::to_string(edit));
        project.build();
        size_when_full = edit == 10 ? project.manifest.size() : size_when_full;
    }
    EXPECT_EQ(project.manifest.size(), size_when_full);
}

TEST(Manifest, DamageNeverHidesAnEdit) {
    Project project("#include <a.h>\n#include <b.h>\n");
    project.write("second/a.h", "1");
    project.write("second/b.h", "1");
    project.build();
    project.write("first/b.h", "2");
    const std::string whole = project.manifest;
    for (std::size_t at = 0; at < whole.size(); ++at) {
        EXPECT_FALSE(match_manifest(whole.substr(0, at), project.request)) << "cut at " << at;
        for (unsigned bit = 0; bit < 8; ++bit) {
            std::string damaged = whole;
            damaged[at] = static_cast<char>(damaged[at] ^ (1U << bit));
            EXPECT_FALSE(match_manifest(damaged, project.request)) << "bit " << bit << " of byte " << at;
        }
    }
}

} // namespace
} // namespace hotkern::scanner
