#pragma once

#include "call.hpp"

#include <hotkern/tune.hpp>

// The compiled half of `hk.tune`. hotkern/_tune.py is the other.

namespace hotkern::python {

/// The variables that a tuned kernel's functions read on the host. Needs the GIL.
class WatchedVariables {
public:
    /// `find()` gives what `_size_functions.watches` does. It is called at the first use, when the variables exist.
    explicit WatchedVariables(nb::handle find) : find_(keep(find)) {}

    /// False for good once one has changed, or if the functions read more than variables.
    bool are_unchanged();

private:
    struct Watch {
        PyObject *owner, *key, *expected; ///< Borrowed from `found_`
    };

    Kept find_, found_;
    std::vector<Watch> watches_;
    bool has_changed_ = false;
};

struct PythonTuned {
    detail::Tuner tuner;
    mutable WatchedVariables variables;
    Kept space;  ///< A hotkern.Space, or None
    Kept traced; ///< Of a decorated kernel, the `_Traced` that makes its jobs; else null
    /// How many arguments a decorated kernel's call has if it needs no binding; SIZE_MAX if every call does.
    mutable std::size_t usual_count = SIZE_MAX;
    /// By position, classes whose instances were found to be no constants. Guarded by the GIL.
    mutable PyTypeObject *last_types[16] = {};
};

/// A call's arguments as the user gave them, for the user's functions. TunedArguments::front_end points to it.
using GivenObjects = std::span<PyObject *const>;

/// `space` is as in PythonTuned.
nb::object point_to_python(nb::handle space, const SpacePoint &point);
nb::object result_to_python(nb::handle space, const TuneResult &result);

/// From a hotkern.Space, with its values as a template's.
Space space_from(nb::handle space);

/// From the attributes of a `_tune._Options`.
TuneOptions tune_options_from(nb::handle options, nb::handle space);

void bind_tune_results(nb::module_ &module);

} // namespace hotkern::python

HOTKERN_CALLABLE_CLASS(hotkern::python::PythonTuned, "TunedKernel");
