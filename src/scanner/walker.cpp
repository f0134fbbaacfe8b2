#include "scanner/walker.hpp"

#include "scanner/condition.hpp"
#include "scanner/expander.hpp"
#include "scanner/limits.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace hotkern::scanner {

namespace {

// The budget of work, in directives and tokens, grows with the input.
constexpr std::size_t base_budget = 1'000'000;
constexpr std::size_t budget_per_directive_byte = 16;
constexpr std::size_t budget_per_expansion = 200'000;

/// How often a guarded header is walked while it is unknown whether the compiler has seen it yet.
constexpr unsigned max_unsure_visits = 3;
constexpr unsigned max_rounds = 16;
/// Of one site, and of all sites together beyond their first.
constexpr std::size_t max_outcomes = 1024;
constexpr std::size_t max_further_outcomes = 100'000;

struct TooMuchWork {};

/// The open #if groups of one file.
class Groups {
public:
    explicit Groups(Truth file_reached) : groups_{{file_reached, Truth::no}} {}

    Truth reached() const { return groups_.back().reached; }
    void open() { groups_.push_back({Truth::no, reached()}); }
    bool is_open() const { return groups_.size() > 1; }
    void close() { groups_.pop_back(); }

    /// Whether the next branch's condition is looked at.
    Truth untaken() const { return groups_.back().untaken; }

    void enter_branch(Truth condition) {
        Group &group = groups_.back();
        group = {std::min(group.untaken, condition), std::min(group.untaken, negate(condition))};
    }

private:
    struct Group {
        Truth reached;
        Truth untaken;
    };
    std::vector<Group> groups_;
};

class Walker {
public:
    Walker(Walk &walk, WalkOrder order, ScanMode mode)
        : walk_(walk), in_order_(order == WalkOrder::in_order), guesses_(mode != ScanMode::no_guess) {}

    void run(const Options &options) {
        for (const std::string &name : options.forced_includes) {
            here_ = {};
            walk_.forced_includes.push_back(find({name}, false, HeaderSearch::Purpose::read, Truth::yes));
        }
        if (in_order_) {
            for (const Target &target : walk_.forced_includes)
                if (target.file != nullptr)
                    include(*target.file, Truth::yes);
            include(files()[0], Truth::yes);
        } else {
            run_until_stable();
        }
        for (std::size_t index = 0; index < files().size(); ++index)
            answer_queries_in_macros(files()[index]);
    }

private:
    struct FileState {
        Truth is_spent = Truth::no; ///< By #pragma once or #import.
        unsigned visits = 0;
        unsigned unsure_visits = 0;
        std::size_t version_at_entry = 0;
        std::size_t version_at_exit = 0;
        Truth reached = Truth::no;
        unsigned times_open = 0;
    };

    struct Position {
        const SourceFile *file = nullptr;
        const Directive *directive = nullptr;
    };

    const std::deque<SourceFile> &files() const { return walk_.search.files(); }

    static std::string describe(const Position &position) {
        if (position.file == nullptr)
            return "a forced include";
        return fmt::format("{}:{}", position.file->path, position.directive->line);
    }

    [[noreturn]] void fail(std::string_view message) const {
        throw BuildError(fmt::format("{}: error: {}", describe(here_), message));
    }

    FileState &state_of(const SourceFile &file) {
        while (states_.size() <= file.index) {
            for (const Directive &directive : files()[states_.size()].outline().directives) {
                budget_ += budget_per_directive_byte * (8 + directive.operand.size());
                if (is_query_macro(directive))
                    walk_.query_macros.emplace(directive.macro());
            }
            states_.emplace_back();
        }
        return states_[file.index];
    }

    void spend(std::size_t work) {
        if (work >= budget_)
            throw TooMuchWork{};
        budget_ -= work;
    }

    /// Runs `expansion` with a budget of its own, so that one huge macro cannot take all the memory.
    template <class Expansion>
    auto with_budget(Expansion expansion) {
        const std::size_t granted = budget_per_expansion + 4 * here_.directive->operand.size();
        std::size_t left = granted;
        auto result = expansion(left);
        spend(granted - left);
        return result;
    }

    void run_until_stable() {
        for (unsigned round = 0; round < max_rounds; ++round) {
            const std::pair before(walk_.macros.version(), walk_.query_macros.size());
            for (std::size_t index = 0; index < files().size(); ++index) {
                state_of(files()[index]);
                visit(files()[index], Truth::maybe);
            }
            if (before == std::pair(walk_.macros.version(), walk_.query_macros.size()))
                return;
        }
        throw TooMuchWork{};
    }

