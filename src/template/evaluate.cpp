#include "template/builtins.hpp"
#include "template/operators.hpp"
#include "template/renderer.hpp"

namespace hotkern::templates {

const Value *Renderer::given_value(const Scope &scope, std::string_view name) {
    budget_.spend(scope.values.size() / 4);
    for (auto value = scope.values.rbegin(); value != scope.values.rend(); ++value)
        if (value->name == name)
            return &value->value;
    return nullptr;
}

Value Renderer::loop_record(const Loop &loop) {
    budget_.spend_elements(16);
    return Value::record({{"index", loop.index},
                          {"reverse_index", loop.count - 1 - loop.index},
                          {"first", loop.index == 0},
                          {"last", loop.index + 1 == loop.count},
                          {"even", loop.index % 2 == 0},
                          {"odd", loop.index % 2 == 1},
                          {"parent", loop.outer != nullptr ? loop_record(*loop.outer) : Value()}});
}

Value Renderer::look_up(std::string_view name) {
    if (name == "loop" && scope_->loop != nullptr)
        return loop_record(*scope_->loop);
    const Scope *outermost = nullptr;
    for (const Scope *scope = scope_; scope != nullptr; scope = scope->outer) {
        budget_.spend((scope->locals.size() + 3) * (1 + name.size() / 64) / 4);
        for (auto local = scope->locals.rbegin(); local != scope->locals.rend(); ++local)
            if (local->first == name)
                return local->second;
        if (const Value *value = given_value(*scope, name))
            return *value;
        outermost = scope;
    }
    if (name == device_params_name)
        return device_params(environment_.device);
    if (auto value = builtin(name))
        return std::move(*value);
    if (outermost->frame != 0)
        fail("unknown name '{:.80}'; a snippet or a module sees only its parameters and its own values", name);
    fail("unknown name '{0:.80}'; give it among the build's values, or with --set {0:.80}=VALUE", name);
}

Value Renderer::call(const Value &callee, std::span<const Value> arguments, std::span<const NamedValue> keywords) {
    const auto level = descend();
    if (callee.kind() == Kind::object)
        if (auto result = object_of(callee).call({*this, arguments, keywords}))
            return std::move(*result);
    fail("{} cannot be called", describe(callee));
}

Value Renderer::evaluate_call(const Node &call_node) {
    const Node &callee_node = node(call_node.first);
    const bool is_attribute = callee_node.form == Form::attribute;
    Value callee = evaluate(is_attribute ? node(callee_node.first) : callee_node);
    mark(callee_node);
    const bool is_method = is_attribute && has_methods(callee, callee_node.word);
    if (is_attribute && !is_method)
        callee = attribute_of(callee, callee_node.word, budget_);

    Values arguments;
    std::vector<NamedValue> keywords;
    for (NodeId id = callee_node.next; id != 0; id = node(id).next) {
        const Node &argument = node(id);
        if (argument.form == Form::keyword) {
            budget_.spend_text(argument.word.size());
            keywords.push_back({std::string(argument.word), evaluate(node(argument.first))});
        } else if (argument.form == Form::star) {
            const Value list = iterated(evaluate(node(argument.first)), budget_);
            budget_.spend_elements(list.as_list().size());
            arguments.insert(arguments.end(), list.as_list().begin(), list.as_list().end());
        } else {
            arguments.push_back(evaluate(argument));
        }
    }
    mark(call_node);
    return is_method ? call_method(callee, callee_node.word, {*this, arguments, keywords})
                     : call(callee, arguments, keywords);
}

Value Renderer::evaluate_list(const Node &list) {
    ListData data;
    data.is_tuple = list.form == Form::tuple;
    for (NodeId id = list.first; id != 0; id = node(id).next) {
        budget_.spend_elements(1);
        Value value = evaluate(node(id));
        const bool is_key = list.form == Form::record && data.names.size() == data.elements.size();
        if (is_key && value.kind() != Kind::text)
            fail("a record's keys are strings, not {}", describe(value));
        for (const Value &earlier : is_key ? std::span<const Value>(data.names) : std::span<const Value>())
            if (compare(Operator::equal, earlier, value, budget_))
                fail("the record has the key '{:.40}' twice", value.as_text());
        (is_key ? data.names : data.elements).push_back(std::move(value));
    }
    mark(list);
    budget_.spend_elements(2);
    return Inside::of(list.form == Form::record ? Kind::record : Kind::list, std::move(data));
}

Value Renderer::evaluate_format(const Node &format) {
    std::string text;
    for (NodeId id = format.first; id != 0; id = node(id).next) {
        const Value part = text_of(evaluate(node(id)));
        budget_.spend_text(part.as_text().size(), text.size() + part.as_text().size());
        text += part.as_text();
    }
    return text;
}

Value Renderer::evaluate_chain(const Node &chain) {
    Value result = evaluate(node(chain.first));
    for (NodeId id = node(chain.first).next; id != 0; id = node(id).next) {
        const Value operand = evaluate(node(id));
        mark(chain);
        result = apply_binary(node(id).link, result, operand, budget_);
    }
    return result;
}

Value Renderer::evaluate_comparison(const Node &comparison) {
    Value left = evaluate(node(comparison.first));
    for (NodeId id = node(comparison.first).next; id != 0; id = node(id).next) {
        Value right = evaluate(node(id));
        mark(comparison);
        if (!compare(node(id).link, left, right, budget_))
            return false;
        left = std::move(right);
    }
    return true;
}

Value Renderer::evaluate_logical(const Node &logical) {
    for (NodeId id = logical.first;; id = node(id).next) {
        Value value = evaluate(node(id));
        if (node(id).next == 0 || value.as_bool() == (logical.form == Form::any_of))
            return value;
    }
}

Value Renderer::evaluate_access(const Node &access) {
    Values parts;
    for (NodeId id = access.first; id != 0; id = node(id).next)
        parts.push_back(evaluate(node(id)));
    mark(access);
    switch (access.form) {
    case Form::unary:
        return apply_unary(node(access.first).link, parts[0]);
    case Form::attribute:
        return attribute_of(parts[0], access.word, budget_);
    case Form::index:
        return item_of(parts[0], parts[1], budget_);
    default:
        return slice_of(parts[0], parts[1], parts[2], parts[3], budget_);
    }
}

void Renderer::comprehend(const Node &element, NodeId clause, std::size_t first_local, Values &results) {
    const auto level = descend();
    if (clause == 0) {
        budget_.spend_elements(1);
        results.push_back(evaluate(element));
    } else if (const Node &each = node(clause); each.form == Form::each) {
        const Node &target = node(each.first);
        const Value list = iterated(evaluate(node(target.next)), budget_);
        for (const Value &value : list.as_list()) {
            assign(target, value, first_local);
            comprehend(element, each.next, first_local, results);
        }
    } else if (evaluate(each).as_bool()) {
        comprehend(element, each.next, first_local, results);
    }
}

Value Renderer::evaluate_comprehension(const Node &comprehension) {
    const std::size_t outer_locals = scope_->locals.size();
    Values results;
    comprehend(node(comprehension.first), node(comprehension.first).next, outer_locals, results);
    scope_->locals.resize(outer_locals);
    budget_.spend_elements(2);
    return Value::list(std::move(results));
}

Value Renderer::evaluate(const Node &expression) {
    mark(expression);
    const auto level = descend();
    switch (expression.form) {
    case Form::absent:
        return {};
    case Form::constant:
        return scope_->syntax.constants[expression.first];
    case Form::name:
        return look_up(expression.word);
    case Form::list:
    case Form::tuple:
    case Form::record:
        return evaluate_list(expression);
    case Form::format:
        return evaluate_format(expression);
    case Form::comprehension:
        return evaluate_comprehension(expression);
    case Form::chain:
        return evaluate_chain(expression);
    case Form::comparison:
        return evaluate_comparison(expression);
    case Form::any_of:
    case Form::all_of:
        return evaluate_logical(expression);
    case Form::conditional: {
        const Node &condition = node(node(expression.first).next);
        return evaluate(node(evaluate(condition).as_bool() ? expression.first : condition.next));
    }
    case Form::call:
        return evaluate_call(expression);
    default:
        return evaluate_access(expression);
    }
}

} // namespace hotkern::templates
