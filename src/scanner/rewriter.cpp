#include "scanner/rewriter.hpp"

#include "support/path.hpp"
#include "support/serial.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

// A computed include becomes an include of a generated header, which lets the compiler choose:
//
//     #if hotkern_which_NAME == 2        // the second #define of NAME is in force
//     #include "hk-a.h"
//     #else
//     #error hotkern_wrong_guess
//     #endif
//
// For that, each directive that changes NAME moves into a generated header that also sets hotkern_which_NAME.

namespace hotkern::scanner {

namespace {

/// C++ forbids asking whether these are defined.
bool is_operator_name(std::string_view name) {
    static constexpr std::string_view names[] = {"and", "and_eq", "bitand", "bitor", "compl",  "defined",
                                                 "not", "not_eq", "or",     "or_eq", "xor_eq", "xor"};
    return std::find(std::begin(names), std::end(names), name) != std::end(names);
}

std::string tag_of(std::string_view macro) {
    return fmt::format("hotkern_which_{}", macro);
}

class Rewriter {
public:
    Rewriter(Walk &walk, ScanMode mode, Scan &scan)
        : walk_(walk), files_(walk.search.files()), mode_(mode), scan_(scan) {}

    void run(const Request &request, const Options &options) {
        for (const SourceFile &file : files_)
            names_.push_back(new_name(file.index == 0 ? request.name : file.location.path));
        number_changes();

        auto dependencies = std::make_shared<Dependencies>();
        std::map<std::string, std::size_t> labels;
        for (const SourceFile &file : files_) {
            const std::string &name = names_[file.index];
            Header header{name, rewrite_file(file)};
            if (file.index == 0) {
                scan_.unit.main = std::move(header);
                continue;
            }
            scan_.unit.headers.push_back(std::move(header));
            scan_.origins.push_back({name, file.path});
            scan_.listings.push_back({name, file.text});
            dependencies->headers.push_back({name, file.location});
            const std::string_view path = file.location.path;
            std::string label = fmt::format("header {}", support::is_absolute(path) ? support::file_name(path) : path);
            if (const std::size_t occurrence = ++labels[label]; occurrence > 1)
                label += fmt::format(" ({})", occurrence);
            scan_.fields.push_back({std::move(label), request.key_value_of(*file.text)});
        }
        if (!options.forced_includes.empty())
            add_forced_includes();
        if (!changes_.bytes().empty())
            scan_.fields.push_back({"includes", support::hash(changes_.bytes()).hex()});
        dependencies->probes = walk_.search.take_probes();
        if (!dependencies->probes.empty() || !dependencies->headers.empty())
            scan_.dependencies = std::move(dependencies);
    }

private:
    std::string new_name(std::string_view path) {
        // Without regard to case, which a temporary folder's file system may lack.
        return unit_name(path, ++name_counts_[support::lower_case(unit_name(path))]);
    }

    /// Numbers the directives that change a macro on which some header's name depends.
    void number_changes() {
        for (const auto &[site, outcomes] : walk_.outcomes)
            for (const Outcome &outcome : outcomes)
                for (const Premise &premise : outcome.premises)
                    change_counts_.try_emplace(premise.macro);
        if (change_counts_.empty())
            return;
        for (const SourceFile &file : files_) {
            for (const std::string &name : file.outline().pragma_macros)
                if (name.empty() || change_counts_.contains(name))
                    throw Untrackable{fmt::format("{} may change a header's name through _Pragma", file.path)};
            for (const Directive &directive : file.outline().directives)
                if (directive.changes_macro())
                    if (const auto count = change_counts_.find(directive.macro()); count != change_counts_.end())
                        change_numbers_.try_emplace(&directive, ++count->second);
        }
    }