    void include(const SourceFile &file, Truth reached) {
        FileState &state = state_of(file);
        const std::string &guard = file.outline().guard;
        Truth is_spent = state.is_spent;
        if (!guard.empty()) {
            walk_.macros.assume_undefined(guard);
            is_spent = std::max(is_spent, walk_.macros.meanings(guard).is_defined());
        }
        if (is_spent == Truth::yes)
            return;
        const std::size_t version = walk_.macros.version() + spent_files_;
        if (is_spent == Truth::maybe && state.visits > 0) {
            if (state.times_open > 0 || state.version_at_exit == version || ++state.unsure_visits > max_unsure_visits)
                return;
            reached = Truth::maybe;
        }
        // With the macros as they were, another visit would do just what the last one did.
        if (state.visits > 0 && state.version_at_entry == version && reached <= state.reached) {
            if (state.times_open > 0 && reached == Truth::yes)
                refuse_depth(file);
            return;
        }
        if (includers_.size() > max_include_depth) {
            if (reached == Truth::yes)
                refuse_depth(file);
            throw TooMuchWork{};
        }

        ++state.visits;
        ++state.times_open;
        state.version_at_entry = version;
        state.reached = reached;
        includers_.push_back(here_);
        visit(file, reached);
        here_ = includers_.back();
        includers_.pop_back();
        --state.times_open;
        state.version_at_exit = walk_.macros.version() + spent_files_;
    }

    [[noreturn]] void refuse_depth(const SourceFile &file) const {
        std::string chain = fmt::format("{} -> {}", describe(here_), file.path);
        bool is_cycle = here_.file == &file;
        for (auto step = includers_.rbegin(); !is_cycle && step != includers_.rend(); ++step) {
            chain.insert(0, describe(*step) + " -> ");
            is_cycle = step->file == &file;
        }
        if (is_cycle)
            fail(fmt::format("include cycle: {}. Give these headers include guards or #pragma once", chain));
        fail(fmt::format("includes are nested past the limit of {} deep. Include {} from higher up", max_include_depth,
                         file.path));
    }

    void visit(const SourceFile &file, Truth reached) {
        Groups groups(reached);
        for (const Directive &directive : file.outline().directives) {
            here_ = {&file, &directive};
            spend(1 + directive.operand.size() / 16);
            if (directive.kind == DirectiveKind::if_)
                groups.open();
            if (directive.kind > DirectiveKind::endif) {
                if (groups.reached() != Truth::no)
                    execute(directive, groups.reached());
            } else if (!groups.is_open()) {
                continue; // a stray one, which the compiler reports
            } else if (directive.kind == DirectiveKind::endif) {
                groups.close();
            } else {
                const bool is_tested = directive.is_condition() && groups.untaken() != Truth::no;
                groups.enter_branch(is_tested ? at_directive([&] { return test(directive); }) : Truth::yes);
            }
        }
    }

    /// Gives the place to what `step` throws.
    template <class Step>
    auto at_directive(Step step) -> decltype(step()) {
        try {
            return step();
        } catch (const NestedTooDeep &) {
            fail(fmt::format("macros or parentheses are nested past the limit of {} deep", max_macro_depth));
        } catch (const Untrackable &untrackable) {
            throw Untrackable{fmt::format("{}: {}", describe(here_), untrackable.reason)};
        }
    }

    void execute(const Directive &directive, Truth reached) {
        if (directive.changes_macro()) {
            walk_.macros.apply(directive, reached);
        } else if (directive.kind == DirectiveKind::once) {
            mark_spent(*here_.file, reached);
        } else if (directive.kind == DirectiveKind::embed) {
            throw Untrackable{describe(here_) + ": #embed reads a file that hotkern does not follow"};
        } else {
            const std::vector<Target> targets = at_directive([&] {
                return resolve(directive.operand, 0, directive.kind == DirectiveKind::include_next,
                               HeaderSearch::Purpose::read, reached);
            });
            for (const Target &target : targets) {
                if (target.file == nullptr || !in_order_)
                    continue;
                include(*target.file, targets.size() == 1 ? reached : Truth::maybe);
                if (directive.kind == DirectiveKind::import)
                    mark_spent(*target.file, Truth::maybe);
            }
        }
    }

    void mark_spent(const SourceFile &file, Truth reached) {
        if (Truth &is_spent = state_of(file).is_spent; reached > is_spent) {
            is_spent = reached;
            ++spent_files_;
        }
    }

    Target find(const HeaderName &name, bool is_next, HeaderSearch::Purpose purpose, Truth reached) {
        const bool is_sure = reached == Truth::yes && !walk_.macros.has_guessed();
        try {
            Target target = walk_.search.find(name, here_.file, is_next, purpose);
            if (target.kind == Target::Kind::missing && is_sure)
                fail(missing_header_message(name.text, walk_.search.describe_search(name, here_.file)));
            // A wrapper such as mpicc adds folders. Without guesses, the branches of unused features seem reachable
            // too.
            if (target.is_unaccounted && (reached == Truth::yes || guesses_))
                throw Untrackable{missing_header_message(name.text)};
            return target;
        } catch (const UnusableHeader &unusable) {
            if (reached == Truth::yes)
                fail(unusable.reason);
            throw Untrackable{unusable.reason};
        }
    }

