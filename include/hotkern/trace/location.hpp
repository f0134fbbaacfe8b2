#pragma once

#include <hotkern/error.hpp>

#include <string>

namespace hotkern {

/// A line of the host's source. Functions take one as a default argument, so that errors can name the caller's line.
struct SourceLocation {
    const char *file = ""; ///< As the host's compiler was given it
    unsigned line = 0;     ///< Counted from 1; 0 if it is not known

    /// As a default argument, this is the location of the call.
    static constexpr SourceLocation here(const char *file = __builtin_FILE(), unsigned line = __builtin_LINE()) {
        return {file, line};
    }
};

/// An error whose message begins with a file and a line of the host's source.
template <class Base>
class HOTKERN_API LocatedError : public Base {
public:
    /// The message is "file:line: problem".
    LocatedError(const SourceLocation &where, const std::string &problem)
        : Base(where.file + (':' + std::to_string(where.line)) + ": " + problem), file_(where.file), line_(where.line) {
    }

    /// The host's source file.
    const char *file() const noexcept { return file_.what(); }
    /// The line in that file.
    unsigned line() const noexcept { return line_; }

private:
    std::runtime_error file_; // a string whose copy cannot throw
    unsigned line_;
};

/// A traced function breaks a rule of the language, or the device's compiler refused its text.
class HOTKERN_API TraceError : public LocatedError<BuildError> {
public:
    using LocatedError::LocatedError;
};

/// A kernel in checked mode used an index that is out of bounds, or made an integer division that has no result.
class HOTKERN_API BoundsError : public LocatedError<Error> {
public:
    using LocatedError::LocatedError;
};

} // namespace hotkern
