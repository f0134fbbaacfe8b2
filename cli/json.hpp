#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

namespace hotkern::cli {

/// A JSON value. It keeps nlohmann-json, which is slow to compile, to one file.
///
///     Json::object().set("entries", 3).set("files", Json::list().add("a.cl")).print();
class Json {
public:
    static Json object();
    static Json list();

    /// From the text of a JSON value, such as the library gives.
    static Json parse(std::string_view text);

    Json(std::nullptr_t);
    /// Bytes that are not UTF-8 are printed as U+FFFD.
    Json(std::string_view text);
    Json(const std::string &text) : Json(std::string_view(text)) {}
    Json(const char *text) : Json(std::string_view(text)) {}
    Json(bool value);
    /// Reads back exactly. NaN and infinities become the strings "nan", "inf" and "-inf".
    Json(double value);
    Json(std::int64_t value);
    Json(std::uint64_t value);
    template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
    Json(T value) : Json(static_cast<std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>>(value)) {}

    Json(const Json &other);
    Json(Json &&other) noexcept;
    Json &operator=(Json other) noexcept;
    ~Json();

    /// Members keep the order in which they are set.
    Json &set(std::string_view name, Json value);
    Json &add(Json element);

    /// As one line on standard output.
    void print() const;

private:
    struct Value;
    std::unique_ptr<Value> value_;
};

} // namespace hotkern::cli
