#include "scanner/hidden_inputs.hpp"

#include "scanner/expander.hpp"
#include "support/per_process.hpp"
#include "support/serial.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <mutex>
#include <set>
#include <unordered_map>

namespace hotkern::scanner {

namespace {

constexpr std::string_view input_names[] = {"__TIME__",      "__DATE__",           "__TIMESTAMP__",
                                            "__has_include", "__has_include_next", "__has_embed"};

using Names = std::set<std::string_view, std::less<>>;

template <class Predicate>
bool any_text(const ProgramTexts &program, Predicate predicate) {
    return std::any_of(program.texts.begin(), program.texts.end(),
                       [&](const Text *text) { return predicate(std::string_view(text->bytes)); }) ||
           std::any_of(program.defines.begin(), program.defines.end(),
                       [&](const Define *define) { return predicate(std::string_view(define->value)); });
}

template <class Visit>
void for_each_token(const ProgramTexts &program, Visit visit) {
    any_text(program, [&](std::string_view text) {
        Lexer lexer(text, Lexer::Directives::as_tokens);
        while (const Lexeme token = lexer.next())
            visit(token);
        return false;
    });
}

/// Whether the text has a word with which one of the input names could begin.
bool has_first_piece(std::string_view text) {
    for (std::size_t at = text.find('_'); at != std::string_view::npos; at = text.find('_', at)) {
        const std::string_view word = leading_name(text.substr(at));
        if (at == 0 || !is_name_character(text[at - 1]))
            for (const std::string_view name : input_names)
                if (name.size() > word.size() && name.starts_with(word) && word != "__has_include")
                    return true;
        at += word.size();
    }
    return false;
}

/// The fewest of `pieces` that spell `name` in a row; 0 if they cannot.
std::size_t pieces_needed(std::string_view name, const Names &pieces) {
    std::vector<std::size_t> fewest(name.size() + 1, name.size() + 1);
    fewest[0] = 0;
    for (std::size_t end = 1; end <= name.size(); ++end)
        for (std::size_t begin = end == name.size() ? 1 : 0; begin < end; ++begin)
            if (pieces.contains(name.substr(begin, end - begin)))
                fewest[end] = std::min(fewest[end], fewest[begin] + 1);
    return fewest.back() > name.size() ? 0 : fewest.back();
}

/// Expands each use of a macro that pastes, under every definition that the program has for it.
class PasteFinder {
public:
    explicit PasteFinder(const ProgramTexts &program) {
        for (const Define *define : program.defines)
            definitions_.push_back(
                &given_.emplace_back(Directive{DirectiveKind::define, 0, 0, 0, define->name + " " + define->value}));
        for (const Text *text : program.texts)
            for (const Directive &directive : outline_of(*text).directives)
                if (directive.kind == DirectiveKind::define)
                    definitions_.push_back(&directive);
        for (const Directive *definition : definitions_)
            macros_.apply(*definition, Truth::maybe);
        find_pasting_macros();
        for (const Text *text : program.texts)
            search(*text);
    }

    std::string_view found;
    bool is_complete = true; ///< False if some use could not be expanded

private:
    class AnyDefinition final : public ChoosingScope {
    public:
        explicit AnyDefinition(PasteFinder &finder) : ChoosingScope(finder.macros_), finder_(finder) {}

        void pasted(const Token &token) override {
            for (const std::string_view name : input_names)
                if (token.is(name))
                    finder_.found = name;
        }

    private:
        std::vector<const Directive *> alternatives(const std::string &name) override {
            std::vector<const Directive *> all = finder_.macros_.meanings(name).definitions;
            all.resize(std::max<std::size_t>(all.size(), 1));
            return all;
        }

        PasteFinder &finder_;
    };

    bool pastes(const Tokens &tokens) const {
        return std::any_of(tokens.begin(), tokens.end(), [&](const Token &token) {
            return token.is("##") || token.is("%:%:") || pasting_.contains(token.text);
        });
    }

    void find_pasting_macros() {
        constexpr unsigned max_rounds = 32;
        bool has_grown = true;
        for (unsigned round = 0; round < max_rounds && std::exchange(has_grown, false); ++round)
            for (const Directive *definition : definitions_)
                if (const Macro *macro = macros_.macro(*definition); macro != nullptr && pastes(macro->body))
                    has_grown |= pasting_.insert(definition->macro()).second;
        is_complete = !has_grown;
    }

    void search(const Text &text) {
        for (const Directive &directive : outline_of(text).directives)
            if (directive.is_condition())
                expand_use(tokenize(directive.operand));
        // A use is a macro's name with the parentheses that follow it.
        Tokens use;
        std::size_t depth = 0;
        Lexer lexer(text.bytes);
        while (const Lexeme token = lexer.next()) {
            if (token.kind == TokenKind::directive)
                continue;
            if (!use.empty() && depth == 0 && token != "(")
                expand_use(std::exchange(use, {}));
            if (use.empty() && (token.kind != TokenKind::name || !macros_.has_entry(token.text)))
                continue;
            depth += token == "(" ? 1 : token == ")" ? -1 : 0;
            use.push_back({token.kind, std::string(token.text), token.after_space});
        }
        expand_use(use);
    }

