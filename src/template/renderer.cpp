#include "template/renderer.hpp"

#include "scanner/lexer.hpp"
#include "support/text.hpp"
#include "template/c_types.hpp"
#include "template/operators.hpp"

#include <algorithm>
#include <atomic>
#include <exception>

namespace hotkern::templates {

namespace {

// Blocks, expressions and calls may each nest to the limit, but not all of them inside one another.
constexpr unsigned max_depth = 4 * max_nesting;

/// The end of the last `#include` line that has only includes, comments and blank lines before it.
std::size_t end_of_leading_includes(std::string_view text) {
    std::size_t result = 0;
    scanner::Lexer lexer(text);
    for (std::string_view line; (line = lexer.next().text).starts_with("#include") && line.end() != text.end() &&
                                !support::contains(line, "\\\n");)
        result = static_cast<std::size_t>(line.end() - text.begin()) + 1;
    return result;
}

} // namespace

void refuse_reserved_names(std::span<const NamedValue> values) {
    for (const NamedValue &value : values)
        if (value.name == device_params_name)
            fail("the name '{}' is reserved for the device's limits; give the value another", device_params_name);
}

Renderer::Renderer(const Environment &environment) : environment_(environment), budget_(environment.limits) {}

std::uint64_t Renderer::next_serial() {
    static std::atomic<std::uint64_t> last{0};
    return ++last;
}

Override<unsigned> Renderer::descend() {
    budget_.spend(1);
    if (depth_ >= max_depth)
        fail("blocks, expressions and calls together are nested more than {} deep, which is the limit", max_depth);
    return {depth_, depth_ + 1};
}

LineMap Renderer::run(Document document) {
    refuse_reserved_names(environment_.values);
    const Syntax syntax = parse(std::move(document));
    try {
        Scope scope{syntax, environment_.values};
        std::span<const Value> arguments = environment_.arguments;
        if (syntax.parameters == 0 && !arguments.empty())
            scope.locals.emplace_back("args", Value::list({arguments.begin(), arguments.end()}));
        const TemplateCall given(*this, syntax.parameters == 0 ? arguments.first(0) : arguments, {});
        return assemble(expand(std::move(scope), {"the template", {}, syntax.parameters, given}, syntax.body));
    } catch (const PlacedError &) {
        throw;
    } catch (const std::bad_alloc &) {
        throw;
    } catch (const std::exception &error) {
        const Document &at = frames_.empty() ? *syntax.document : *frames_[place_.frame].document;
        const LineMap map{{}, {}, frames_};
        std::throw_with_nested(PlacedError(error_at(at, place_.offset, error.what()) + map.notes(place_.frame)));
    }
}

LineMap Renderer::assemble(TextData main) {
    LineMap map{std::move(main.text), std::move(main.spans), {}};
    if (const auto size = static_cast<std::uint32_t>(modules_.text.size()); size != 0) {
        budget_.spend_text(size, size + map.text.size());
        const auto at = static_cast<std::uint32_t>(end_of_leading_includes(map.text));
        auto later =
            std::find_if(map.spans.begin(), map.spans.end(), [&](const Span &span) { return span.start >= at; });
        if (later != map.spans.begin() && at < map.text.size() && (later == map.spans.end() || later->start > at)) {
            Span rest = later[-1];
            rest.place.offset += rest.is_copy ? at - rest.start : 0;
            rest.start = at;
            later = map.spans.insert(later, rest);
        }
        std::for_each(later, map.spans.end(), [&](Span &span) { span.start += size; });
        for (Span &span : modules_.spans)
            span.start += at;
        map.spans.insert(later, modules_.spans.begin(), modules_.spans.end());
        map.text.insert(at, modules_.text);
    }
    map.frames = std::move(frames_);
    return map;
}

Value Renderer::text_of(const Value &value) {
    const auto level = descend();
    switch (value.kind()) {
    case Kind::text:
        return value;
    case Kind::boolean:
    case Kind::integer:
        return integer_text(Inside::integer(value));
    case Kind::real:
        return real_text(value.as_real(), Inside::is_single(value));
    case Kind::complex:
        return c_literal(value, nullptr, environment_.device.api, budget_);
    case Kind::type:
        if (const auto known = name_of_type_.find(&value.as_type()); known != name_of_type_.end())
            return known->second;
        return name_of_type_[&value.as_type()] = c_name(value.as_type(), *this);
    case Kind::object:
        if (const auto text = object_of(value).text({*this, {}, {}}))
            return text_of(*text);
        break;
    case Kind::list:
        fail("a list cannot be written as it is; use ', '.join(x), or literal(x, T) for an initialiser");
    default:
        break;
    }
    fail("{} cannot be written as text", describe(value));
}

void Renderer::write(std::string_view text, const Node &from, bool is_copy) {
    mark(from);
    budget_.spend_text(text.size(), out_->text.size() + text.size());
    if (!text.empty())
        out_->spans.push_back({static_cast<std::uint32_t>(out_->text.size()), place_, is_copy});
    out_->text += text;
}

void Renderer::print(const Node &statement) {
    const Value value = evaluate(node(statement.first));
    mark(statement);
    const Value text = text_of(value);
    const auto &data = Inside::data<TextData>(text);
    const auto start = static_cast<std::uint32_t>(out_->text.size());
    write(data.text, statement, false);
    if (data.render != serial_ || data.spans.empty())
        return;
    budget_.spend(4 * data.spans.size());
    out_->spans.pop_back();
    for (const Span &span : data.spans)
        out_->spans.push_back({start + span.start, span.place, span.is_copy});
}

void Renderer::assign(const Node &target, const Value &value, std::size_t first_local) {
    mark(target);
    if (target.form == Form::name) {
        if (target.word == device_params_name)
            fail("the name '{}' is reserved for the device's limits", device_params_name);
        auto &locals = scope_->locals;
        budget_.spend(1 + locals.size() / 4);
        for (std::size_t i = locals.size(); i-- > first_local;)
            if (locals[i].first == target.word) {
                locals[i].second = value;
                return;
            }
        locals.emplace_back(target.word, value);
        return;
    }
    const auto level = descend();
    const Value list = iterated(value, budget_);
    std::size_t count = 0;
    for (NodeId part = target.first; part != 0; part = node(part).next)
        ++count;
    if (count != list.as_list().size())
        fail("{} names cannot take {} values", count, list.as_list().size());
    NodeId part = target.first;
    for (const Value &element : list.as_list()) {
        assign(node(part), element, first_local);
        part = node(part).next;
    }
}

void Renderer::run_loop(const Node &loop) {
    const Node &target = node(loop.first);
    const Node &iterable = node(target.next);
    const Value given = evaluate(iterable);
    mark(iterable);
    const Value list = iterated(given, budget_);
    Loop state{0, list.as_list().size(), scope_->loop};
    const Override innermost(scope_->loop, &state);
    for (; state.index < state.count; ++state.index) {
        assign(target, list.as_list()[state.index], 0);
        execute(node(iterable.next));
    }
}

void Renderer::run_branch(const Node &branch) {
    for (NodeId id = branch.first; id != 0; id = node(node(id).next).next) {
        const Node &arm = node(id);
        if (arm.form == Form::block)
            return execute(arm);
        if (evaluate(arm).as_bool())
            return execute(node(arm.next));
    }
}

// `s += x`, `s = s + x` and `s = f'{s}{x}'` work on the variable itself, so that a loop of appends takes linear time.
void Renderer::run_assignment(const Node &target, const Node &expression) {
    auto &locals = scope_->locals;
    const auto is_target = [&](const auto &local) { return local.first == target.word; };
    // An f-string starts with the text before its first field.
    const bool is_format = expression.form == Form::format;
    const NodeId head = is_format && evaluate(node(expression.first)).as_text().empty() ? node(expression.first).next
                        : expression.form == Form::chain                                ? expression.first
                                                                                        : 0;
    const bool updates = target.form == Form::name && target.word != "loop" && head != 0 &&
                         node(head).form == Form::name && node(head).word == target.word;
    if (!updates || std::none_of(locals.begin(), locals.end(), is_target))
        return assign(target, evaluate(expression), 0);

    // The operands may read the variable, so they come first.
    std::vector<std::pair<Operator, Value>> operands;
    for (NodeId id = node(head).next; id != 0; id = node(id).next)
        operands.emplace_back(is_format ? Operator::add : node(id).link,
                              is_format ? text_of(evaluate(node(id))) : evaluate(node(id)));
    mark(expression);
    budget_.spend(2 + locals.size() / 2);
    Value &variable = std::find_if(locals.rbegin(), locals.rend(), is_target)->second;
    if (is_format)
        variable = text_of(variable);
    for (const auto &[op, operand] : operands)
        apply_in_place(op, variable, operand, budget_);
}

void Renderer::execute(const Node &block) {
    const auto level = descend();
    for (NodeId id = block.first; id != 0; id = node(id).next) {
        const Node &statement = node(id);
        if (statement.form == Form::text)
            write(statement.word, statement, true);
        else if (statement.form == Form::print)
            print(statement);
        else if (statement.form == Form::loop)
            run_loop(statement);
        else if (statement.form == Form::branch)
            run_branch(statement);
        else
            run_assignment(node(statement.first), node(node(statement.first).next));
    }
}

LineMap render(Document document, const Environment &environment) {
    return Renderer(environment).run(std::move(document));
}

} // namespace hotkern::templates
