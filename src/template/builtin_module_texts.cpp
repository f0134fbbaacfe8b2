#include "template/builtin_module_texts.hpp"

#include "support/per_process.hpp"

#include <mutex>
#include <unordered_map>

namespace hotkern::templates {

namespace {

constexpr std::size_t most_module_texts = 1024;
constexpr std::size_t longest_module_text = 4096;

struct ModuleTexts {
    std::mutex mutex;
    std::unordered_map<std::string, std::shared_ptr<const ModuleText>> by_key;
};

} // namespace

std::string module_text_key(const Piece &module, const std::string &prefix, const DeviceInfo &device) {
    if (module.builtin_types.empty())
        return {};
    return prefix + ' ' + static_cast<char>(device.api) + static_cast<char>(device.has_double) + module.builtin_types;
}

std::shared_ptr<const ModuleText> find_module_text(const std::string &key) {
    auto &known = support::per_process<ModuleTexts>();
    const std::lock_guard lock(known.mutex);
    const auto found = known.by_key.find(key);
    return found == known.by_key.end() ? nullptr : found->second;
}

void cache_module_text(std::string key, ModuleText text) {
    if (text.text.size() > longest_module_text)
        return;
    auto &known = support::per_process<ModuleTexts>();
    const std::lock_guard lock(known.mutex);
    if (known.by_key.size() >= most_module_texts)
        known.by_key.clear();
    known.by_key.emplace(std::move(key), std::make_shared<const ModuleText>(std::move(text)));
}

} // namespace hotkern::templates
