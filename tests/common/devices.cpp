#include "common/devices.hpp"

#include "common/files.hpp"

#include <cctype>
#include <cstdlib>
#include <map>
#include <utility>

namespace hotkern::test {

namespace {

struct PrivateCache {
    Scratch scratch;
    std::string folder = scratch.path("cache");

    PrivateCache() {
        for (const char *name : {"HOTKERN_CACHE", "HOTKERN_CACHE_MAX_SIZE", "HOTKERN_CACHE_MAX_ENTRIES",
                                 "HOTKERN_BUNDLES", "HOTKERN_REMOTE", "HOTKERN_DEVICE", "HOTKERN_CHECKED"})
            ::unsetenv(name);
        ::setenv("HOTKERN_CACHE_DIR", folder.c_str(), 1);
        ::setenv("POCL_CACHE_DIR", sibling_program("driver-caches/pocl").c_str(), 0);
        ::setenv("CUDA_CACHE_PATH", sibling_program("driver-caches/nvidia").c_str(), 0);
    }

    ~PrivateCache() { flush_cache(); }
};

struct SharedObjects {
    Queue queue;
    std::map<std::string, Program, std::less<>> programs;
};

SharedObjects &objects_of(const std::string &device_id) {
    static std::map<std::string, SharedObjects> all;
    SharedObjects &objects = all[device_id];
    if (!objects.queue)
        objects.queue = Queue(Context(device_id));
    return objects;
}

void replace_word(std::string &text, const std::string &word, const std::string &replacement) {
    const auto is_in_word = [&](std::size_t at) {
        return at < text.size() && (text[at] == '_' || std::isalnum(static_cast<unsigned char>(text[at])) != 0);
    };
    for (std::size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1))
        if (!is_in_word(at - 1) && !is_in_word(at + word.size()))
            text.replace(at, word.size(), replacement);
}

} // namespace

const std::string &use_private_cache() {
    static const PrivateCache cache;
    return cache.folder;
}

std::vector<std::string> device_ids() {
    use_private_cache();
    const char *choice = std::getenv("HOTKERN_TEST_DEVICES");
    std::vector<std::string> ids;
    for (const Device &device : choice != nullptr ? choose_devices(choice) : devices())
        ids.push_back(device.info().id);
    return ids;
}

Language language_of(const Device &device) {
    return device.can_run(Language::cuda) ? Language::cuda : Language::opencl;
}

std::string respell(std::string_view opencl_text, Language language) {
    std::string text(opencl_text);
    if (language != Language::cuda)
        return text;
    for (const auto &[word, replacement] : {std::pair{"__kernel", "extern \"C\" __global__"},
                                            {"__global", ""},
                                            {"__local", "__shared__"},
                                            {"uchar", "unsigned char"},
                                            {"ushort", "unsigned short"},
                                            {"uint", "unsigned int"},
                                            {"ulong", "unsigned long"},
                                            {"barrier(CLK_LOCAL_MEM_FENCE)", "__syncthreads()"}})
        replace_word(text, word, replacement);
    for (const auto &[function, replacement] :
         {std::pair{"get_global_id", "((size_t)blockIdx.AXIS * blockDim.AXIS + threadIdx.AXIS)"},
          {"get_global_size", "((size_t)gridDim.AXIS * blockDim.AXIS)"},
          {"get_local_id", "threadIdx.AXIS"},
          {"get_local_size", "blockDim.AXIS"},
          {"get_group_id", "blockIdx.AXIS"},
          {"get_num_groups", "gridDim.AXIS"}})
        for (const auto &[dimension, axis] : {std::pair{"(0)", "x"}, {"(1)", "y"}, {"(2)", "z"}}) {
            std::string along_axis = replacement;
            replace_word(along_axis, "AXIS", axis);
            replace_word(text, std::string(function) + dimension, along_axis);
        }
    return text;
}

DeviceTest::DeviceTest()
    : queue(objects_of(GetParam()).queue), context(queue.context()), device(queue.device()), info(device.info()) {}

Source DeviceTest::source(std::string opencl_text, std::string cuda_text, std::string name) const {
    return Source::text(on_cuda() ? std::move(cuda_text) : std::move(opencl_text), language_of(device),
                        std::move(name));
}

Source DeviceTest::source(std::string_view opencl_text) const {
    return Source::text(respell(opencl_text, language_of(device)), language_of(device));
}

const Program &DeviceTest::shared_program(std::string_view opencl_text, const BuildOptions &options) const {
    auto &programs = objects_of(GetParam()).programs;
    auto found = programs.find(opencl_text);
    if (found == programs.end())
        found = programs.emplace(opencl_text, Program(context, source(opencl_text), options)).first;
    return found->second;
}

std::string device_test_name(const testing::TestParamInfo<std::string> &parameter) {
    std::string name = parameter.param;
    std::erase(name, ':');
    return name;
}

} // namespace hotkern::test
