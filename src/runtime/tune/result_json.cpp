// Apart from the rest, since nlohmann/json is slow to compile.

#include <hotkern/tune_options.hpp>

#include "tune/points.hpp"

#include <nlohmann/json.hpp>

namespace hotkern {

namespace {

using Json = nlohmann::ordered_json;

Json json_of(const TemplateValue &value) {
    Json list = Json::array();
    switch (value.kind()) {
    case TemplateValue::Kind::none:
        return nullptr;
    case TemplateValue::Kind::boolean:
        return value.as_bool();
    case TemplateValue::Kind::integer:
        return value.as_real() < 0 ? Json(value.as_integer()) : Json(value.as_unsigned());
    case TemplateValue::Kind::real:
        return value.as_real();
    case TemplateValue::Kind::list:
        for (const TemplateValue &element : value.as_list())
            list.push_back(json_of(element));
        return list;
    default:
        return tuning::value_text(value);
    }
}

Json json_of(const SpacePoint &point) {
    Json object = Json::object();
    for (const auto &[name, value] : point.values())
        object[name] = json_of(value);
    return object;
}

} // namespace

std::string TuneResult::json() const {
    Json list = Json::array();
    for (const Trial &trial : trials)
        list.push_back({{"point", json_of(trial.point)},
                        {"outcome", to_string(trial.outcome)},
                        {"milliseconds", trial.milliseconds}, // infinity becomes null
                        {"runs", trial.runs},
                        {"seconds", trial.seconds},
                        {"message", trial.message}});
    const Json all = {{"kernel", kernel},
                      {"problem", problem},
                      {"device", device},
                      {"key", key},
                      {"cache", to_string(cache)},
                      {"best", json_of(best)},
                      {"milliseconds", milliseconds},
                      {"new_trials", new_trials},
                      {"seconds", seconds},
                      {"trials", std::move(list)}};
    return all.dump(-1, ' ', false, Json::error_handler_t::replace);
}

} // namespace hotkern
