#include "backend/cuda/nvrtc/prefix.hpp"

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

/// The directives of the prefix. It ends outside any #if, and before the first #line.
std::vector<Lexeme> leading_directives(std::string_view text) {
    std::vector<Lexeme> directives;
    std::size_t kept = 0;
    int depth = 0;
    bool has_new_include = false;
    Lexer tokens(text);
    for (Lexeme token; (token = tokens.next()).kind == TokenKind::directive;) {
        const Lexeme name = Lexer::inside(token).next();
        if (name == "line" || name.kind == TokenKind::number || token.text.end() == text.end())
            break;
        directives.push_back(token);
        depth += name.text.starts_with("if") ? 1 : name == "endif" ? -1 : 0;
        has_new_include = has_new_include || name == "include";
        if (depth == 0 && std::exchange(has_new_include, false))
            kept = directives.size();
    }
    directives.resize(kept);
    return directives;
}

bool is_heavy_header(std::string_view name) {
    for (const std::string_view start : {"cub/", "thrust/", "cooperative_groups"})
        if (name.starts_with(start))
            return true;
    return false;
}

/// Judges by the names that a text includes, through the headers in memory, and by their sizes.
class PrefixWeigher {
public:
    explicit PrefixWeigher(const Job &job) {
        for (const Job::File &header : job.headers)
            unseen_.emplace(header.name, header.text);
    }

    Prefix::Weight weigh(std::string_view prefix) {
        constexpr std::size_t much_text = 128 << 10;
        std::size_t bytes = 0;
        for (std::vector<std::string_view> texts{prefix}; !texts.empty() && weight_ != Prefix::Weight::heavy;) {
            Lexer tokens(texts.back());
            bytes += texts.back().size();
            texts.pop_back();
            while (const Lexeme token = tokens.next())
                if (token.kind == TokenKind::directive && Lexer::inside(token).next() == "include")
                    follow(token.text, texts);
        }
        return bytes > much_text ? std::max(weight_, Prefix::Weight::medium) : weight_;
    }

private:
    void follow(std::string_view directive, std::vector<std::string_view> &texts) {
        directive.remove_prefix(directive.find_first_of("<\"") + 1);
        const std::string_view name = directive.substr(0, directive.find_first_of(">\""));
        if (const auto header = unseen_.find(name); header != unseen_.end())
            texts.push_back(std::exchange(header->second, {}));
        else
            weight_ = std::max(weight_, is_heavy_header(name) ? Prefix::Weight::heavy : Prefix::Weight::medium);
    }

    std::map<std::string_view, std::string_view> unseen_;
    Prefix::Weight weight_ = Prefix::Weight::light;
};

/// What would be frozen with the name of another main file. The clock counts as an untracked input.
bool has_changing_macro(std::string_view text) {
    return scanner::mentions(text, "__BASE_FILE__");
}

} // namespace

Prefix find_prefix(const Job &job, const support::Fields &variables, bool records_file_names) {
    const std::string_view text = job.main.text;
    const std::vector<Lexeme> directives = leading_directives(text);
    if (directives.empty())
        return {};
    const auto size = static_cast<std::size_t>(directives.back().text.end() - text.begin()) + 1;
    const Prefix::Weight weight = PrefixWeigher(job).weigh(text.substr(0, size));
    if (weight == Prefix::Weight::light)
        return {};

    support::Writer key;
    key.text(records_file_names ? job.main.name : "").texts(job.options);
    key.list(variables, [&](const support::Field &variable) { key.text(variable.label).text(variable.value); });
    key.list(directives, [&](const Lexeme &directive) { key.text(directive.text); });
    bool changes = has_changing_macro(key.bytes()) || support::contains(key.bytes(), "__LINE__");
    key.list(job.headers, [&](const Job::File &header) {
        key.text(header.name).digest(support::hash(header.text));
        changes = changes || has_changing_macro(header.text);
    });
    return changes ? Prefix{} : Prefix{weight, size, support::hash(key.bytes())};
}

} // namespace hotkern::backend::cuda
