#pragma once

#include <hotkern/export.hpp>
#include <hotkern/type.hpp>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace hotkern {

struct NamedValue;
class TemplateObject;

namespace detail {
struct ValueAccess;
}

/// What a template's expression stands for. Immutable, cheap to copy, and safe to share among threads.
/// Functions, snippets and modules are in module.hpp.
class HOTKERN_API TemplateValue {
public:
    /// What a value is. Functions, snippets and modules are objects.
    enum class Kind : std::uint8_t { none, boolean, integer, real, complex, text, list, record, type, object };

    TemplateValue() = default; ///< `None`

    /// A `float` stays one: `${x}` gives `0.5f`, where a `double` gives `0.5`.
    template <class Number, std::enable_if_t<std::is_arithmetic_v<Number>, int> = 0>
    TemplateValue(Number number) {
        if constexpr (std::is_floating_point_v<Number>) {
            kind_ = Kind::real;
            is_single_ = std::is_same_v<Number, float>;
            number_.parts[0] = static_cast<double>(number);
        } else {
            kind_ = std::is_same_v<Number, bool> ? Kind::boolean : Kind::integer;
            number_.words[0] = static_cast<std::uint64_t>(+number);
            if constexpr (std::is_signed_v<Number>)
                number_.words[1] = number < 0 ? UINT64_MAX : 0;
        }
    }

    /// A complex number, which keeps its precision.
    template <ComplexNumber Complex>
    TemplateValue(const Complex &number) : TemplateValue(number.real()) {
        kind_ = Kind::complex;
        number_.parts[1] = number.imag();
    }

    /// Text is put in as it is, and never rendered again.
    TemplateValue(std::string text);
    TemplateValue(std::string_view text) : TemplateValue(std::string(text)) {} ///< As for a string
    TemplateValue(const char *text) : TemplateValue(std::string(text)) {}      ///< As for a string

    /// From `type_of`. `${T}` gives its name in device code, and declares it if it is a described struct.
    TemplateValue(const Type &type);
    TemplateValue(const Type &&) = delete; ///< A Type must last

    /// A list.
    template <class Element>
    TemplateValue(const std::vector<Element> &elements)
        : TemplateValue(list(std::vector<TemplateValue>(elements.begin(), elements.end()))) {}

    /// An object whose behaviour the host defines.
    explicit TemplateValue(std::shared_ptr<const TemplateObject> object);

    /// A list of values of any kinds.
    static TemplateValue list(std::vector<TemplateValue> elements);

    /// A list in every way, which a Python function is given as a tuple.
    static TemplateValue tuple(std::vector<TemplateValue> elements);

    /// Its fields are read as `r.name` or `r["name"]`.
    static TemplateValue record(std::vector<NamedValue> fields);

    /// As `--set` reads it: a number, True, False, a quoted string, a type such as f32 or a list of these.
    /// Anything else is text.
    static TemplateValue parse(std::string_view text);

    /// What it is.
    Kind kind() const { return kind_; }

    /// Whether it is a list that was made as a tuple.
    bool is_tuple() const;

    // Each throws ArgumentError if the value is of another kind or out of range.
    bool as_bool() const;                              ///< Any value is true or false, as in Python
    std::int64_t as_integer() const;                   ///< Of an integer that fits
    std::uint64_t as_unsigned() const;                 ///< Of an integer that is not negative
    double as_real() const;                            ///< Of any number but a complex one
    std::pair<double, double> as_complex() const;      ///< Of any number
    const std::string &as_text() const;                ///< Valid while the value lives
    const std::vector<TemplateValue> &as_list() const; ///< Valid while the value lives
    std::vector<NamedValue> as_record() const;         ///< A copy of its fields
    const Type &as_type() const;                       ///< Text that names a type, such as "f32" or "float", counts too
    std::shared_ptr<const TemplateObject> as_object() const; ///< Of a function, snippet, module or host's object

private:
    friend detail::ValueAccess;

    Kind kind_ = Kind::none;
    bool is_single_ = false;
    union {
        std::uint64_t words[2];
        double parts[2];
        const Type *type;
    } number_{};
    std::shared_ptr<const void> shared_;
};

/// A template's value, a keyword argument or a record's field.
struct NamedValue {
    std::string name;    ///< As the template spells it
    TemplateValue value; ///< What it stands for
};

} // namespace hotkern
