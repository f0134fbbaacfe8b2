#include "backend/cuda/nvrtc/includes.hpp"

#include "scanner/lexer.hpp"
#include "support/text.hpp"

namespace hotkern::backend::cuda {

std::vector<Include> includes_of(std::string_view text) {
    std::vector<Include> includes;
    scanner::Lexer tokens(scanner::up_to_last(text, "include"));
    while (const scanner::Lexeme token = tokens.next()) {
        if (token.kind != scanner::TokenKind::directive || scanner::Lexer::inside(token).next() != "include")
            continue;
        const std::size_t open = token.text.find_first_of("<\"");
        const std::size_t close = token.text.find_first_of(">\"", open + 1);
        if (open != std::string_view::npos && close != std::string_view::npos)
            includes.push_back({token.text.substr(open + 1, close - open - 1), token.text[open] == '"'});
    }
    return includes;
}

bool is_heavy_header(std::string_view name) {
    return support::starts_with_one_of(name, "cub/ thrust/ cooperative_groups");
}

} // namespace hotkern::backend::cuda
