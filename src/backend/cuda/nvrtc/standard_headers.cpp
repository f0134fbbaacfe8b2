#include "backend/cuda/nvrtc/standard_headers.hpp"

#include "backend/cuda/nvrtc/patches.hpp"
#include "backend/cuda/nvrtc/stand_in.hpp"
#include "scanner/lexer.hpp"
#include "support/forever.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

namespace hotkern::backend::cuda {

namespace {

std::vector<std::string_view> words_of(std::string_view list) {
    return list.empty() ? std::vector<std::string_view>() : support::split(list, ' ');
}

/// Carries out the lines that begin with "@for".
std::string expanded(std::string_view text) {
    constexpr std::string_view mark = "@for ";
    std::string result;
    std::vector<std::string_view> words;
    for (const std::string_view line : support::split(text, '\n')) {
        if (line.starts_with(mark)) {
            words = words_of(line.substr(mark.size()));
            continue;
        }
        if (words.empty())
            words.emplace_back();
        for (const std::string_view word : std::exchange(words, {}))
            result += support::replace_all(line, "@", word) + '\n';
    }
    return result;
}

std::vector<std::string> definitions_of(const StandIn &stand_in) {
    const std::string lines = support::replace_all(expanded(stand_in.macros), ";", "\n");
    std::vector<std::string> definitions;
    for (const std::string_view line : support::split(lines, '\n'))
        if (!line.empty())
            definitions.emplace_back(line);
    return definitions;
}

std::vector<std::string> names_in(std::string_view list) {
    std::vector<std::string> names;
    for (const std::string_view word : words_of(list)) {
        names.emplace_back(word.substr(0, word.find('+')));
        if (support::contains(word, "+"))
            names.push_back(support::replace_all(word, "+", "_"));
    }
    return names;
}

std::string using_declarations(const StandIn &stand_in, std::string_view scope) {
    std::string text;
    for (const std::string &name : names_in(stand_in.names))
        text += fmt::format("using {}::{};\n", scope, name);
    return text;
}

/// C's headers are often included inside `extern "C"`. <assert.h> looks at NDEBUG each time that it is included.
std::string as_header(const StandIn &stand_in, std::string_view text) {
    return fmt::format("{}\nextern \"C++\" {{\n{}}}\n", stand_in.header == "assert" ? "" : "#pragma once", text);
}

std::string in_namespace_std(std::string_view text) {
    return fmt::format("namespace std {{\n{}}}\n", text);
}

/// Each name with the first header that declares it.
using HeadersByName = std::map<std::string, std::string, std::less<>>;

void note_names(const StandIn &stand_in, const std::string &header, HeadersByName &headers) {
    for (const std::string_view list : {stand_in.names, stand_in.own_names})
        for (const std::string &name : names_in(list))
            headers.emplace(name, header);
}

struct StandardHeaders {
    StandardHeaders() {
        for (const StandIn &stand_in : c_stand_ins())
            add_c(stand_in);
        for (const StandIn &stand_in : cccl_stand_ins())
            add_from_cccl(stand_in);
        for (const StandIn &stand_in : host_stand_ins())
            add(std::string(stand_in.header), stand_in,
                expanded(stand_in.text) + in_namespace_std(expanded(stand_in.in_std)));
        for (const std::string_view name : words_of(empty_headers))
            list.push_back({std::string(name), ""});
    }

    void add(const std::string &name, const StandIn &stand_in, std::string_view text) {
        list.push_back({name, as_header(stand_in, text)});
        note_names(stand_in, name, std_names);
    }

    void add_c(const StandIn &stand_in) {
        const std::string stem(stand_in.header);
        std::string macros;
        for (const std::string &definition : definitions_of(stand_in)) {
            const std::string_view name = scanner::leading_name(definition);
            macros += fmt::format("#ifndef {}\n#define {}\n#endif\n", name, definition);
            global_names.emplace(name, stem + ".h");
        }
        list.push_back({stem + ".h", as_header(stand_in, macros + expanded(stand_in.text))});
        add('c' + stem, stand_in,
            fmt::format("#include <{}.h>\n{}", stem,
                        in_namespace_std(using_declarations(stand_in, "") + expanded(stand_in.in_std))));
        note_names(stand_in, stem + ".h", global_names);
    }

    /// One that CCCL lacks is empty, since a shared header may include it for its host code.
    void add_from_cccl(const StandIn &stand_in) {
        add(std::string(stand_in.header), stand_in,
            fmt::format(R"(#if !__has_include(<cuda/std/version>)
#error <{0}> comes from CCCL under NVRTC, and none is installed. Install CCCL beside NVRTC.
#endif
{1}#if __has_include(<cuda/std/{0}>) || __has_include(<cuda/std/__{0}_>)
#if __has_include(<cuda/std/{0}>)
#include <cuda/std/{0}>
#else
#include <cuda/std/__{0}_>
#endif
namespace std {{
#ifdef {2}
{3}#else
using namespace ::cuda::std;
#endif
{4}}}
#endif
)",
                        stand_in.header, stand_in.text, listed_names_macro, using_declarations(stand_in, "::cuda::std"),
                        expanded(stand_in.in_std)));
    }

    std::vector<Header> list;
    HeadersByName global_names, std_names;
};

} // namespace

const std::vector<Header> &standard_headers() {
    return support::forever<StandardHeaders>().list;
}

bool is_standard_header(std::string_view name) {
    const std::vector<Header> &headers = standard_headers();
    return std::any_of(headers.begin(), headers.end(), [&](const Header &header) { return header.name == name; });
}

bool is_host_header(std::string_view name) {
    const std::span<const StandIn> all = host_stand_ins();
    return std::any_of(all.begin(), all.end(), [&](const StandIn &stand_in) { return stand_in.header == name; });
}

void write_standard_header_tables(support::Writer &writer) {
    for (const std::span<const StandIn> table : {c_stand_ins(), cccl_stand_ins(), host_stand_ins()})
        for (const StandIn &each : table)
            writer.text(each.header)
                .text(each.names)
                .text(each.own_names)
                .text(each.text)
                .text(each.macros)
                .text(each.in_std);
    for (const Supplement &supplement : supplements())
        writer.text(supplement.names).text(supplement.text);
    write_patches(writer);
    writer.text(empty_headers);
}

bool is_implicit_macro(std::string_view name) {
    const HeadersByName &names = support::forever<StandardHeaders>().global_names;
    const auto found = names.find(name);
    return found != names.end() && (found->second == "limits.h" || found->second == "__stand_in_platform.h");
}

Declarer declarer_of(std::string_view name, bool is_in_std) {
    const StandardHeaders &headers = support::forever<StandardHeaders>();
    const auto &names = is_in_std ? headers.std_names : headers.global_names;
    if (const auto found = names.find(name); found != names.end())
        return {fmt::format("#include <{}>\n", found->second)};
    for (const Supplement &supplement : supplements()) {
        const std::vector<std::string_view> words = words_of(supplement.names);
        if (std::find(words.begin(), words.end(), name) == words.end())
            continue;
        // A template is defined only once, whether or not std wants it too.
        std::string text = fmt::format("#ifndef __STAND_IN_HAS_{0}\n#define __STAND_IN_HAS_{0}\n{1}\n#endif\n", name,
                                       support::replace_all(supplement.text, "@", name));
        return {is_in_std ? text + in_namespace_std(fmt::format("using ::{};\n", name)) : text,
                supplement.is_host_only};
    }
    // Such as std::sqrtf
    if (is_in_std && name.ends_with('f'))
        return declarer_of(name.substr(0, name.size() - 1), true);
    return {};
}

} // namespace hotkern::backend::cuda