    std::string rewrite_file(const SourceFile &file) {
        const std::string_view bytes = file.text->bytes;
        std::string text;
        text.reserve(bytes.size() + 256);
        std::size_t copied = 0;
        for (const Directive &directive : file.outline().directives) {
            const std::string replacement = replace(file, directive);
            if (replacement.empty())
                continue;
            changes_.number(file.index).text(replacement);
            text.append(bytes.substr(copied, directive.begin - copied)).append(replacement);
            text.append(std::count(bytes.data() + directive.begin, bytes.data() + directive.end, '\n'), '\n');
            copied = directive.end;
        }
        return std::move(text.append(bytes.substr(copied)));
    }

    /// Empty if the directive stays as it is.
    std::string replace(const SourceFile &file, const Directive &directive) {
        if (directive.is_include() || directive.kind == DirectiveKind::embed)
            return replace_include(file, directive);
        std::string replacement;
        if (may_have_queries(directive, walk_.query_macros))
            replacement = replace_queries_in(file, directive);
        const auto number = change_numbers_.find(&directive);
        if (number == change_numbers_.end())
            return replacement;

        const std::string tag = tag_of(directive.macro());
        if (directive.kind == DirectiveKind::push_macro || directive.kind == DirectiveKind::pop_macro)
            return generate(file, directive,
                            fmt::format("#pragma {0}_macro(\"{1}\")\n#pragma {0}_macro(\"{2}\")\n",
                                        directive.kind == DirectiveKind::push_macro ? "push" : "pop", directive.macro(),
                                        tag));
        if (replacement.empty())
            replacement = (directive.kind == DirectiveKind::define ? "#define " : "#undef ") + directive.operand;
        return generate(file, directive,
                        fmt::format("#undef {0}\n#define {0} {1}\n{2}\n", tag, number->second, replacement));
    }

    const std::vector<Outcome> &outcomes_at(const SourceFile &file, const Directive &directive, std::size_t token) {
        static const std::vector<Outcome> none;
        const auto found = walk_.outcomes.find({file.index, directive.begin, token});
        return found == walk_.outcomes.end() ? none : found->second;
    }

    /// A condition that holds just when the premises do; empty if they always do.
    std::string check(const Premises &premises) {
        std::vector<std::string> terms;
        for (const auto &[macro, definition] : premises) {
            if (definition == nullptr) {
                if (!is_operator_name(macro))
                    terms.push_back(fmt::format("!defined({})", macro));
            } else if (definition->line != 0) {
                terms.push_back(fmt::format("{} == {}", tag_of(macro), change_numbers_.at(definition)));
            } else if (change_counts_.at(macro) > 0 || walk_.macros.meanings(macro).may_be_undefined) {
                terms.push_back(fmt::format("defined({}) && !defined({})", macro, tag_of(macro)));
            }
        }
        return support::join(terms, " && ");
    }

    std::string unexpected() {
        if (mode_ == ScanMode::no_guess)
            return "#error the compiler reached an include that hotkern took to be out of reach";
        scan_.guessed = true;
        return fmt::format("#error {}", wrong_guess_marker);
    }

    std::string include_line(const Target &target, std::string_view keyword = "include") const {
        if (target.kind == Target::Kind::users)
            return fmt::format("#{} \"{}\"", keyword, names_[target.file->index]);
        if (target.kind == Target::Kind::compilers)
            return fmt::format("#{} <{}>", keyword, target.name);
        // Escaped, so that the name stays one string and cannot open a comment.
        const std::string name = support::replace_all(support::replace_all(target.name, "\\", "\\\\"), "\"", "\\\"");
        return "#error " + missing_header_message(name);
    }

    std::string replace_include(const SourceFile &file, const Directive &directive) {
        const std::string_view keyword = directive.kind == DirectiveKind::import ? "import" : "include";
        std::string choice;
        for (const Outcome &outcome : outcomes_at(file, directive, 0)) {
            const std::string condition = check(outcome.premises);
            if (condition.empty())
                return include_line(outcome.target, keyword);
            choice += fmt::format("#{} {}\n{}\n", choice.empty() ? "if" : "elif", condition,
                                  include_line(outcome.target, keyword));
        }
        if (choice.empty())
            return unexpected();
        return generate(file, directive, fmt::format("{}#else\n{}\n#endif\n", choice, unexpected()));
    }

