#include "runtime/cache/inspection.hpp"

#include "backend/artifact.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

namespace hotkern::runtime {

namespace {

std::vector<CacheField> public_fields(const support::Fields &fields) {
    std::vector<CacheField> result;
    for (const support::Field &field : fields)
        result.push_back({field.label, field.value});
    return result;
}

void describe_program(CacheEntryContent &content, std::string payload) {
    const backend::Artifact artifact = backend::parse_artifact(backend::SharedBytes::of(std::move(payload)));
    constexpr const char *format_names[] = {"opencl", "cubin", "ptx", "snapshot"};
    content.format = format_names[static_cast<int>(artifact.format)];
    content.binary = artifact.binary.view;
    content.source = artifact.source.view;
    content.log = artifact.log;
    for (const backend::KernelEntry &kernel : artifact.kernels)
        content.kernels.push_back(kernel.signature.name);
}

bool is_tuned_result(const cache::Key &key) {
    return !key.target.empty() && key.target[0] == tuning_target();
}

} // namespace

support::Field tuning_target() {
    return {"made by", "tune"};
}

support::Field any_bytes_target() {
    return {"made by", "get_or_build"};
}

CacheEntry describe_entry(const support::Digest &name, std::uint64_t size,
                          const std::optional<cache::EntrySummary> &summary, const std::function<std::string()> &read) {
    CacheEntry entry;
    entry.key = name.hex();
    entry.bytes = size;
    entry.damaged = !summary || summary->head.size != size || summary->head.id.combined() != name;
    if (summary && !entry.damaged) {
        entry.name = summary->key.name;
        entry.build_seconds = summary->head.build_seconds;
        entry.made = static_cast<double>(summary->head.made_ns) / 1e9;
    }
    try {
        if (summary && !entry.damaged && is_tuned_result(summary->key)) {
            const std::string bytes = read();
            const std::string payload = cache::take_payload(bytes, cache::check_entry(bytes));
            entry.tuned = support::Reader(payload).text();
        }
    } catch (const Error &) {
        entry.damaged = true;
    }
    return entry;
}

CacheEntryContent open_entry(const support::Digest &name, std::string bytes) {
    const cache::EntryHead head = cache::check_entry(bytes);
    if (head.id.combined() != name)
        throw support::FormatError("it belongs to another key");
    const cache::Key key = cache::read_entry_key(bytes, head);
    CacheEntryContent content;
    content.entry = describe_entry(name, head.size, cache::EntrySummary{head, key}, [&] { return bytes; });
    content.inputs = public_fields(key.inputs);
    content.target = public_fields(key.target);
    content.compiler = public_fields(key.compiler);
    std::string payload = cache::take_payload(std::move(bytes), head);
    if (key.target == support::Fields{any_bytes_target()} || is_tuned_result(key)) {
        content.format = is_tuned_result(key) ? "tuning" : "bytes";
        content.binary = std::move(payload);
    } else {
        describe_program(content, std::move(payload));
    }
    return content;
}

std::size_t pick_by_key(const std::vector<support::Digest> &names, std::string_view digits, const std::string &where) {
    const std::string start = support::lower_case(digits);
    if (start.empty() || start.size() > 32 || start.find_first_not_of("0123456789abcdef") != std::string::npos)
        throw ArgumentError(
            fmt::format("'{}' is not a key, which is up to 32 hex digits; `hotkern cache list` shows them", digits));
    std::vector<std::size_t> places;
    for (std::size_t place = 0; place < names.size(); ++place)
        if (names[place].hex().starts_with(start))
            places.push_back(place);
    if (places.empty())
        throw Error(fmt::format("{} has no entry with the key {}; `hotkern cache list` shows the keys", where, digits));
    if (places.size() > 1)
        throw Error(fmt::format("{} keys in {} begin with {}; give more digits", places.size(), where, digits));
    return places.front();
}

} // namespace hotkern::runtime