    void expand_use(const Tokens &use) {
        constexpr unsigned max_choices = 256;
        if (!found.empty() || !pastes(use))
            return;
        AnyDefinition scope(*this);
        try {
            for (unsigned tried = 0; tried < max_choices && budget_ > 0; ++tried) {
                is_complete &= expand(use, scope, budget_).has_value();
                if (!scope.advance())
                    return;
            }
        } catch (const NestedTooDeep &) {
            // As unsure as a use with too many choices.
        }
        is_complete = false;
    }

    MacroTable macros_{true};
    std::deque<Directive> given_;
    std::vector<const Directive *> definitions_;
    Names pasting_; ///< The macros that paste, by themselves or through others
    std::size_t budget_ = 5'000'000;
};

std::string_view find_pasted_input(const ProgramTexts &program) {
    if (!any_text(program, has_first_piece))
        return {};
    Names pieces;
    for_each_token(program, [&](const Lexeme &token) {
        if (token.kind == TokenKind::name &&
            std::any_of(std::begin(input_names), std::end(input_names),
                        [&](auto name) { return support::contains(name, token.text); }))
            pieces.insert(token.text);
    });
    // Two halves of such a name are no accident, and a macro of the compiler's may be the one that joins them.
    bool can_be_spelt = false;
    for (const std::string_view name : input_names) {
        if (pieces_needed(name, pieces) == 2)
            return name;
        can_be_spelt |= pieces_needed(name, pieces) != 0;
    }
    if (!can_be_spelt)
        return {};
    const PasteFinder finder(program);
    if (finder.is_complete || !finder.found.empty())
        return finder.found;
    // Any large program has names of one letter, which spell everything. Longer pieces are a real sign.
    std::erase_if(pieces, [](std::string_view piece) { return piece.size() == 1 && piece != "_"; });
    for (const std::string_view name : input_names)
        if (pieces_needed(name, pieces) != 0)
            return name;
    return {};
}

bool assembly_reads_files(const ProgramTexts &program) {
    const auto may_begin_directive = [](std::string_view text) {
        return mentions(text, ".i") || mentions(text, ".I") || mentions(text, ".\"");
    };
    if (!any_text(program, [](std::string_view text) { return mentions(text, "asm"); }) ||
        !any_text(program, may_begin_directive))
        return false;
    bool has_assembly = false;
    std::string strings; // joined, since a directive may be split among several
    for_each_token(program, [&](const Lexeme &token) {
        has_assembly |= token == "asm" || token == "__asm" || token == "__asm__";
        if (token.kind == TokenKind::literal && token.text.size() > 2)
            strings += token.text.substr(1, token.text.size() - 2);
        else if (token == "incbin") // a macro may make a string of it
            strings += ".incbin";
    });
    strings = support::lower_case(strings);
    return has_assembly && (mentions(strings, ".incbin") || mentions(strings, ".include"));
}

std::optional<HiddenInput> search_program(const ProgramTexts &program) {
    if (assembly_reads_files(program))
        return HiddenInput{"its inline assembly reads a file, with .incbin or .include", false};
    if (const std::string_view name = find_pasted_input(program); !name.empty())
        return HiddenInput{fmt::format("its macros may put {} together with ##", name)};
    return {};
}

/// The threads of a batch ask at the same moment, so the first searches and the others wait.
struct Verdict {
    std::once_flag is_known;
    std::optional<HiddenInput> found;
};

struct Verdicts {
    std::mutex mutex;
    std::unordered_map<support::Digest, std::shared_ptr<Verdict>, support::DigestHash> by_program;
};

std::shared_ptr<Verdict> verdict_on(const ProgramTexts &program) {
    constexpr std::size_t most_verdicts = 256;
    support::Writer name;
    name.list(program.texts, [&](const Text *text) { name.digest(text->digest); });
    name.list(program.defines, [&](const Define *define) { name.text(define->name).text(define->value); });
    auto &verdicts = support::per_process<Verdicts>();
    const std::lock_guard lock(verdicts.mutex);
    if (verdicts.by_program.size() == most_verdicts)
        verdicts.by_program.clear();
    return verdicts.by_program.try_emplace(support::hash(name.bytes()), std::make_shared<Verdict>()).first->second;
}

} // namespace

std::optional<HiddenInput> find_hidden_input(const ProgramTexts &program) {
    if (program.texts.size() == 1) // a warm start comes this way
        return search_program(program);
    const std::shared_ptr<Verdict> verdict = verdict_on(program);
    std::call_once(verdict->is_known, [&] { verdict->found = search_program(program); });
    return verdict->found;
}

} // namespace hotkern::scanner
