#include "backend/cuda/reflection/symbols.hpp"

#include "support/text.hpp"

#include <charconv>
#include <cstdlib>
#include <cxxabi.h>
#include <memory>

namespace hotkern::backend::cuda {

namespace {

/// 0 if `text` does not begin with a digit.
std::uint32_t take_number(std::string_view &text) {
    std::uint32_t number = 0;
    const char *const end = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
    text.remove_prefix(static_cast<std::size_t>(end - text.data()));
    return number;
}

std::uint32_t number_after(std::string_view text, std::string_view mark) {
    const std::size_t at = text.find(mark);
    if (at == std::string_view::npos)
        return 0;
    text.remove_prefix(at + mark.size());
    return take_number(text);
}

/// Such as ".param .u64 .ptr .align 1 name" or ".param .align 16 .b8 name[32]".
EntryPoint::Slot parse_slot(std::string_view text) {
    std::uint32_t bits = 0;
    for (const char *type : {" .b", " .u", " .s", " .f"})
        bits = bits != 0 ? bits : number_after(text, type);
    if (const std::uint32_t count = number_after(text, "["); count != 0)
        return {count * (bits / 8), number_after(text, ".align ")};
    return {bits / 8, bits / 8};
}

/// In relocatable code, nvcc puts "__nv_static_", a length, "_", that many characters and "_" before a static name.
std::string_view without_static_prefix(std::string_view symbol) {
    constexpr std::string_view prefix = "__nv_static_";
    if (!symbol.starts_with(prefix))
        return symbol;
    std::string_view rest = symbol.substr(prefix.size());
    const std::size_t length = take_number(rest) + std::size_t{2};
    return length < rest.size() ? rest.substr(length) : symbol;
}

} // namespace

std::vector<EntryPoint> entry_points(std::string_view ptx) {
    constexpr std::string_view directive = ".entry ";
    constexpr auto none = std::string_view::npos;
    std::vector<EntryPoint> entries;
    for (std::size_t at = ptx.find(directive); at != none; at = ptx.find(directive, at + 1)) {
        const std::size_t line = ptx.rfind('\n', at) + 1;
        const std::string_view linkage = support::trim(ptx.substr(line, at - line));
        const std::size_t open = ptx.find('(', at);
        const std::size_t close = ptx.find(')', open);
        const std::size_t body = ptx.find_first_of("{;", close);
        if (!(linkage.empty() || linkage == ".visible" || linkage == ".weak") || body == none || ptx[body] == ';')
            continue;
        EntryPoint &entry = entries.emplace_back();
        entry.symbol = support::trim(ptx.substr(at + directive.size(), open - at - directive.size()));
        for (const std::string_view slot : support::split(support::trim(ptx.substr(open + 1, close - open - 1)), ','))
            entry.parameters.push_back(parse_slot(slot));
    }
    return entries;
}

FunctionName function_name(std::string_view symbol) {
    symbol = without_static_prefix(symbol);
    if (!symbol.starts_with("_Z"))
        return {std::string(symbol)};
    std::string_view rest = symbol.substr(2);
    const bool is_nested = rest.starts_with('N');
    rest.remove_prefix(is_nested ? 1 : 0);
    std::vector<std::string> parts;
    do {
        rest.remove_prefix(rest.starts_with('L') ? 1 : 0);
        const std::uint32_t length = take_number(rest);
        if (length == 0 || length > rest.size())
            break;
        if (!rest.starts_with("_GLOBAL__N") && !rest.starts_with("_INTERNAL_"))
            parts.emplace_back(rest.substr(0, length));
        rest.remove_prefix(length);
    } while (is_nested);
    if (parts.empty())
        return {std::string(symbol)};
    return {support::join(parts, "::"), true, rest.starts_with('I')};
}

std::string demangle(const std::string &symbol) {
    int status = 0;
    const std::string plain(without_static_prefix(symbol));
    const std::unique_ptr<char, void (*)(void *)> text(abi::__cxa_demangle(plain.c_str(), nullptr, nullptr, &status),
                                                       std::free);
    return text != nullptr ? support::replace_all(text.get(), "(anonymous namespace)::", "") : "";
}

std::vector<std::string> split_list(std::string_view list) {
    std::vector<std::string> items;
    int depth = 0;
    std::size_t start = 0;
    for (std::size_t i = 0; i <= list.size() && !list.empty(); ++i) {
        if (i == list.size() || (list[i] == ',' && depth == 0)) {
            items.emplace_back(support::trim(list.substr(start, i - start)));
            start = i + 1;
        } else if (support::contains("<([{", list.substr(i, 1))) {
            ++depth;
        } else if (support::contains(">)]}", list.substr(i, 1))) {
            --depth;
        }
    }
    return items;
}

std::string variable_symbol(std::string_view name) {
    name.remove_prefix(name.starts_with("::") ? 2 : 0);
    if (!support::contains(name, "::"))
        return std::string(name);
    std::string symbol = "_ZN";
    for (const std::string_view part : support::split(name, ':'))
        if (!part.empty())
            symbol += std::to_string(part.size()) + std::string(part);
    return symbol + 'E';
}

} // namespace hotkern::backend::cuda
