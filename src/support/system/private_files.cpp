#include "support/system/private_files.hpp"

#include "support/file.hpp"
#include "support/forever.hpp"
#include "support/path.hpp"

#include <fmt/core.h>

#include <dlfcn.h>
#include <link.h>

namespace hotkern::support {

namespace {

struct OwnFolder {
    OwnFolder() {
        Dl_info info{};
        link_map *binary = nullptr;
        ::dladdr1(reinterpret_cast<const void *>(&private_file), &info, reinterpret_cast<void **>(&binary),
                  RTLD_DL_LINKMAP);
        // The loader has no path for the main program.
        path = parent_path(real_path(binary != nullptr && *binary->l_name != '\0' ? binary->l_name : "/proc/self/exe"));
    }

    std::string path;
};

// Resolved at load, since the library may have been found through a relative path.
[[maybe_unused]] const OwnFolder &own_folder_at_load = forever<OwnFolder>();

} // namespace

std::string private_file(std::string_view name) {
    const std::string &folder = forever<OwnFolder>().path;
    for (const char *place : {"hotkern", HOTKERN_PRIVATE_FROM_BIN, "."})
        if (std::string path = fmt::format("{}/{}/{}", folder, place, name); file_status(path))
            return path;
    return fmt::format("{}/hotkern/{}", folder, name);
}

} // namespace hotkern::support
