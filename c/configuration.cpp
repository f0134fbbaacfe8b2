// Log functions, and one library's own settings.

#include "handles.hpp"

using namespace hotkern;
using namespace hotkern::c;

namespace {

LogFunction log_function_of(hotkern_log_function function, void *user) {
    if (function == nullptr)
        return {};
    return [=](LogLevel level, std::string_view message) {
        function(user, level == LogLevel::warn, std::string(message).c_str());
    };
}

CacheSettings settings_with(const hotkern_cache_settings &changes) {
    require_known_size("the hotkern_cache_settings", changes);
    CacheSettings settings = cache_settings();
    const auto change = [](std::string &field, const char *text) { field = text != nullptr ? text : field; };
    change(settings.folder, changes.folder);
    change(settings.remote, changes.remote);
    change(settings.remote_secret, changes.remote_secret);
    if (changes.max_size != 0)
        settings.max_size = changes.max_size;
    if (changes.sets_mode != 0)
        settings.mode = enumerator<CacheMode::require>(changes.mode, "hotkern_cache_mode");
    return settings;
}

} // namespace

hotkern_status hotkern_set_log_function(hotkern_log_function function, void *user) {
    return guarded([&] { set_log_function(log_function_of(function, user)); });
}

hotkern_status hotkern_configuration_create(const hotkern_cache_settings *settings,
                                            hotkern_configuration **configuration) {
    return create(configuration,
                  [&] { return Configuration(settings != nullptr ? settings_with(*settings) : cache_settings()); });
}

hotkern_status hotkern_configuration_use_bundle(const hotkern_configuration *configuration,
                                                const hotkern_bundle *bundle) {
    return guarded([&] { HOTKERN_GIVEN(configuration)->use_bundle(*HOTKERN_GIVEN(bundle)); });
}

hotkern_status hotkern_configuration_set_log_function(const hotkern_configuration *configuration,
                                                      hotkern_log_function function, void *user) {
    return guarded([&] { HOTKERN_GIVEN(configuration)->set_log_function(log_function_of(function, user)); });
}

hotkern_status hotkern_configuration_bundle_of_this_run(const hotkern_configuration *configuration,
                                                        hotkern_bundle **bundle) {
    return create(bundle, [&] { return HOTKERN_GIVEN(configuration)->bundle_of_this_run(); });
}

void hotkern_configuration_release(hotkern_configuration *configuration) {
    delete configuration;
}

hotkern_status hotkern_context_with(const hotkern_context *context, const hotkern_configuration *configuration,
                                    hotkern_context **configured) {
    return create(configured, [&] { return HOTKERN_GIVEN(context)->with(*HOTKERN_GIVEN(configuration)); });
}

hotkern_status hotkern_options_set_configuration(hotkern_options *options, const hotkern_configuration *configuration) {
    return guarded([&] { HOTKERN_GIVEN(options)->configuration = Configuration(*HOTKERN_GIVEN(configuration)); });
}
