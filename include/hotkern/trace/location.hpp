#pragma once

#include <hotkern/error.hpp>

#include <string>

namespace hotkern {

namespace detail {

/// A place in the host's source. As a default argument, `here()` is the place of the call.
struct Location {
    const char *file = "";
    unsigned line = 0;

    static constexpr Location here(const char *file = __builtin_FILE(), unsigned line = __builtin_LINE()) {
        return {file, line};
    }
};

/// An error whose message begins with a place in the host's source.
template <class Base>
class HOTKERN_API Located : public Base {
public:
    Located(const Location &where, const std::string &problem)
        : Base(where.file + (':' + std::to_string(where.line)) + ": " + problem), file_(where.file), line_(where.line) {
    }

    const char *file() const noexcept { return file_.what(); }
    unsigned line() const noexcept { return line_; }

private:
    std::runtime_error file_; // a string whose copy cannot throw
    unsigned line_;
};

} // namespace detail

/// A traced function breaks a rule of the language, or the device's compiler refused its text.
class HOTKERN_API TraceError : public detail::Located<BuildError> {
public:
    using Located::Located;
};

/// A kernel in checked mode used an index that is out of bounds.
class HOTKERN_API BoundsError : public detail::Located<Error> {
public:
    using Located::Located;
};

} // namespace hotkern
