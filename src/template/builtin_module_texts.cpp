#include "template/builtin_module_texts.hpp"

#include "support/per_process.hpp"

#include <mutex>
#include <unordered_map>

namespace hotkern::templates {

namespace {

constexpr std::size_t most_ready_texts = 1024;
constexpr std::size_t longest_ready_text = 4096;

struct ReadyTexts {
    std::mutex mutex;
    std::unordered_map<std::string, std::shared_ptr<const ReadyText>> by_key;
};

} // namespace

std::string ready_text_key(const Piece &module, const std::string &prefix, const DeviceInfo &device) {
    if (module.ready_types.empty())
        return {};
    return prefix + ' ' + static_cast<char>(device.api) + static_cast<char>(device.has_double) + module.ready_types;
}

std::shared_ptr<const ReadyText> find_ready_text(const std::string &key) {
    auto &known = support::per_process<ReadyTexts>();
    const std::lock_guard lock(known.mutex);
    const auto found = known.by_key.find(key);
    return found == known.by_key.end() ? nullptr : found->second;
}

void remember_ready_text(std::string key, ReadyText text) {
    if (text.text.size() > longest_ready_text)
        return;
    auto &known = support::per_process<ReadyTexts>();
    const std::lock_guard lock(known.mutex);
    if (known.by_key.size() >= most_ready_texts)
        known.by_key.clear();
    known.by_key.emplace(std::move(key), std::make_shared<const ReadyText>(std::move(text)));
}

} // namespace hotkern::templates