    /// Looks up all that the operand may name, and keeps the outcomes for the rewriter.
    std::vector<Target> resolve(std::string_view operand, std::size_t token, bool is_next,
                                HeaderSearch::Purpose purpose, Truth reached) {
        std::vector<Reading> readings =
            with_budget([&](std::size_t &budget) { return read_header_name(operand, walk_.macros, guesses_, budget); });
        // In a branch that may be dead, the macro is often undefined. The unit fails if that is a wrong guess.
        if (readings.empty() && (reached == Truth::yes || !guesses_))
            throw Untrackable{fmt::format("{} does not expand to a header's name", operand)};
        std::vector<Outcome> &outcomes = walk_.outcomes[{here_.file->index, here_.directive->begin, token}];
        std::vector<Target> targets;
        for (Reading &reading : readings) {
            spend(outcomes.size() * reading.premises.size() / 16);
            const auto known = std::find_if(outcomes.begin(), outcomes.end(), [&](const Outcome &outcome) {
                return outcome.premises == reading.premises;
            });
            if (known != outcomes.end()) {
                targets.push_back(known->target);
                continue;
            }
            if (outcomes.size() == max_outcomes || (!outcomes.empty() && ++further_outcomes_ > max_further_outcomes))
                throw Untrackable{"the header's name has too many possible expansions"};
            targets.push_back(find(reading.name, is_next, purpose, readings.size() == 1 ? reached : Truth::maybe));
            outcomes.push_back({std::move(reading.premises), targets.back()});
        }
        return targets;
    }

    Truth answer(const Query &query) {
        const std::vector<Target> targets =
            resolve(query.operand, query.begin, query.is_next, HeaderSearch::Purpose::ask, Truth::maybe);
        if (targets.size() != 1 || targets[0].kind == Target::Kind::compilers)
            return Truth::maybe;
        if (targets[0].kind == Target::Kind::missing)
            return query.is_direct || guesses_ ? Truth::no : Truth::maybe;
        return query.is_direct ? Truth::yes : Truth::maybe;
    }

    Truth test(const Directive &directive) {
        Tokens tokens = tokenize(directive.operand);
        if (may_have_queries(directive, walk_.query_macros))
            tokens = replace_queries(tokens, find_queries(directive, tokens, walk_.query_macros),
                                     [&](const Query &query) { return truth_token(answer(query)); });
        return with_budget(
            [&](std::size_t &budget) { return evaluate(std::move(tokens), walk_.macros, in_order_, budget); });
    }

    /// A query in a macro's body is answered where it is written, which is right only if nothing at the place of the
    /// macro's use can change the answer.
    void answer_queries_in_macros(const SourceFile &file) {
        for (const Directive &directive : file.outline().directives) {
            if (directive.kind != DirectiveKind::define || !may_have_queries(directive, walk_.query_macros))
                continue;
            here_ = {&file, &directive};
            at_directive([&] {
                for (const Query &query : find_queries(directive, tokenize(directive.operand), walk_.query_macros)) {
                    if (!query.operand.starts_with('<') || query.is_next || takes_argument(directive, query))
                        throw Untrackable{"what this macro asks of __has_include depends on where it is used"};
                    answer(query);
                }
            });
        }
    }

    static bool takes_argument(const Directive &definition, const Query &query) {
        const Macro macro = parse_macro(definition.operand).value_or(Macro{});
        const Tokens operand = tokenize(query.operand);
        return std::any_of(operand.begin(), operand.end(), [&](const Token &token) {
            return std::find(macro.parameters.begin(), macro.parameters.end(), token.text) != macro.parameters.end();
        });
    }

    Walk &walk_;
    bool in_order_;
    bool guesses_;
    std::size_t budget_ = base_budget;
    std::size_t spent_files_ = 0;
    std::size_t further_outcomes_ = 0;
    std::deque<FileState> states_;
    Position here_;
    std::vector<Position> includers_;
};

} // namespace

Walk::Walk(const Request &request, const Options &options, WalkOrder order, InstalledHeaders installed)
    : search(request, options, installed), macros(order == WalkOrder::in_order) {
    for (const std::vector<Define> *defines : {&request.defines, &options.defines})
        for (const Define &define : *defines)
            macros.predefine(define.name, define.value);
    for (const std::string &name : options.undefines)
        macros.preundefine(name);
}

std::unique_ptr<Walk> walk(const Request &request, const Options &options, WalkOrder order, ScanMode mode,
                           InstalledHeaders installed) {
    auto result = std::make_unique<Walk>(request, options, order, installed);
    try {
        Walker(*result, order, mode).run(options);
    } catch (const TooMuchWork &) {
        if (order == WalkOrder::any_order)
            throw Untrackable{"its macros take too long to follow"};
        return nullptr;
    }
    return result;
}

} // namespace hotkern::scanner
