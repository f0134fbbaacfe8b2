#include "dialect/types.hpp"
#include "template/c_types.hpp"
#include "template/operators.hpp"
#include "template/renderer.hpp"

#include <hotkern/define.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace hotkern::templates {

namespace {

const Type &own_type(const Value &value) {
    const Scalar precision = Inside::is_single(value) ? Scalar::f32 : Scalar::f64;
    if (value.kind() == Kind::real)
        return type_of(precision);
    if (value.kind() == Kind::complex)
        return complex_type_of(precision);
    if (!is_whole(value))
        fail("{} has no literal", describe(value));
    const Integer number = Inside::integer(value);
    return type_of(number >= INT32_MIN && number <= INT32_MAX ? Scalar::i32
                   : number <= INT64_MAX                      ? Scalar::i64
                                                              : Scalar::u64);
}

class LiteralWriter {
public:
    LiteralWriter(Api api, Budget &budget) : language_(dialect::of(api)), budget_(budget) {}

    std::string take() { return std::move(text_); }

    void write(const Value &value, const Type *given) {
        const bool is_list = value.kind() == Kind::list;
        const bool has_parts = given != nullptr && (given->name != nullptr || given->kind == TypeKind::vector);
        if (is_list && (!has_parts || is_list_of(value, *given)))
            return write_braced(value.as_list().size(), [&](std::size_t i) { write(value.as_list()[i], given); });
        const Type &type = given != nullptr ? *given : own_type(value);
        if (type.name != nullptr)
            write_struct(value, type);
        else if (type.kind == TypeKind::complex)
            write_lanes(Value::list({value.as_complex().first, value.as_complex().second}), type);
        else if (type.kind == TypeKind::vector)
            write_lanes(value, type);
        else if (type.kind == TypeKind::scalar)
            add(is_floating(type.scalar) ? real_literal(value.as_real(), type) : integer_literal(value, type));
        else
            fail("the type {} has no literal; describe it with HOTKERN_STRUCT", type_word(type));
    }

private:
    /// Whether a list holds whole vectors or structs, and not the parts of one.
    static bool is_list_of(const Value &list, const Type &type) {
        return type.name != nullptr || list.as_list().empty() || list.as_list()[0].kind() == Kind::list;
    }

    void add(std::string_view text) {
        budget_.spend_text(text.size(), text_.size() + text.size());
        text_ += text;
    }

    template <class WriteElement>
    void write_separated(std::size_t count, WriteElement write_element) {
        for (std::size_t i = 0; i < count; ++i) {
            add(i == 0 ? "" : ", ");
            write_element(i);
        }
    }

    template <class WriteElement>
    void write_braced(std::size_t count, WriteElement write_element) {
        const Override braced(in_initialiser_, true);
        add("{");
        write_separated(count, write_element);
        add("}");
    }

    void write_lanes(const Value &lanes, const Type &type) {
        if (lanes.as_list().size() != type.lanes)
            fail("{} has {} lanes, not {}", type_word(type), type.lanes, lanes.as_list().size());
        const auto write_lane = [&](std::size_t i) { write(lanes.as_list()[i], &type_of(type.scalar)); };
        // A constructor is no constant expression on CUDA, so a table could not be made of them.
        if (in_initialiser_)
            return write_braced(type.lanes, write_lane);
        const std::string name = dialect::type_name(type, language_);
        add(fmt::format("({}(", language_.vector_constructor(name)));
        write_separated(type.lanes, write_lane);
        add("))");
    }

    void write_struct(const Value &record, const Type &type) {
        if (record.kind() != Kind::record)
            fail("a literal of {} needs a record of its members, not {}", type.name, describe(record));
        const std::vector<dialect::StructSlot> slots = dialect::struct_slots(type, language_);
        write_braced(slots.size(), [&](std::size_t i) {
            const Member &member = slots[i].member;
            if (slots[i].gap != 0)
                return add("{0}");
            if (dialect::is_half(member.type->scalar))
                fail("{} has no literal, since not every device has a type for its member '{}'", type.name,
                     member.name);
            write(item_of(record, member.name, budget_), member.type);
        });
    }

    static std::string real_literal(double number, const Type &type) {
        // From here on, rounding to float gives infinity.
        const bool overflows = type.scalar != Scalar::f64 && std::abs(number) >= 0x1.ffffffp127;
        if (std::isfinite(number) && (overflows || (type.scalar == Scalar::f16 && std::isinf(Half(number)))))
            fail("{} does not fit {}", real_text(number, false), type_word(type));
        const std::string text = type.scalar == Scalar::f64   ? detail::float_literal(number)
                                 : type.scalar == Scalar::f16 ? detail::float_literal(static_cast<float>(Half(number)))
                                                              : detail::float_literal(static_cast<float>(number));
        return text.starts_with('-') ? "(" + text + ")" : text;
    }

