#include "support/text.hpp"
#include "template/renderer.hpp"

#include <algorithm>

namespace hotkern::templates {

namespace {

/// A `<%def>`. It names its scope by number, since a host's function may keep it for longer than that lives.
class Definition final : public TemplateObject {
public:
    Definition(std::uint64_t scope, NodeId node) : scope_(scope), node_(node) {}

    std::string description() const override { return "a <%def>"; }

    std::optional<Value> call(const TemplateCall &call) const override {
        return Inside::renderer(call).expand_definition(scope_, node_, call);
    }

private:
    std::uint64_t scope_;
    NodeId node_;
};

/// The number makes it unique, and the name makes it readable. No two underscores meet: C++ reserves such names.
std::string module_prefix(std::size_t number, std::string_view name) {
    std::string prefix = fmt::format("hk{}_", number);
    for (const char c : std::string(name.substr(0, 32)) + '_')
        if (const char safe = support::is_identifier_character(c) ? c : '_'; safe != '_' || prefix.back() != '_')
            prefix += safe;
    return prefix;
}

bool has_no_arguments(const TemplateCall &call) {
    return call.arguments().empty() && call.keywords().empty();
}

} // namespace

void Renderer::bind(const Binding &binding) {
    std::vector<Node> parameters;
    for (const std::string &name : binding.names)
        parameters.push_back({.word = name});
    for (NodeId id = binding.parameters == 0 ? 0 : node(binding.parameters).first; id != 0; id = node(id).next)
        parameters.push_back(node(id));

    const auto arguments = binding.call.arguments();
    const auto keywords = binding.call.keywords();
    budget_.spend((1 + parameters.size()) * (1 + keywords.size()));
    if (arguments.size() > parameters.size())
        fail("{} takes {} argument{}, not {}", binding.callee, parameters.size(), parameters.size() == 1 ? "" : "s",
             arguments.size());
    std::vector<const Value *> given(parameters.size());
    for (std::size_t i = 0; i < arguments.size(); ++i)
        given[i] = &arguments[i];
    for (const NamedValue &keyword : keywords) {
        const auto found = std::find_if(parameters.begin(), parameters.end(),
                                        [&](const Node &parameter) { return parameter.word == keyword.name; });
        if (found == parameters.end())
            fail("{} has no parameter '{}'", binding.callee, keyword.name);
        if (std::exchange(given[found - parameters.begin()], &keyword.value) != nullptr)
            fail("{} is given '{}' twice", binding.callee, keyword.name);
    }

    const Place call_place = place_;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        const Node &parameter = parameters[i];
        place_ = scope_->frame == 0 ? Place{0, parameter.offset} : call_place;
        const Value *value = given[i] != nullptr ? given[i] : given_value(*scope_, parameter.word);
        if (value == nullptr && parameter.first == 0)
            fail("{} needs a value for '{}'", binding.callee, parameter.word);
        assign({Form::name, {}, parameter.offset, 0, 0, parameter.word},
               value != nullptr ? *value : evaluate(node(parameter.first)), 0);
    }
}

TextData Renderer::expand(Scope scope, const Binding &binding, NodeId body) {
    if (expansions_ > max_nesting)
        fail("snippets and modules are nested more than {} deep, which is the limit", max_nesting);
    budget_.spend(32);
    const Place call_place = place_;
    scope.caller = scope_;
    scope.serial = next_serial();
    scope.frame = static_cast<std::uint32_t>(frames_.size());
    frames_.push_back({scope.syntax.document, call_place});

    TextData out{{}, {}, serial_};
    if (scope.frame == 0) {
        out.text.reserve(scope.syntax.document->text->size() * 5 / 4);
        out.spans.reserve(64);
    }
    const Override nesting(expansions_, expansions_ + 1);
    const Override current_scope(scope_, &scope);
    const Override current_out(out_, &out);
    if (scope.outer == nullptr) {
        budget_.spend_elements(2 * scope.syntax.definitions.size());
        for (const NodeId id : scope.syntax.definitions)
            scope.locals.emplace_back(node(id).word, Value(std::make_shared<const Definition>(scope.serial, id)));
    }
    bind(binding);
    execute(node(body));
    place_ = call_place;
    return out;
}

