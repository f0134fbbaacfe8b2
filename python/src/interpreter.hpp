#pragma once

#include <hotkern/error.hpp>
#include <hotkern/event.hpp>
#include <hotkern/log.hpp>
#include <hotkern/queue.hpp>

#include <nanobind/nanobind.h>

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Where the library's threads, waits and messages meet the interpreter.

namespace hotkern::python {

namespace nb = nanobind;

/// `from module import name`.
nb::object imported(const char *module, const char *name);

/// A str of bytes that should be UTF-8, such as a compiler's log. Those that are not are replaced.
nb::str text_of(std::string_view text);

/// Sets Python's error from the exception that is being handled. Returns null.
PyObject *raise_in_python() noexcept;

/// A reference that any thread may drop, without the GIL and after the interpreter has ended too.
using Kept = std::shared_ptr<PyObject>;
Kept keep(nb::handle object);

/// Hands each message to `function(level, message)` on a Python thread; with null, to the process's Python log.
LogFunction log_function_calling(Kept function);

/// Keeps `object` alive until the events are done.
void keep_until(std::vector<Event> events, nb::handle object);

/// Releases the GIL for its lifetime.
class ReleasedGil {
public:
    ReleasedGil() : thread_(PyEval_SaveThread()) {}
    ReleasedGil(const ReleasedGil &) = delete;
    ReleasedGil &operator=(const ReleasedGil &) = delete;
    ~ReleasedGil();

private:
    PyThreadState *thread_;
};

/// Runs `work` on this thread, without the GIL. The library's warnings then become this call's Python warnings.
void run_without_gil(const std::function<void()> &work);

/// The same, but Ctrl-C ends the wait with KeyboardInterrupt. `work` then goes on alone, so it must own all that it
/// uses, and the process waits for it before a normal exit.
void run_interruptibly(std::function<void()> work);

/// As `run_without_gil`, for work that is quick unless it calls into Python. Where it would, it is given up.
void try_without_python(const std::function<void()> &work);

/// Waits without the GIL until `ends_within(a short time)` is true. Ctrl-C ends the wait, and a long compile is
/// shown meanwhile.
void wait_in_steps(const std::function<bool(std::chrono::milliseconds)> &ends_within);

/// `run` is one of the functions here that run work.
template <class Run, class Work>
auto result_of(Run run, Work work) {
    const auto result = std::make_shared<std::optional<decltype(work())>>();
    run([result, work = std::move(work)] { result->emplace(work()); });
    return std::move(**result);
}

template <class Work>
auto without_gil(Work work) {
    return result_of(run_without_gil, std::move(work));
}

template <class Work>
auto interruptibly(Work work) {
    return result_of(run_interruptibly, std::move(work));
}

/// These wait without the GIL, and Ctrl-C ends the wait.
void wait_for_events(const std::vector<Event> &events);
void wait_for_queue(const Queue &queue);

/// What Python code raised when the library called it. It is raised again, or becomes the cause of the library's error.
struct CallbackFailure : std::runtime_error {
    CallbackFailure(const std::string &message, Kept raised) : runtime_error(message), exception(std::move(raised)) {}
    Kept exception;
};

/// Runs `work` with the GIL, from any thread. Throws CallbackFailure for a Python exception, and Error if the build
/// was interrupted or the interpreter is ending.
void call_into_python(const std::function<void()> &work);

/// A copy of the running code's context variables.
Kept copy_of_context();

/// The same as `call_into_python`. On a thread of the library's, which has no caller, `work` runs in a copy of
/// `context`.
void call_into_python_in(const Kept &context, const std::function<void()> &work);

template <class Work>
auto with_gil(Work work) {
    return result_of(call_into_python, std::move(work));
}

} // namespace hotkern::python