    std::string integer_literal(const Value &value, const Type &type) const {
        const Integer number = integer_of(value);
        const unsigned bits = type.scalar == Scalar::boolean ? 1 : 8 * type.size - (is_signed(type.scalar) ? 1 : 0);
        const Integer end = Integer{1} << bits;
        if (number >= end || number < (is_signed(type.scalar) ? -end : 0))
            detail::throw_out_of_range(value, type);
        if (type.size < 4 && in_initialiser_)
            return integer_text(number);
        if (type.size < 4)
            return fmt::format("(({}){})", dialect::type_name(type, language_), integer_text(number));
        const std::string suffix =
            fmt::format("{}{}", is_signed(type.scalar) ? "" : "U", type.size == 4 ? "" : language_.long_suffix());
        if (number == -end) // its digits alone would have a wider type
            return fmt::format("({}{} - 1)", integer_text(number + 1), suffix);
        return number < 0 ? fmt::format("({}{})", integer_text(number), suffix) : integer_text(number) + suffix;
    }

    const dialect::Dialect &language_;
    Budget &budget_;
    std::string text_;
    bool in_initialiser_ = false;
};

template <class T>
T stored_at(const char *bytes) {
    T value;
    std::memcpy(&value, bytes, sizeof value);
    return value;
}

Value read_scalar(Scalar scalar, const char *bytes) {
    if (scalar == Scalar::f64)
        return stored_at<double>(bytes);
    if (scalar == Scalar::f32)
        return stored_at<float>(bytes);
    if (scalar == Scalar::f16)
        return static_cast<float>(stored_at<Half>(bytes));
    if (scalar == Scalar::bf16)
        return std::bit_cast<float>(std::uint32_t{stored_at<std::uint16_t>(bytes)} << 16);
    const unsigned size = type_of(scalar).size;
    const Integer number = size == 1   ? stored_at<std::uint8_t>(bytes)
                           : size == 2 ? stored_at<std::uint16_t>(bytes)
                           : size == 4 ? stored_at<std::uint32_t>(bytes)
                                       : stored_at<std::uint64_t>(bytes);
    const Integer span = Integer{1} << (8 * size);
    return Inside::of(is_signed(scalar) && number >= span / 2 ? number - span : number);
}

/// One value, or nested lists of them where there are extents.
Value read_stored(const Type &type, const char *bytes, std::span<const std::size_t> extents = {}) {
    Values parts;
    if (!extents.empty()) {
        std::size_t stride = type.size;
        for (const std::size_t extent : extents.subspan(1))
            stride *= extent;
        for (std::size_t i = 0; i < extents[0]; ++i)
            parts.push_back(read_stored(type, bytes + i * stride, extents.subspan(1)));
        return Value::list(std::move(parts));
    }
    if (type.name != nullptr) {
        std::vector<NamedValue> fields;
        for (const Member &member : std::span(type.members, type.member_count)) {
            const std::vector<std::size_t> shape(member.extents, std::find(member.extents, member.extents + 3, 0));
            fields.push_back({member.name, read_stored(*member.type, bytes + member.offset, shape)});
        }
        return Value::record(std::move(fields));
    }
    if (type.kind == TypeKind::untyped || type.kind == TypeKind::structure)
        fail("literal: {} has no literal; describe it with HOTKERN_STRUCT", to_string(type));
    for (std::size_t lane = 0; lane < type.lanes; ++lane)
        parts.push_back(read_scalar(type.scalar, bytes + lane * type_of(type.scalar).size));
    if (type.kind == TypeKind::complex)
        return Inside::complex(parts[0].as_real(), parts[1].as_real());
    return type.kind == TypeKind::scalar ? parts[0] : Value::list(std::move(parts));
}

class TypedLiteral final : public TemplateObject {
public:
    TypedLiteral(const Type &type, Value value) : type_(type), value_(std::move(value)) {}

    std::string description() const override { return "a literal of " + type_word(type_); }

    std::optional<Value> attribute(std::string_view name) const override {
        return name == "type" ? Value(type_) : name == "value" ? value_ : std::optional<Value>();
    }

    std::optional<Value> text(const TemplateCall &call) const override {
        return c_literal(value_, &type_, call.device().api, Inside::renderer(call).budget());
    }

private:
    const Type &type_;
    Value value_;
};

Value typed_literal(const Type &type, const void *bytes, std::span<const std::size_t> extents) {
    return Value(
        std::make_shared<const TypedLiteral>(type, read_stored(type, static_cast<const char *>(bytes), extents)));
}

} // namespace

std::string c_literal(const Value &value, const Type *type, Api api, Budget &budget) {
    LiteralWriter writer(api, budget);
    writer.write(value, type);
    return writer.take();
}

} // namespace hotkern::templates

namespace hotkern {

TemplateValue literal(const Type &type, const void *bytes) {
    return templates::typed_literal(type, bytes, {});
}

TemplateValue literal(const Type &type, const void *bytes, std::size_t count) {
    return templates::typed_literal(type, bytes, {&count, 1});
}

} // namespace hotkern
