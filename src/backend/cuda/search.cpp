#include "backend/cuda/search.hpp"

#include "backend/cuda/api.hpp"
#include "support/environment.hpp"
#include "support/file.hpp"
#include "support/library.hpp"
#include "support/path.hpp"
#include "support/text.hpp"

#include <hotkern/utility.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace hotkern::backend::cuda {

namespace {

/// Only for these does NVRTC 12 help. Any other unknown architecture is refused at the compile, with the known ones.
bool is_dropped_by_nvrtc_13(int architecture) {
    constexpr int dropped[] = {50, 52, 53, 60, 61, 62, 70, 72};
    return std::count(std::begin(dropped), std::end(dropped), architecture) != 0;
}

#if defined(__aarch64__)
constexpr const char *toolkit_libraries = "targets/sbsa-linux/lib";
constexpr const char *debian_libraries = "lib/aarch64-linux-gnu";
#else
constexpr const char *toolkit_libraries = "targets/x86_64-linux/lib";
constexpr const char *debian_libraries = "lib/x86_64-linux-gnu";
#endif

/// The entries of a folder that begin with `stem`, the highest version first.
std::vector<std::string> entries_like(const std::string &folder, std::string_view stem) {
    std::vector<std::string> names = support::list_folder(folder);
    std::erase_if(names, [&](const std::string &name) { return !name.starts_with(stem); });
    std::sort(names.begin(), names.end(), [&](const std::string &a, const std::string &b) {
        return std::pair(version_in_name(a, stem), a) > std::pair(version_in_name(b, stem), b);
    });
    for (std::string &name : names)
        name = support::join_path(folder, name);
    return names;
}

/// Each method returns whether the search is over. Places that are empty or relative are passed by: what is loaded
/// must not depend on the working folder.
class Search {
public:
    explicit Search(const Needs &needs) : needs_(needs) {}

    bool everywhere() {
        const auto variable = support::environment;
        return in_toolkit(variable("CUDA_HOME")) || in_toolkit(variable("CUDA_PATH")) ||
               in_toolkit(variable("CONDA_PREFIX")) || in_python(variable("VIRTUAL_ENV")) || beside_hotkern() ||
               in_python(prefix_of_program("python3")) || in_python(variable("PYTHONUSERBASE")) ||
               in_python(support::join_path(variable("HOME"), ".local")) || beside_nvcc() ||
               in_toolkit("/usr/local/cuda") || in_library_path() || in_other_toolkits();
    }

    bool in_toolkit(const std::string &root) {
        for (const char *folder : {toolkit_libraries, "lib64", "lib", debian_libraries})
            if (in_folder(support::join_path(root, folder)))
                return true;
        return false;
    }

    bool in_folder(const std::string &folder) {
        if (!support::is_absolute(folder))
            return false;
        for (const char *name : {"libnvrtc.so.13", "libnvrtc.so.12"})
            if (const std::string library = support::join_path(folder, name);
                !support::real_path(library).empty() && at(library))
                return true;
        return false;
    }

    bool at(const std::string &library) {
        try {
            const Toolkit &toolkit = toolkit_of(library);
            require_fit(toolkit);
            choice = {&toolkit, ""};
            return true;
        } catch (const Error &error) {
            if (choice.problem.empty())
                choice.problem = error.what();
            return false;
        }
    }

    Choice choice;

private:
    void require_fit(const Toolkit &toolkit) const {
        const int driver_major = needs_.driver_version / 1000;
        if (driver_major != 0 && toolkit.version / 1000 > driver_major)
            throw Error(fmt::format("{} makes code that the driver cannot load, since that knows only CUDA {}. Update "
                                    "the driver, or install NVRTC {} and name it in HOTKERN_NVRTC",
                                    toolkit.description(), version_text(needs_.driver_version), driver_major));
        if (is_dropped_by_nvrtc_13(needs_.architecture) && toolkit.version >= 13000)
            throw Error(fmt::format("{} no longer compiles for sm_{}. Install NVRTC 12, and name it in HOTKERN_NVRTC",
                                    toolkit.description(), needs_.architecture));
    }

    static std::string prefix_of_program(const char *program) {
        const std::string folder = support::folder_on_path(program);
        return folder.empty() ? folder : support::parent_path(folder);
    }

    bool in_site_packages(const std::string &folder) {
        return in_folder(folder + "/nvidia/cu13/lib") || in_folder(folder + "/nvidia/cuda_nvrtc/lib");
    }

    bool in_python(const std::string &prefix) {
        if (!support::is_absolute(prefix))
            return false;
        for (const char *libraries : {"lib", "local/lib"})
            for (const std::string &python : entries_like(support::join_path(prefix, libraries), "python"))
                if (in_site_packages(python + "/site-packages") || in_site_packages(python + "/dist-packages"))
                    return true;
        return false;
    }

    bool beside_hotkern() {
        const std::string own = support::real_path(support::library_path_of(&driver));
        for (const std::string_view name : {"/site-packages/", "/dist-packages/"})
            if (const std::size_t found = own.rfind(name); found != std::string::npos)
                return in_site_packages(own.substr(0, found + name.size() - 1));
        return false;
    }

    bool beside_nvcc() {
        const std::string folder = support::folder_on_path("nvcc");
        return !folder.empty() &&
               in_toolkit(support::parent_path(support::parent_path(support::real_path(folder + "/nvcc"))));
    }

    bool in_library_path() {
        const std::string path = support::environment("LD_LIBRARY_PATH");
        for (const std::string_view folder : support::split(path, ':'))
            if (in_folder(std::string(folder)))
                return true;
        return false;
    }

    bool in_other_toolkits() {
        for (const std::string &root : entries_like("/usr/local", "cuda-"))
            if (in_toolkit(root))
                return true;
        return in_toolkit("/opt/cuda") || in_toolkit("/usr/local") || in_toolkit("/usr");
    }

    Needs needs_;
};

Choice choose_named(const std::string &name, const Needs &needs) {
    if (name == "none")
        return {nullptr, "NVRTC is hidden by HOTKERN_NVRTC=none. Unset that to compile CUDA sources"};
    const std::string path = support::absolute_path(expand_home(name));
    Search search(needs);
    const bool is_library = support::file_name(path).starts_with("libnvrtc");
    if (is_library ? search.at(path) : search.in_toolkit(path) || search.in_folder(path))
        return search.choice;
    const std::string &problem = search.choice.problem;
    return {nullptr, fmt::format("HOTKERN_NVRTC is \"{}\", but {}", name,
                                 problem.empty() ? "there is no libnvrtc.so.12 or libnvrtc.so.13 there. Name the "
                                                   "library or a toolkit's folder, or unset it"
                                                 : problem)};
}

} // namespace

Choice choose_toolkit(const Needs &needs) {
    if (const std::string name = support::environment("HOTKERN_NVRTC"); !name.empty())
        return choose_named(name, needs);
    Search search(needs);
    if (!search.everywhere() && search.choice.problem.empty())
        search.choice.problem =
            "NVRTC 12 or 13, which compiles CUDA sources, was not found under CUDA_HOME, in a conda or Python "
            "environment, beside nvcc, in /usr/local/cuda or on the library path. Install the CUDA toolkit, or run "
            "`pip install 'cuda-toolkit[nvrtc,cudart,cccl,crt]'`, or name it in HOTKERN_NVRTC";
    return search.choice;
}

} // namespace hotkern::backend::cuda