const Syntax &Renderer::syntax_of(const Piece &piece) {
    if (piece.syntax)
        return *piece.syntax;
    if (const auto known = files_.find(piece.path); known != files_.end())
        return known->second;
    if (environment_.read_file == nullptr)
        fail("{} is a file, and no files can be read here", piece.description());
    return files_.emplace(piece.path, parse({piece.path, environment_.read_file(piece.path)})).first->second;
}

Value Renderer::expand_snippet(const Piece &snippet, const TemplateCall &call) {
    const Syntax &syntax = syntax_of(snippet);
    return Inside::of(expand({syntax, snippet.options.values},
                             {snippet.description(), snippet.options.parameters, syntax.parameters, call},
                             syntax.body));
}

Value Renderer::expand_definition(std::uint64_t scope_serial, NodeId definition, const TemplateCall &call) {
    const Scope *owner = scope_;
    while (owner != nullptr && owner->serial != scope_serial)
        owner = owner->caller;
    if (owner == nullptr)
        fail("a <%def> is called after its template has ended");
    const Syntax &syntax = owner->syntax;
    const Node &self = syntax.nodes[definition];
    return Inside::of(expand({syntax, {}, owner}, {self.word, {}, self.first, call}, syntax.nodes[self.first].next));
}

TextData Renderer::replay(const ModuleText &cached) {
    budget_.spend(32 * cached.frames.size() + 4 * cached.spans.size());
    const auto first = static_cast<std::uint32_t>(frames_.size());
    for (const auto &[document, used_at] : cached.frames)
        frames_.push_back({document, {used_at.frame + first, used_at.offset}});
    frames_[first].used_at = place_;
    TextData body{cached.text, cached.spans, serial_};
    for (Span &span : body.spans)
        span.place.frame += first;
    return body;
}

TextData Renderer::expand_module(const Piece &module, const std::string &prefix, const TemplateCall &call) {
    std::string key = has_no_arguments(call) ? module_text_key(module, prefix, environment_.device) : "";
    if (const auto cached = key.empty() ? nullptr : find_module_text(key))
        return replay(*cached);

    const auto first = static_cast<std::uint32_t>(frames_.size());
    const std::size_t uses_before = module_uses_;
    const Syntax &syntax = syntax_of(module);
    Scope scope{syntax, module.options.values};
    scope.locals.emplace_back("prefix", prefix);
    TextData body = expand(std::move(scope), {module.description(), module.options.parameters, syntax.parameters, call},
                           syntax.body);

    // The text of one that uses other modules holds their prefixes, which depend on the rest of the program.
    if (!key.empty() && module_uses_ == uses_before) {
        ModuleText cached{body.text, body.spans, {frames_.begin() + first, frames_.end()}};
        cached.frames[0].used_at = {first, 0};
        for (Frame &frame : cached.frames)
            frame.used_at.frame -= first;
        for (Span &span : cached.spans)
            span.place.frame -= first;
        cache_module_text(std::move(key), std::move(cached));
    }
    return body;
}

std::string Renderer::add_module(const Piece &module, const TemplateCall &call) {
    ++module_uses_;
    const bool is_bare = has_no_arguments(call);
    if (const auto known = prefix_of_module_.find(module.shared_from_this());
        is_bare && known != prefix_of_module_.end())
        return known->second;

    const std::size_t number = module_count_++;
    const std::string prefix = module_prefix(number, module.options.name);
    TextData body = expand_module(module, prefix, call);

    // Modules that differ in nothing but their number are one, however each was made.
    const std::string nameless = module.options.name + '\0' + support::replace_all(body.text, prefix, "\1");
    const auto [entry, is_new] = prefix_of_text_.emplace(support::hash(nameless), prefix);
    if (is_new && !body.text.empty()) {
        if (!body.text.ends_with('\n'))
            body.text += '\n';
        budget_.spend_text(body.text.size(), modules_.text.size() + body.text.size());
        for (const Span &span : body.spans)
            modules_.spans.push_back(
                {static_cast<std::uint32_t>(modules_.text.size() + span.start), span.place, span.is_copy});
        modules_.text += body.text;
    } else if (!is_new && module_count_ == number + 1) {
        module_count_ = number;
    }
    if (is_bare)
        prefix_of_module_.emplace(module.shared_from_this(), entry->second);
    return entry->second;
}

} // namespace hotkern::templates
