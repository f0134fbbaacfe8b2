#pragma once

#include <hotkern/export.hpp>

#include <stdexcept>
#include <string>

namespace hotkern {

/// The base of everything that hotkern throws. The message says what failed, where, and what to do.
class HOTKERN_API Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A program could not be built. The message holds the compiler's log, with the user's own files and lines.
class HOTKERN_API BuildError : public Error {
public:
    using Error::Error;
};

/// A call was refused before it reached the device: an argument, a size or a handle does not fit.
class HOTKERN_API ArgumentError : public Error {
public:
    using Error::Error;
};

/// No device fits, or a driver reported a failure.
class HOTKERN_API DeviceError : public Error {
public:
    /// `code` is the driver's, if a driver reported the failure.
    explicit DeviceError(const std::string &message, int code = 0) : Error(message), code_(code) {}

    /// The driver's `cl_int` or `CUresult`; 0 where the failure is not a driver's.
    int code() const noexcept { return code_; }

private:
    int code_;
};

} // namespace hotkern
