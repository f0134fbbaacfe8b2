#include "handles.hpp"

#include <cxxabi.h>
#include <fmt/core.h>

namespace hotkern::c {

namespace {

struct LastError {
    std::string message;
    const char *text = "";
    int driver_code = 0;
};

thread_local LastError last_error;

hotkern_status failed(hotkern_status status, const char *message, int driver_code = 0) {
    last_error.driver_code = driver_code;
    try {
        last_error.text = last_error.message.assign(message).c_str();
    } catch (const std::bad_alloc &) {
        last_error.text = "there is no memory left for this error's message";
    }
    return status;
}

} // namespace

hotkern_status status_of_exception() {
    try {
        throw;
    } catch (const BuildError &error) {
        return failed(HOTKERN_BUILD_ERROR, error.what());
    } catch (const ArgumentError &error) {
        return failed(HOTKERN_ARGUMENT_ERROR, error.what());
    } catch (const DeviceError &error) {
        return failed(HOTKERN_DEVICE_ERROR, error.what(), error.code());
    } catch (const std::bad_alloc &) {
        return failed(HOTKERN_OUT_OF_HOST_MEMORY, "the host is out of memory");
    } catch (const std::exception &error) {
        return failed(HOTKERN_ERROR, error.what());
    } catch (const abi::__forced_unwind &) {
        throw; // the thread is being cancelled, and the process ends if that is stopped
    } catch (...) {
        return failed(HOTKERN_ERROR, "a function of the host's threw an exception");
    }
}

void refuse_null(const char *name) {
    throw ArgumentError(fmt::format("{} is null", name));
}

void refuse_enumerator(const char *name, long long value) {
    throw ArgumentError(fmt::format("{} is no {}", value, name));
}

void refuse_later_members(const char *name) {
    throw ArgumentError(fmt::format("{} sets members of a later release than the loaded library", name));
}

void refuse_struct_size(const char *name, std::size_t size) {
    throw ArgumentError(fmt::format("{} has the size {}. Set its member `size` to its sizeof", name, size));
}

} // namespace hotkern::c

const char *hotkern_last_error() {
    return hotkern::c::last_error.text;
}

int hotkern_last_driver_code() {
    return hotkern::c::last_error.driver_code;
}

const char *hotkern_version() {
    return hotkern::version();
}
