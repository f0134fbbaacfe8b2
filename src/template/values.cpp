#include "template/values.hpp"

#include "template/c_types.hpp"

#include <hotkern/define.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace hotkern::templates {

namespace {

void require_kind(const Value &value, bool fits, const char *wanted) {
    if (!fits)
        fail("{} is needed here, not {}", wanted, describe(value));
}

class HostFunction final : public TemplateObject {
public:
    explicit HostFunction(detail::ErasedFunction function) : function_(std::move(function)) {}

    std::string description() const override { return "a function"; }
    std::optional<Value> call(const TemplateCall &call) const override { return function_(call); }

private:
    detail::ErasedFunction function_;
};

} // namespace

Integer integer_of(const Value &value) {
    require_kind(value, is_whole(value), "an integer");
    return Inside::integer(value);
}

const Value *field_of(const Value &record, std::string_view name) {
    const auto &data = Inside::data<ListData>(record);
    for (std::size_t i = data.names.size(); i-- > 0;)
        if (data.names[i].as_text() == name)
            return &data.elements[i];
    return nullptr;
}

std::string describe(const Value &value) {
    constexpr const char *names[] = {"None",     "a boolean", "an integer", "a float", "a complex number",
                                     "a string", "a list",    "a record",   "a type"};
    return value.kind() == Kind::object ? object_of(value).description() : names[static_cast<int>(value.kind())];
}

std::string integer_text(Integer number, unsigned base) {
    char digits[130];
    char *const end = digits + sizeof digits;
    if (number >= INT64_MIN && number <= INT64_MAX)
        return {digits, std::to_chars(digits, end, static_cast<std::int64_t>(number), static_cast<int>(base)).ptr};
    char *first = end;
    auto rest = static_cast<Inside::Bits>(number);
    for (rest = number < 0 ? -rest : rest; rest != 0; rest /= base)
        *--first = "0123456789abcdef"[rest % base];
    if (number < 0)
        *--first = '-';
    return {first, end};
}

std::string real_text(double number, bool is_single) {
    if (is_single)
        return detail::float_literal(static_cast<float>(number));
    if (!std::isfinite(number))
        return detail::float_literal(number);
    char digits[40];
    const double size = std::abs(number);
    const bool is_plain = size == 0 || (size >= 1e-4 && size < 1e16);
    const auto format = is_plain ? std::chars_format::fixed : std::chars_format::scientific;
    std::string text(digits, std::to_chars(digits, digits + sizeof digits, number, format).ptr);
    return is_plain && text.find('.') == std::string::npos ? text + ".0" : text;
}

} // namespace hotkern::templates

