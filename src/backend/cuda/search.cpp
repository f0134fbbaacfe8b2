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

/// Only for these does CUDA 12 help. Any other unknown architecture is refused at the compile, with the known ones.
bool is_dropped_by_cuda_13(int architecture) {
    constexpr int dropped[] = {50, 52, 53, 60, 61, 62, 70, 72};
    return std::count(std::begin(dropped), std::end(dropped), architecture) != 0;
}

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

/// The places where CUDA's tools are installed. Each method returns whether the search is over. Places that are empty
/// or relative are passed by: what is loaded must not depend on the working folder.
class Places {
public:
    virtual ~Places() = default;

    bool everywhere() {
        const auto variable = support::environment;
        return in_toolkit(variable("CUDA_HOME")) || in_toolkit(variable("CUDA_PATH")) ||
               in_toolkit(variable("CONDA_PREFIX")) || in_python(variable("VIRTUAL_ENV")) || beside_hotkern() ||
               in_python(prefix_of_program("python3")) || in_python(variable("PYTHONUSERBASE")) ||
               in_python(support::join_path(variable("HOME"), ".local")) || beside_nvcc() ||
               in_toolkit("/usr/local/cuda") || in_library_path() || in_other_toolkits();
    }

    virtual bool in_toolkit(const std::string &root) = 0;
    virtual bool in_folder(const std::string &libraries) = 0;

private:
    static std::string prefix_of_program(const char *program) {
        const std::string folder = support::folder_on_path(program);
        return folder.empty() ? folder : support::parent_path(folder);
    }

    bool in_site_packages(const std::string &folder) {
        return in_toolkit(folder + "/nvidia/cu13") || in_toolkit(folder + "/nvidia/cuda_nvrtc");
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
};

/// Throws Error unless the compiler's output suits. `title` is "NVRTC" or "nvcc".
template <class Installed>
void require_fit(const Installed &found, const Needs &needs, const char *title, const char *variable) {
    const int driver_major = needs.driver_version / 1000;
    if (driver_major != 0 && found.version / 1000 > driver_major)
        throw Error(fmt::format("{} makes code that the driver cannot load, since that knows only CUDA {}. Update the "
                                "driver, or install {} {} and name it in {}",
                                found.description(), version_text(needs.driver_version), title, driver_major,
                                variable));
    if (is_dropped_by_cuda_13(needs.architecture) && found.version >= 13000)
        throw Error(fmt::format("{} no longer compiles for sm_{}. Install {} 12, and name it in {}",
                                found.description(), needs.architecture, title, variable));
}

/// Another package may have brought NVRTC's wheel alone. So it goes on until it finds one with all of the toolkit's
/// headers, and else takes the first with most of them.
class NvrtcSearch final : public Places {
public:
    explicit NvrtcSearch(const Needs &needs) : needs_(needs) {}

    bool in_toolkit(const std::string &root) override {
        const std::vector<std::string> folders = library_folders_of(root);
        return std::any_of(folders.begin(), folders.end(), [&](const std::string &each) { return in_folder(each); });
    }

    bool in_folder(const std::string &libraries) override {
        if (!support::is_absolute(libraries))
            return false;
        for (const char *name : {"libnvrtc.so.13", "libnvrtc.so.12"})
            if (const std::string library = support::join_path(libraries, name);
                !support::real_path(library).empty() && at(library))
                return true;
        return false;
    }

    bool at(const std::string &library) {
        try {
            const Toolkit &toolkit = toolkit_of(library);
            require_fit(toolkit, needs_, "NVRTC", "HOTKERN_NVRTC");
            if (choice.toolkit == nullptr || toolkit.missing_headers < choice.toolkit->missing_headers)
                choice = {&toolkit, ""};
            return toolkit.missing_headers == 0;
        } catch (const Error &error) {
            if (choice.toolkit == nullptr && choice.problem.empty())
                choice.problem = error.what();
            return false;
        }
    }

    Choice choice;

private:
    Needs needs_;
};

class NvccSearch final : public Places {
public:
    explicit NvccSearch(const Needs &needs) : needs_(needs) {}

    bool in_toolkit(const std::string &root) override {
        if (!support::is_absolute(root) || support::real_path(root + "/bin/nvcc").empty())
            return false;
        try {
            const NvccToolkit &toolkit = nvcc_toolkit_at(root);
            require_fit(toolkit, needs_, "nvcc", "HOTKERN_NVCC");
            choice = {&toolkit, ""};
        } catch (const Error &error) {
            if (choice.problem.empty())
                choice.problem = error.what();
        }
        return choice.toolkit != nullptr;
    }

    bool in_folder(const std::string &libraries) override { return in_toolkit(support::parent_path(libraries)); }

    NvccChoice choice;

private:
    Needs needs_;
};

Choice choose_named(const std::string &name, const Needs &needs) {
    if (name == "none")
        return {nullptr, "NVRTC is hidden by HOTKERN_NVRTC=none. Unset that to compile CUDA sources"};
    const std::string path = support::absolute_path(expand_home(name));
    NvrtcSearch search(needs);
    const bool is_library = support::file_name(path).starts_with("libnvrtc");
    if (is_library)
        search.at(path);
    else if (!search.in_toolkit(path))
        search.in_folder(path);
    if (search.choice.toolkit != nullptr)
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
    NvrtcSearch search(needs);
    if (!search.everywhere() && search.choice.toolkit == nullptr && search.choice.problem.empty())
        search.choice.problem =
            "NVRTC 12 or 13, which compiles CUDA sources, was not found under CUDA_HOME, in a conda or Python "
            "environment, beside nvcc, in /usr/local/cuda or on the library path. Install the CUDA toolkit, or run "
            "`pip install 'cuda-toolkit[nvrtc,cudart,cccl,crt]'`, or name it in HOTKERN_NVRTC";
    return search.choice;
}

NvccChoice choose_nvcc(const Needs &needs) {
    const std::string name = support::environment("HOTKERN_NVCC");
    if (name == "none")
        return {nullptr, "nvcc is hidden by HOTKERN_NVCC=none. Unset that to compile with it"};
    NvccSearch search(needs);
    std::string &problem = search.choice.problem;
    if (name.empty()) {
        if (!search.everywhere() && problem.empty())
            problem = "nvcc 12 or 13 was not found under CUDA_HOME, in a conda or Python environment, on PATH or in "
                      "/usr/local/cuda. Install the CUDA toolkit, or run `pip install 'cuda-toolkit[nvcc,cccl]'`, or "
                      "name it in HOTKERN_NVCC";
        return search.choice;
    }
    const std::string path = support::absolute_path(expand_home(name));
    const bool is_program = support::file_name(path) == "nvcc";
    if (!search.in_toolkit(is_program ? support::parent_path(support::parent_path(support::real_path(path))) : path))
        problem = fmt::format("HOTKERN_NVCC is \"{}\", but {}", name,
                              problem.empty() ? "there is no bin/nvcc there. Name a toolkit's folder or its nvcc, or "
                                                "unset it"
                                              : problem);
    return search.choice;
}

} // namespace hotkern::backend::cuda
