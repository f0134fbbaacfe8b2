#pragma once

#include "support/hash.hpp"
#include "template/budget.hpp"
#include "template/builtin_module_texts.hpp"
#include "template/piece.hpp"
#include "template/render.hpp"
#include "template/syntax.hpp"

#include <map>
#include <span>
#include <utility>
#include <vector>

namespace hotkern::templates {

constexpr std::string_view device_params_name = "device_params";

void refuse_reserved_names(std::span<const NamedValue> values);

/// Gives a variable another value until the end of the block.
template <class T>
class Override {
public:
    Override(T &variable, std::type_identity_t<T> value) : variable_(variable), old_(std::exchange(variable, value)) {}
    Override(const Override &) = delete;
    Override &operator=(const Override &) = delete;
    ~Override() { variable_ = old_; }

private:
    T &variable_;
    T old_;
};

/// One render. Statements are in renderer.cpp, expressions in evaluate.cpp, and calls of templates in expansion.cpp.
class Renderer {
public:
    explicit Renderer(const Environment &environment);

    LineMap run(Document document);

    const Environment &environment() const { return environment_; }
    Budget &budget() { return budget_; }

    /// What `${value}` gives, as a string.
    Value text_of(const Value &value);

    Value call(const Value &callee, std::span<const Value> arguments, std::span<const NamedValue> keywords);

    Value expand_snippet(const Piece &snippet, const TemplateCall &call);

    /// Expands a `<%def>` of the scope with this serial number.
    Value expand_definition(std::uint64_t scope_serial, NodeId definition, const TemplateCall &call);

    /// Gives the module's prefix.
    std::string add_module(const Piece &module, const TemplateCall &call);

private:
    struct Loop {
        std::size_t index;
        std::size_t count;
        const Loop *outer;
    };

    /// The names of one expansion of a template.
    struct Scope {
        const Syntax &syntax;
        std::span<const NamedValue> values;
        const Scope *outer = nullptr; ///< Of a `<%def>`: the template that holds it
        const Scope *caller = nullptr;
        std::uint64_t serial = 0;
        std::uint32_t frame = 0;
        const Loop *loop = nullptr;
        std::vector<std::pair<std::string_view, Value>> locals{};
    };

    /// What a template is given, and what it calls those things.
    struct Binding {
        std::string_view callee; ///< For messages
        std::span<const std::string> names;
        NodeId parameters = 0; ///< These follow `names`
        const TemplateCall &call;
    };

    static std::uint64_t next_serial();

    const Node &node(NodeId id) const { return scope_->syntax.nodes[id]; }
    void mark(const Node &at) { place_ = {scope_->frame, at.offset}; }

    /// Counts one more level of the host's stack, whatever it is for.
    Override<unsigned> descend();

    void write(std::string_view text, const Node &from, bool is_copy);
    void print(const Node &statement);
    void execute(const Node &block);
    void run_loop(const Node &loop);
    void run_branch(const Node &branch);
    void run_assignment(const Node &target, const Node &expression);
    void assign(const Node &target, const Value &value, std::size_t first_local);
    LineMap assemble(TextData main);

    Value evaluate(const Node &expression);
    Value evaluate_list(const Node &list);
    Value evaluate_format(const Node &format);
    Value evaluate_chain(const Node &chain);
    Value evaluate_comparison(const Node &comparison);
    Value evaluate_logical(const Node &logical);
    Value evaluate_access(const Node &access);
    Value evaluate_call(const Node &call);
    Value evaluate_comprehension(const Node &comprehension);
    void comprehend(const Node &element, NodeId clause, std::size_t first_local, Values &results);
    Value look_up(std::string_view name);
    Value loop_record(const Loop &loop);
    const Value *given_value(const Scope &scope, std::string_view name);

    const Syntax &syntax_of(const Piece &piece);
    void bind(const Binding &binding);
    TextData expand(Scope scope, const Binding &binding, NodeId body);
    TextData expand_module(const Piece &module, const std::string &prefix, const TemplateCall &call);
    TextData replay(const ModuleText &cached);

    const Environment &environment_;
    Budget budget_;
    std::uint64_t serial_ = next_serial();
    Place place_; ///< Of the work in hand. An exception leaves it where the fault is.
    std::vector<Frame> frames_;
    Scope *scope_ = nullptr;
    TextData *out_ = nullptr;
    unsigned depth_ = 0;
    unsigned expansions_ = 0;

    TextData modules_;
    std::size_t module_count_ = 0;
    std::size_t module_uses_ = 0;
    std::map<support::Digest, std::string> prefix_of_text_;
    std::map<std::shared_ptr<const Piece>, std::string> prefix_of_module_;
    std::map<const Type *, Value> name_of_type_;
    std::map<std::string, Syntax> files_;
};

} // namespace hotkern::templates
