#include "runtime/build/divergence.hpp"

#include "scanner/lexer.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <cstddef>
#include <map>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

namespace hotkern::runtime {

namespace {

/// Between which work-items a value, or the way through the code, may differ.
enum class Spread { none, sub_groups, work_items };

class DivergenceFinder {
public:
    DivergenceFinder(std::string_view text, bool has_warps) : has_warps_(has_warps) {
        scanner::Lexer lexer(text);
        while (const scanner::Lexeme token = lexer.next())
            if (token.kind != scanner::TokenKind::directive)
                tokens_.push_back(token);
    }

    /// Where the calls start.
    std::set<const char *> run() {
        while (at_ < tokens_.size())
            if (token(at_) == "{") {
                spreads_.clear();
                returned_ = left_ = Spread::none;
                statement(Spread::none, 0);
            } else {
                ++at_;
            }
        return std::move(found_);
    }

private:
    static constexpr unsigned max_depth = 100;
    /// A loop is read twice, so only this many are within each other.
    static constexpr unsigned max_repeated_loops = 6;

    std::string_view token(std::size_t index) const { return index < tokens_.size() ? tokens_[index].text : ";"; }

    static bool is_collective(std::string_view name) {
        return name == "GROUP_SCRATCH" ||
               support::starts_with_one_of(name,
                                           "sub_group_shuffle sub_group_broadcast sub_group_ballot sub_group_barrier "
                                           "sub_group_any sub_group_all sub_group_reduce_ sub_group_scan_ "
                                           "work_group_any work_group_all work_group_reduce_ work_group_scan_");
    }

    Spread spread_of_name(std::string_view name) const {
        const std::size_t of_static_kernel = name.rfind("_static_");
        if (support::starts_with_one_of(name, "get_local_id get_global_id get_sub_group_local_id atomic_ atom_ "
                                              "sub_group_scan_ work_group_scan_") ||
            (of_static_kernel != std::string_view::npos &&
             support::starts_with_one_of(name.substr(of_static_kernel + 8), "local_id global_id global_flat_id skip")))
            return Spread::work_items;
        if (name == "get_sub_group_id" || name == "get_sub_group_size")
            return Spread::sub_groups;
        const auto known = spreads_.find(name);
        return known != spreads_.end() ? known->second : Spread::none;
    }

    Spread control(Spread around) const { return std::max({around, returned_, left_}); }

    /// Reads up to the next `,`, `;` or closing bracket of its own level.
    Spread expression(Spread around, unsigned depth) {
        Spread spread = Spread::none;
        Spread most = Spread::work_items; // of what the next brackets hold
        while (token(at_).find_first_of(",;)]}") != 0) {
            const std::size_t here = at_++;
            const std::string_view word = token(here);
            if (word.find_first_of("([{") == 0) {
                spread =
                    std::max(spread, std::min(std::exchange(most, Spread::work_items), bracket(around, depth + 1)));
            } else if ((word == "/" && (token(at_) == "32" || token(at_) == "get_max_sub_group_size")) ||
                       (word == ">>" && token(at_) == "5")) {
                spread = std::min(spread, Spread::sub_groups);
            } else if (tokens_[here].kind == scanner::TokenKind::name && token(here - 1) != ".") {
                if (is_collective(word) && (token(at_) == "(" || word == "GROUP_SCRATCH"))
                    most = note_call(word, control(around));
                spread = std::max(spread, name_use(word, around, depth));
            }
        }
        return spread;
    }

    /// Gives the most that the call's arguments can do to its result.
    Spread note_call(std::string_view name, Spread way) {
        const bool is_of_group = name.starts_with("work_group_");
        if (way > (has_warps_ && !is_of_group ? Spread::sub_groups : Spread::none))
            found_.insert(name.data());
        return is_of_group                             ? Spread::none
               : name.starts_with("sub_group_shuffle") ? Spread::work_items
                                                       : Spread::sub_groups;
    }

