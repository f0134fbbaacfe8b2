#include "backend/cuda/nvrtc/prefix.hpp"

#include "backend/cuda/nvrtc/includes.hpp"
#include "scanner/lexer.hpp"
#include "support/serial.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace hotkern::backend::cuda {

namespace {

using scanner::Lexeme;
using scanner::Lexer;
using scanner::TokenKind;

constexpr std::size_t much_text = 128 << 10;

/// Where a prefix may end: after an include, outside any #if, and before the first #line.
std::vector<std::size_t> possible_ends(std::string_view text) {
    std::vector<std::size_t> ends{0};
    int depth = 0;
    bool has_new_include = false;
    Lexer tokens(text);
    for (Lexeme token; (token = tokens.next()).kind == TokenKind::directive;) {
        const Lexeme name = Lexer::inside(token).next();
        if (name == "line" || name.kind == TokenKind::number || token.text.end() == text.end())
            break;
        depth += name.text.starts_with("if") ? 1 : name == "endif" ? -1 : 0;
        has_new_include = has_new_include || name == "include";
        if (depth == 0 && std::exchange(has_new_include, false))
            ends.push_back(static_cast<std::size_t>(token.text.end() - text.begin()) + 1);
    }
    return ends;
}

/// Whether a text names a macro where it would be expanded at once, and not just tested or kept for later.
bool seems_to_expand(std::string_view text, std::string_view macro) {
    Lexer tokens(scanner::mentions(text, macro) ? text : "");
    while (const Lexeme token = tokens.next()) {
        if (token == macro)
            return true;
        if (token.kind != TokenKind::directive)
            continue;
        Lexer inside = Lexer::inside(token);
        if (const Lexeme name = inside.next(); name != "if" && name != "elif")
            continue;
        for (bool is_tested = false; const Lexeme word = inside.next();) {
            if (word == macro && !is_tested)
                return true;
            is_tested = word == "defined" || (is_tested && word == "(");
        }
    }
    return false;
}

/// The others take parameters, are given twice, or are settings of the compiler or its libraries.
std::set<std::string> plain_defines(const Job &job) {
    std::set<std::string> names;
    for (const Define &define : job.defines) {
        const auto has_its_name = [&](const Define &other) { return scanner::leading_name(other.name) == define.name; };
        if (std::count_if(job.defines.begin(), job.defines.end(), has_its_name) == 1 &&
            !support::starts_with_one_of(define.name, "_ CUB_ CCCL_ THRUST_ LIBCUDACXX_"))
            names.insert(define.name);
    }
    return names;
}

/// Grows a prefix piece by piece, through the headers in memory. It judges the toolkit's headers by their names.
class PrefixSurvey {
public:
    explicit PrefixSurvey(const Job &job) {
        prefix_.free_defines = plain_defines(job);
        for (const Job::File &header : job.headers)
            unseen_.emplace(header.name, header.text);
    }

    void include(std::string_view name) {
        std::vector<std::string_view> texts;
        follow(name, texts);
        read(std::move(texts));
    }

    const Prefix &extend(std::string_view piece) {
        prefix_.size += piece.size();
        read({piece});
        return prefix_;
    }

private:
    void read(std::vector<std::string_view> texts) {
        while (!texts.empty() && (prefix_.weight != Prefix::Weight::heavy || !prefix_.free_defines.empty() ||
                                  prefix_.header_bytes <= large_header_bytes)) {
            const std::string_view text = texts.back();
            texts.pop_back();
            std::erase_if(prefix_.free_defines, [&](const std::string &name) { return seems_to_expand(text, name); });
            for (const Include &each : includes_of(text))
                follow(each.name, texts);
        }
    }

    void follow(std::string_view name, std::vector<std::string_view> &texts) {
        using Weight = Prefix::Weight;
        Weight weight = is_heavy_header(name) ? Weight::heavy : Weight::medium;
        if (const auto header = unseen_.find(name); header != unseen_.end()) {
            texts.push_back(std::exchange(header->second, {}));
            const std::size_t bytes = prefix_.header_bytes += texts.back().size();
            weight = bytes > large_header_bytes ? Weight::heavy : bytes > much_text ? Weight::medium : Weight::light;
        }
        prefix_.weight = std::max(prefix_.weight, weight);
    }

    std::map<std::string_view, std::string_view> unseen_;
    Prefix prefix_;
};

/// The longest, unless a shorter one that is nearly as heavy serves more variants. So a kernel's own header, which uses
/// the defines, stays out when it follows a library's.
Prefix best_prefix(const Job &job) {
    constexpr std::string_view forced = "--pre-include=";
    PrefixSurvey survey(job);
    for (const std::string_view option : job.options)
        if (option.starts_with(forced))
            survey.include(option.substr(forced.size()));
    std::vector<Prefix> candidates;
    const std::string_view text = job.main.text;
    for (std::size_t begin = 0; const std::size_t end : possible_ends(text)) {
        candidates.push_back(survey.extend(text.substr(begin, end - begin)));
        begin = end;
    }
    const Prefix &longest = candidates.back();
    const Prefix *best = &longest;
    for (auto shorter = candidates.rbegin(); shorter != candidates.rend(); ++shorter)
        if (shorter->weight == longest.weight && longest.header_bytes - shorter->header_bytes <= much_text &&
            shorter->free_defines.size() > best->free_defines.size())
            best = &*shorter;
    return *best;
}

/// What would be frozen with the name of another main file. The clock counts as an untracked input.
bool has_changing_macro(std::string_view text) {
    return scanner::mentions(text, "__BASE_FILE__");
}

} // namespace

void Prefix::bind(const std::set<std::string> &names, const Job &job) {
    support::Writer values;
    values.digest(key);
    for (const Define &define : job.defines)
        if (names.contains(define.name) && free_defines.erase(define.name) != 0)
            values.text(define.name).text(define.value);
    key = support::hash(values.bytes());
}

std::optional<Prefix> find_prefix(const Job &job, const support::Fields &variables, bool records_file_names) {
    Prefix prefix = best_prefix(job);
    support::Writer key;
    key.text(records_file_names ? job.main.name : "").texts(job.options);
    key.list(job.defines, [&](const Define &define) {
        const bool is_free = prefix.free_defines.contains(define.name);
        key.text(define.name).number(is_free ? 1 : 0).text(is_free ? "" : define.value);
    });
    key.list(variables, [&](const support::Field &variable) { key.text(variable.label).text(variable.value); });
    Lexer directives(std::string_view(job.main.text).substr(0, prefix.size));
    while (const Lexeme directive = directives.next())
        key.text(directive.text);
    bool changes = has_changing_macro(key.bytes()) || support::contains(key.bytes(), "__LINE__");
    key.list(job.headers, [&](const Job::File &header) {
        const std::string_view text = header.text;
        key.text(header.name).digest(support::hash(text));
        changes = changes || has_changing_macro(text);
    });
    if (changes)
        return {};
    prefix.key = support::hash(key.bytes());
    return prefix;
}

} // namespace hotkern::backend::cuda
