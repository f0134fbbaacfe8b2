#pragma once

#include "dialect/dialect.hpp"
#include "trace/barriers.hpp"
#include "trace/convergence.hpp"
#include "trace/early_returns.hpp"
#include "trace/names.hpp"
#include "trace/print.hpp"
#include "trace/schedule.hpp"
#include "trace/spelling.hpp"

#include <map>
#include <set>
#include <string>
#include <vector>

namespace hotkern::trace {

/// The state of one `print`.
class Printer {
public:
    Printer(const Graph &graph, const PrintOptions &options)
        : graph_(graph), options_(options), schedule_(graph),

          dialect_(dialect::of(options.api)), spelling_(dialect_, names_), words_(graph.nodes.size()),
          routines_(graph.functions.size()) {}

    Printed run();

private:
    struct Line {
        std::string text;
        Id node = none;
    };

    /// A parameter or an array. A named function that uses another's gets it as a further parameter.
    struct Symbol {
        std::string name;
        std::string declaration;
        std::uint32_t function = 0;
    };

    struct Routine {
        std::string name;
        std::vector<Line> declarations;
        std::vector<Line> body;
        std::vector<const Symbol *> borrowed;
        unsigned depth = 1;

        // See print_converged.cpp.
        bool is_converged = false;
        bool may_wait = false; ///< Some work-items may be waiting here
        unsigned places = 0;   ///< Where they wait, counted from 1
        unsigned loop_end =
            0; ///< The place after the innermost loop, if they pass that together. Its next round is the next place.
        std::string wait_label;  ///< Follows the statements in hand, if those that wait skip them
        bool has_jumped = false; ///< To that label
    };

    /// How tightly an expression binds, as in C.
    enum class Binding { any, conditional, either, both, bits, comparison, sum, product, prefix, postfix };

    // print.cpp: functions, parameters and arrays
    const Routine &routine(std::uint32_t function);
    void print_body(std::uint32_t function);
    void emit_function(const std::string &head, std::vector<std::string> parameters, const Routine &routine);
    void emit(const std::string &text, Id node);
    std::vector<std::string> kernel_parameters();
    void bind_array(const Argument &argument, std::uint32_t position);
    void print_bounds_check();
    const std::string &refer(const Symbol &symbol);
    const Symbol &symbol_of(const Slot &slot);
    const Symbol &symbol_of(Id array);
    std::string array_text(Id array);
    std::string pointer_to(const Array &array);
    std::string element_of(const Array &array);

    // print_ids.cpp
    std::string work_item(WorkItem what, std::uint32_t dimension, Scalar index);
    void print_fold_check();
    std::string folded_group() const;
    std::string folded_count(std::uint32_t dimension);

    // print_statements.cpp
    void line(const std::string &text, Id node);
    const std::string &give_name(Id id, const char *prefix);
    void print_items(Id block, Id skipped = none);
    void print_unless_done(Id statement);
    void print_nested(Id block, Id skipped = none);
    void print_names(Id id, std::size_t side = 0);
    void print_definition(Id id);
    void print_branching_value(Id id);
    void print_statement(Id id);
    void print_effect(Id id, const std::string &text);
    void print_store(Id id);
    void print_if(Id id);
    void print_loop(Id id);
    void print_range(Id id);
    void print_loop_body(Id loop, Id skipped = none);
    std::string range_test(Id range, const std::string &counter, const std::string &end, const std::string &step) const;
    void print_atomic(Id id);
    std::string native_text(Id id);
    std::string printf_text(Id id);
    Id first_statement(Id block) const;

    // print_converged.cpp
    void print_converged_body(std::uint32_t function);
    void print_converged(std::span<const Id> statements);
    void print_unless_waiting(std::span<const Id> statements);
    void declare_ahead(Id id);
    /// Computes a statement's operands where the work-item is active, and gives their texts.
    std::vector<std::string> print_operands(Id id);
    void print_converged_if(Id id, const std::string &condition);
    void print_converged_loop(Id id, const std::vector<std::string> &bounds);
    /// Prints a jump as the start of a wait, if it must be one.
    bool print_as_wait(Id id);
    std::string spell_collective(Id id, const std::vector<std::string> &operands);
    const char *is_active() const;
    const std::string &scratch();

    // print_expressions.cpp
    std::string text(Id id, Binding needed = Binding::any);
    /// The expression itself, even if it has a name.
    std::string spell(Id id, Binding &binding);
    std::string spell_binary(Id id, Binding &binding);
    /// Whether it is cheap floating-point arithmetic that is harmless even where a short circuit would skip it.
    bool is_plain_real_test(Id id) const;
    std::string spell_element(Id id);
    std::string spell_work_item(Id id, Binding &binding);
    std::string spell_call(Id id);
    std::string spell_call(Id id, std::vector<std::string> arguments);
    std::string list(std::span<const Id> ids);
    static const char *symbol_of(Operator op);

    const Graph &graph_;
    const PrintOptions &options_;
    Schedule schedule_;
    EarlyReturns early_returns_;
    ExtraBarriers extra_barriers_;
    Convergence convergence_;
    Symbol scratch_;
    std::string skip_label_; ///< Follows the statement in hand, if work-items that are done skip it
    Names names_;
    const dialect::Dialect &dialect_;
    Spelling spelling_;
    Printed printed_;
    std::vector<std::string> words_; ///< Each node's name, once it has one
    std::vector<std::string> argument_names_;
    std::map<Slot, Symbol> slot_symbols_;
    std::map<Id, Symbol> array_symbols_;
    std::vector<Routine> routines_;
    std::uint32_t function_ = 0;
    std::set<std::string> preambles_;
    std::vector<Line> native_preamble_;
    std::vector<Line> finished_;
};

} // namespace hotkern::trace
