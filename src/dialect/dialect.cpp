#include "dialect/dialect.hpp"

#include "dialect/scalars.hpp"

#include "support/text.hpp"

#include <hotkern/error.hpp>

#include <algorithm>

// The switches have no default, so that the compiler points at each one when a language is added.

namespace hotkern {

std::span<const Api> apis() {
    static constexpr Api by_preference[] = {Api::cuda, Api::opencl};
    static_assert(std::size(by_preference) == static_cast<std::size_t>(dialect::last_api) + 1);
    return by_preference;
}

std::span<const Language> languages() {
    static constexpr Language all[] = {Language::opencl, Language::cuda, Language::portable};
    static_assert(std::size(all) == static_cast<std::size_t>(dialect::last_api) + 2);
    return all;
}

const char *to_string(Api api) {
    return dialect::of(api).name();
}

const char *to_string(Language language) {
    return dialect::is_portable(language) ? "portable" : dialect::of(language)->name();
}

} // namespace hotkern

namespace hotkern::dialect {

const Dialect &of(Api api) {
    switch (api) {
    case Api::opencl:
        return opencl();
    case Api::cuda:
        return cuda();
    }
    throw ArgumentError("this number is no value of hotkern::Api");
}

const Dialect *of(Language language) {
    switch (language) {
    case Language::opencl:
        return &opencl();
    case Language::cuda:
        return &cuda();
    case Language::portable:
        return nullptr;
    }
    throw ArgumentError("this number is no value of hotkern::Language");
}

bool can_run(Api api, Language language) {
    return is_portable(language) || language == of(api).language();
}

const char *extension_of(Language language) {
    return is_portable(language) ? ".hk" : of(language)->extension();
}

std::vector<Define> prelude_flags(const DeviceInfo &device, bool fast_math) {
    std::vector<Define> flags = of(device.api).language_flags();
    if (device.has_double)
        flags.emplace_back("HOTKERN_DOUBLE");
    if (fast_math) {
        flags.emplace_back("HOTKERN_FAST_MATH");
        flags.emplace_back("GRUNNUR_FAST_MATH");
    }
    return flags;
}

bool has_any_option(const std::vector<std::string> &options, std::string_view words) {
    const std::string all = support::join(options, " ");
    const std::vector<std::string_view> sought = support::split(words, ' ');
    return std::any_of(sought.begin(), sought.end(),
                       [&](std::string_view word) { return support::contains(all, word); });
}

std::string word_for(Scalar scalar) {
    return to_string(type_of(storage_of(scalar)));
}

const char *word_for(Atomic op) {
    static constexpr const char *words[] = {"add", "sub",  "min",     "max",  "and",  "or",
                                            "xor", "xchg", "cmpxchg", "load", "store"};
    static_assert(std::size(words) == static_cast<std::size_t>(Atomic::store) + 1);
    return words[static_cast<std::size_t>(op)];
}

const char *word_for(Combine op) {
    static constexpr const char *words[] = {"add", "mul", "min", "max", "and", "or", "xor"};
    static_assert(std::size(words) == static_cast<std::size_t>(Combine::bit_xor) + 1);
    return words[static_cast<std::size_t>(op)];
}

const char *word_for(Collective what) {
    static constexpr const char *words[] = {
        "sub_group_barrier",        "shuffle",   "ballot",       "sub_group_reduce",     "sub_group_inclusive_scan",
        "sub_group_exclusive_scan", "group_any", "group_reduce", "group_inclusive_scan", "group_exclusive_scan"};
    static_assert(std::size(words) == static_cast<std::size_t>(Collective::group_exclusive_scan) + 1);
    return words[static_cast<std::size_t>(what)];
}

} // namespace hotkern::dialect