    std::string replace_queries_in(const SourceFile &file, const Directive &directive) {
        const Tokens tokens = tokenize(directive.operand);
        const std::vector<Query> queries = find_queries(directive, tokens, walk_.query_macros);
        if (queries.empty())
            return {};
        const Tokens replaced = replace_queries(tokens, queries, [&](const Query &query) {
            std::string choice;
            for (const Outcome &outcome : outcomes_at(file, directive, query.begin)) {
                const std::string condition = check(outcome.premises);
                const std::string answer = answer_text(query, tokens[query.begin].text, outcome.target);
                if (condition.empty())
                    return Token{TokenKind::unknown, "(" + answer + ")"};
                choice += fmt::format("{} ? {} : ", condition, answer);
            }
            // A condition has no room for #error, but this too fails only if it is evaluated.
            scan_.guessed |= mode_ != ScanMode::no_guess;
            return Token{TokenKind::unknown, "(" + choice + "1 / 0)"};
        });
        const bool is_define = directive.kind == DirectiveKind::define;
        return (is_define ? "#define " : directive.kind == DirectiveKind::if_ ? "#if " : "#elif ") + spell(replaced);
    }

    std::string answer_text(const Query &query, std::string_view asker, const Target &target) {
        if (target.kind == Target::Kind::compilers)
            return fmt::format("{}(<{}>)", query.is_direct ? "__has_include" : asker, target.name);
        if (query.is_direct)
            return target.kind == Target::Kind::users ? "1" : "0";
        // The macro may have another definition in force, so it is still called, on a name with the same answer.
        if (target.kind == Target::Kind::missing)
            return fmt::format("{}(\"hk0-absent\")", asker);
        if (!std::exchange(has_present_header_, true))
            scan_.unit.headers.push_back({"hk0-present", "\n"});
        return fmt::format("{}(\"hk0-present\")", asker);
    }

    /// Puts `text` in a header of its own, and gives the line that includes it.
    std::string generate(const SourceFile &file, const Directive &directive, std::string text) {
        const std::string name = fmt::format("hk0-{}", ++generated_count_);
        changes_.text(text);
        scan_.unit.headers.push_back({name, std::move(text)});
        scan_.listings.push_back({name, nullptr, names_[file.index], directive.line});
        return fmt::format("#include \"{}\"", name);
    }

    /// The main text becomes a header, since a line in front of it would shift its numbers.
    void add_forced_includes() {
        std::string text;
        for (const Target &target : walk_.forced_includes)
            text += include_line(target) + "\n";
        text += fmt::format("#include \"{}\"\n", names_[0]);
        changes_.text(text);
        scan_.unit.headers.push_back(std::exchange(scan_.unit.main, {std::string(stub_name), text}));
    }

    Walk &walk_;
    const std::deque<SourceFile> &files_;
    ScanMode mode_;
    Scan &scan_;
    std::vector<std::string> names_;
    std::unordered_map<std::string, std::size_t> name_counts_;
    std::unordered_map<std::string_view, std::size_t> change_counts_;
    std::unordered_map<const Directive *, std::size_t> change_numbers_;
    std::size_t generated_count_ = 0;
    bool has_present_header_ = false;
    support::Writer changes_; ///< With the user's texts, this determines the unit.
};

} // namespace

std::string unit_name(std::string_view path, std::size_t occurrence) {
    constexpr std::size_t longest = 100;
    std::string name = occurrence == 1 ? "hk-" : fmt::format("hk{}-", occurrence);
    for (const char c : support::file_name(path).substr(0, longest))
        name += support::is_identifier_character(c) || c == '.' ? c : '_';
    if (name.ends_with('.') || name.ends_with('-'))
        name += '_';
    return name;
}

void rewrite(Walk &walk, const Request &request, const Options &options, ScanMode mode, Scan &scan) {
    Rewriter(walk, mode, scan).run(request, options);
}

} // namespace hotkern::scanner
