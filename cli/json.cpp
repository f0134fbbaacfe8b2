#include "json.hpp"

#include "console.hpp"

#include <nlohmann/json.hpp>

#include <cmath>

namespace hotkern::cli {

struct Json::Value {
    nlohmann::ordered_json json;
};

Json::Json(std::nullptr_t) : value_(std::make_unique<Value>()) {}

Json Json::object() {
    Json result(nullptr);
    result.value_->json = nlohmann::ordered_json::object();
    return result;
}

Json Json::list() {
    Json result(nullptr);
    result.value_->json = nlohmann::ordered_json::array();
    return result;
}

Json Json::parse(std::string_view text) {
    Json result(nullptr);
    result.value_->json = nlohmann::ordered_json::parse(text);
    return result;
}

Json::Json(std::string_view text) : Json(nullptr) {
    value_->json = std::string(text);
}

Json::Json(bool value) : Json(nullptr) {
    value_->json = value;
}

Json::Json(double value) : Json(nullptr) {
    if (std::isfinite(value))
        value_->json = value;
    else
        value_->json = std::isnan(value) ? "nan" : value > 0 ? "inf" : "-inf";
}

Json::Json(std::int64_t value) : Json(nullptr) {
    value_->json = value;
}

Json::Json(std::uint64_t value) : Json(nullptr) {
    value_->json = value;
}

Json::Json(const Json &other) : value_(std::make_unique<Value>(*other.value_)) {}
Json::Json(Json &&other) noexcept = default;
Json::~Json() = default;

Json &Json::operator=(Json other) noexcept {
    value_ = std::move(other.value_);
    return *this;
}

Json &Json::set(std::string_view name, Json value) {
    value_->json[std::string(name)] = std::move(value.value_->json);
    return *this;
}

Json &Json::add(Json element) {
    value_->json.push_back(std::move(element.value_->json));
    return *this;
}

void Json::print() const {
    print_line(value_->json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

} // namespace hotkern::cli