    /// The name has been read. If an assignment to it follows, so is that.
    Spread name_use(std::string_view name, Spread around, unsigned depth) {
        const bool is_operator = token(at_).find_first_of("+-*/%&|^") == 0 || token(at_) == "<<" || token(at_) == ">>";
        const bool updates = is_operator && token(at_ + 1) == "=";
        if (token(at_) == "++" || token(at_) == "--")
            return spreads_[name] = std::max(spread_of_name(name), control(around));
        if ((token(at_) != "=" && !updates) || depth >= max_depth)
            return spread_of_name(name);
        at_ += updates ? 2 : 1;
        const Spread value = std::max(expression(around, depth + 1), control(around));
        return spreads_[name] = std::max(value, updates ? spread_of_name(name) : Spread::none);
    }

    /// The opening bracket has been read.
    Spread bracket(Spread around, unsigned depth) {
        Spread spread = Spread::none;
        while (at_ < tokens_.size() && depth < max_depth) {
            spread = std::max(spread, expression(around, depth));
            if (token(at_++).find_first_of(")]}") == 0)
                break;
        }
        return spread;
    }

    void loop(Spread around, unsigned depth) {
        const std::string_view kind = token(at_);
        at_ += kind == "do" ? 1 : 2;
        for (bool is_start = kind == "for"; is_start; is_start = token(at_++) == ",")
            expression(around, depth);
        const std::size_t start = at_;
        const Spread outer = left_;
        const int rounds = ++loops_ <= max_repeated_loops ? 2 : 1;
        for (int round = 0; round != rounds; ++round) {
            at_ = start;
            if (kind != "do")
                left_ = std::max(left_, kind == "for" ? expression(around, depth) : bracket(around, depth));
            if (kind == "for")
                bracket(around, depth);
            statement(around, depth + 1);
            if (kind == "do") {
                at_ += 2;
                left_ = std::max(left_, bracket(around, depth));
            }
        }
        --loops_;
        left_ = outer;
    }

    void statement(Spread around, unsigned depth) {
        const std::string_view word = token(at_);
        if (depth >= max_depth) {
            at_ = tokens_.size();
        } else if (word == "{") {
            for (++at_; at_ < tokens_.size() && token(at_) != "}";)
                statement(around, depth + 1);
            ++at_;
        } else if (word == "if") {
            at_ += 2;
            const Spread test = bracket(around, depth);
            statement(std::max(around, test), depth + 1);
            if (token(at_) == "else") {
                ++at_;
                statement(std::max(around, test), depth + 1);
            }
        } else if (word == "for" || word == "while" || word == "do" || word == "switch") {
            loop(around, depth);
        } else {
            do
                expression(around, depth);
            while (token(at_) != "}" && token(at_++) == ",");
            if (word == "return")
                returned_ = control(around);
            else if (word == "break" || word == "continue")
                left_ = control(around);
        }
    }

    bool has_warps_;
    std::vector<scanner::Lexeme> tokens_;
    std::size_t at_ = 0;
    std::map<std::string_view, Spread> spreads_; ///< Of the function's variables
    Spread returned_ = Spread::none;             ///< Of those that have returned so far
    Spread left_ = Spread::none;                 ///< Of those that have left a loop around this place, or its round
    unsigned loops_ = 0;
    std::set<const char *> found_;
};

} // namespace

void mark_divergent_calls(std::string &text, bool has_warps) {
    const std::set<const char *> calls = DivergenceFinder(text, has_warps).run();
    const char *const start = text.data();
    std::vector<std::size_t> offsets(calls.size());
    std::transform(calls.rbegin(), calls.rend(), offsets.begin(),
                   [&](const char *call) { return static_cast<std::size_t>(call - start); });
    for (const std::size_t offset : offsets)
        text.insert(offset, "hk_divergent ");
}

} // namespace hotkern::runtime