namespace hotkern {

using templates::Inside;
using templates::ListData;
using templates::require_kind;
using templates::TextData;

TemplateValue detail::ValueAccess::of(TextData data) {
    TemplateValue value;
    value.kind_ = TemplateValue::Kind::text;
    value.shared_ = std::make_shared<TextData>(std::move(data));
    return value;
}

TemplateValue detail::ValueAccess::of(TemplateValue::Kind kind, ListData list) {
    for (const TemplateValue &element : list.elements)
        if (element.kind_ == TemplateValue::Kind::list || element.kind_ == TemplateValue::Kind::record)
            list.depth = std::max(list.depth, data<ListData>(element).depth + 1);
    if (list.depth > templates::max_nesting)
        templates::fail("lists are nested more than {} deep, which is the limit", templates::max_nesting);
    TemplateValue value;
    value.kind_ = kind;
    value.shared_ = std::make_shared<ListData>(std::move(list));
    return value;
}

bool detail::ValueAccess::append(TemplateValue &whole, const TemplateValue &more) {
    if (whole.shared_.use_count() != 1)
        return false;
    if (whole.kind_ == TemplateValue::Kind::text) {
        auto &text = const_cast<TextData &>(data<TextData>(whole));
        text.text += more.as_text();
        text.spans.clear();
    } else {
        auto &list = const_cast<ListData &>(data<ListData>(whole));
        list.elements.insert(list.elements.end(), more.as_list().begin(), more.as_list().end());
        list.depth = std::max(list.depth, data<ListData>(more).depth);
    }
    return true;
}

TemplateValue detail::ValueAccess::complex(double real, double imaginary) {
    TemplateValue value(real);
    value.kind_ = TemplateValue::Kind::complex;
    value.number_.parts[1] = imaginary;
    return value;
}

TemplateValue detail::make_template_function(ErasedFunction function) {
    if (!function)
        templates::fail("template_function: the function is empty");
    return TemplateValue(std::make_shared<const templates::HostFunction>(std::move(function)));
}

void detail::throw_out_of_range(const TemplateValue &value, const Type &type) {
    templates::fail("{} does not fit {}", templates::integer_text(Inside::integer(value)), templates::type_word(type));
}

TemplateValue::TemplateValue(std::string text) : TemplateValue(Inside::of(TextData{std::move(text)})) {}

TemplateValue::TemplateValue(const Type &type) : kind_(Kind::type) {
    number_.type = &type;
}

TemplateValue::TemplateValue(std::shared_ptr<const TemplateObject> object)
    : kind_(object ? Kind::object : Kind::none), shared_(std::move(object)) {}

TemplateValue TemplateValue::list(std::vector<TemplateValue> elements) {
    return Inside::of(Kind::list, {std::move(elements), {}});
}

TemplateValue TemplateValue::tuple(std::vector<TemplateValue> elements) {
    return Inside::of(Kind::list, {.elements = std::move(elements), .names = {}, .is_tuple = true});
}

bool TemplateValue::is_tuple() const {
    return kind_ == Kind::list && Inside::data<ListData>(*this).is_tuple;
}

TemplateValue TemplateValue::record(std::vector<NamedValue> fields) {
    ListData data;
    for (NamedValue &field : fields) {
        data.names.emplace_back(std::move(field.name));
        data.elements.push_back(std::move(field.value));
    }
    return Inside::of(Kind::record, std::move(data));
}

bool TemplateValue::as_bool() const {
    switch (kind_) {
    case Kind::none:
        return false;
    case Kind::boolean:
    case Kind::integer:
        return Inside::integer(*this) != 0;
    case Kind::real:
    case Kind::complex:
        return as_complex() != std::pair(0.0, 0.0);
    case Kind::text:
        return !as_text().empty();
    case Kind::list:
    case Kind::record:
        return !Inside::data<ListData>(*this).elements.empty();
    case Kind::type:
        return true;
    case Kind::object:
        break;
    }
    return templates::object_of(*this).is_true();
}

std::int64_t TemplateValue::as_integer() const {
    const templates::Integer number = templates::integer_of(*this);
    if (number < INT64_MIN || number > INT64_MAX)
        detail::throw_out_of_range(*this, type_of<std::int64_t>());
    return static_cast<std::int64_t>(number);
}

std::uint64_t TemplateValue::as_unsigned() const {
    const templates::Integer number = templates::integer_of(*this);
    if (number < 0 || number > UINT64_MAX)
        detail::throw_out_of_range(*this, type_of<std::uint64_t>());
    return static_cast<std::uint64_t>(number);
}

double TemplateValue::as_real() const {
    require_kind(*this, templates::is_number(*this), "a real number");
    return kind_ == Kind::real ? number_.parts[0] : static_cast<double>(Inside::integer(*this));
}

std::pair<double, double> TemplateValue::as_complex() const {
    return kind_ == Kind::complex ? std::pair(number_.parts[0], number_.parts[1]) : std::pair(as_real(), 0.0);
}

const std::string &TemplateValue::as_text() const {
    require_kind(*this, kind_ == Kind::text, "a string");
    return Inside::data<TextData>(*this).text;
}

const std::vector<TemplateValue> &TemplateValue::as_list() const {
    require_kind(*this, kind_ == Kind::list, "a list");
    return Inside::data<ListData>(*this).elements;
}

std::vector<NamedValue> TemplateValue::as_record() const {
    require_kind(*this, kind_ == Kind::record, "a record");
    const auto &data = Inside::data<ListData>(*this);
    std::vector<NamedValue> fields;
    fields.reserve(data.names.size());
    for (std::size_t i = 0; i < data.names.size(); ++i)
        fields.push_back({data.names[i].as_text(), data.elements[i]});
    return fields;
}

const Type &TemplateValue::as_type() const {
    if (kind_ == Kind::text) {
        if (const Type *named = templates::type_named(as_text()))
            return *named;
        templates::fail("'{:.40}' names no type; write one of i8 to i64, u8 to u64, f16, f32, f64, c64 and c128",
                        as_text());
    }
    require_kind(*this, kind_ == Kind::type, "a type");
    return *number_.type;
}

std::shared_ptr<const TemplateObject> TemplateValue::as_object() const {
    require_kind(*this, kind_ == Kind::object, "an object");
    return std::static_pointer_cast<const TemplateObject>(shared_);
}

TemplateObject::~TemplateObject() = default;

std::optional<TemplateValue> TemplateObject::attribute(std::string_view) const {
    return {};
}

std::optional<TemplateValue> TemplateObject::item(const TemplateValue &) const {
    return {};
}

std::optional<TemplateValue> TemplateObject::call(const TemplateCall &) const {
    return {};
}

std::optional<TemplateValue> TemplateObject::text(const TemplateCall &) const {
    return {};
}

std::optional<std::vector<TemplateValue>> TemplateObject::elements() const {
    return {};
}

bool TemplateObject::is_true() const {
    return true;
}

bool TemplateObject::equals(const TemplateValue &other) const {
    return other.kind() == TemplateValue::Kind::object && &templates::object_of(other) == this;
}

} // namespace hotkern
