#pragma once

namespace hotkern::support {

/// The process's one `T`, made at first use and never destroyed, so that objects which outlive `main` can use it.
template <class T>
T &forever() {
    static T *const instance = new T;
    return *instance;
}

} // namespace hotkern::support
