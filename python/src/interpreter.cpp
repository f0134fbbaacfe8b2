#include "interpreter.hpp"

#include "bindings.hpp"
#include "casters.hpp"

#include <hotkern/async.hpp>
#include <hotkern/log.hpp>
#include <hotkern/program.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <deque>
#include <mutex>
#include <thread>
#include <unistd.h>
#include <utility>

namespace hotkern::python {

namespace {

using namespace std::chrono_literals;

constexpr auto signal_check_interval = 20ms;
/// A wait that is over within this time is cheaper without a second thread.
constexpr auto polling_time = 300us;

struct Message {
    LogLevel level;
    std::string text;
    Kept function; ///< Null for the process's log
};

/// Work on a thread of its own, which its caller may walk away from.
struct Job {
    std::mutex mutex;
    std::condition_variable finished;
    bool done = false;
    std::exception_ptr failure;
    std::vector<Message> messages;
    std::atomic<bool> abandoned{false};
    Kept context;                       ///< A copy of the caller's context variables
    unsigned long thread_in_python = 0; ///< Guarded by the GIL
};

struct InFlight {
    std::vector<Event> events;
    Kept object;
};

struct Interpreter {
    std::atomic<bool> ending{false};
    std::atomic<int> callbacks{0};
    std::deque<InFlight> in_flight; ///< Guarded by the GIL

    // What the library's own threads leave for a Python thread to do. They never wait for the GIL.
    std::mutex mutex;
    std::atomic<bool> has_chores{false};
    std::vector<Message> messages;
    std::vector<PyObject *> dropped;
};

Interpreter &interpreter = *new Interpreter; // the library's threads use it until the very end
thread_local std::vector<Message> *call_messages = nullptr;
thread_local Job *own_job = nullptr;
thread_local bool python_is_barred = false;

struct NeedsPython {};

/// An interpreter that is ending stops the threads that ask for the GIL by unwinding them, which C++ cannot survive.
template <class Take>
auto take_gil(Take take) noexcept {
    try {
        return take();
    } catch (...) {
        for (;;)
            ::pause();
    }
}

void deliver(const std::vector<Message> &messages) {
    for (const Message &message : messages)
        (message.function ? nb::borrow(message.function.get())
                          : imported("hotkern._log", "deliver"))(message.level, text_of(message.text));
}

void do_chores() {
    if (!interpreter.has_chores.exchange(false))
        return;
    std::unique_lock lock(interpreter.mutex);
    const std::vector<Message> messages = std::exchange(interpreter.messages, {});
    const std::vector<PyObject *> dropped = std::exchange(interpreter.dropped, {});
    lock.unlock();
    for (PyObject *object : dropped)
        Py_DECREF(object);
    deliver(messages);
}

int do_chores_unasked(void *) {
    try {
        do_chores();
    } catch (nb::python_error &error) {
        error.discard_as_unraisable("hotkern's log");
    }
    return 0;
}

/// False if the interpreter is ending.
template <class Chore>
bool leave_chore(std::vector<Chore> &list, Chore chore) {
    const std::lock_guard lock(interpreter.mutex);
    if (interpreter.ending)
        return false;
    list.push_back(std::move(chore));
    if (!interpreter.has_chores.exchange(true))
        Py_AddPendingCall(do_chores_unasked, nullptr);
    return true;
}

void log_to_python(const Message &message) {
    if (call_messages != nullptr && (own_job == nullptr || !own_job->abandoned))
        call_messages->push_back(message);
    else if (!leave_chore(interpreter.messages, message))
        std::fprintf(stderr, "hotkern: %s%s\n", message.level == LogLevel::warn ? "warning: " : "",
                     message.text.c_str());
}

void drop_reference(PyObject *object) {
    if (interpreter.ending)
        return;
    if (PyGILState_GetThisThreadState() == nullptr) {
        leave_chore(interpreter.dropped, object);
        return;
    }
    const PyGILState_STATE state = take_gil(PyGILState_Ensure);
    Py_DECREF(object);
    PyGILState_Release(state);
}

bool all_done(const std::vector<Event> &events) {
    return std::all_of(events.begin(), events.end(), [](const Event &event) { return event.done(); });
}

bool is_over(const InFlight &entry) {
    try {
        return all_done(entry.events);
    } catch (const Error &) {
        return true;
    }
}

/// Dropping an object may run Python code that comes back here, so each leaves the list first.
void forget_oldest_finished() {
    while (!interpreter.in_flight.empty() && is_over(interpreter.in_flight.front())) {
        const InFlight oldest = std::move(interpreter.in_flight.front());
        interpreter.in_flight.pop_front();
    }
}

void forget_finished() {
    if (interpreter.in_flight.empty())
        return;
    for (InFlight &entry : std::exchange(interpreter.in_flight, {}))
        if (!is_over(entry))
            interpreter.in_flight.push_back(std::move(entry));
}

std::exception_ptr run_collecting(const std::function<void()> &work, std::vector<Message> &messages) {
    std::vector<Message> *const outer = std::exchange(call_messages, &messages);
    std::exception_ptr failure;
    try {
        work();
    } catch (...) {
        failure = std::current_exception();
    }
    call_messages = outer;
    return failure;
}

void conclude(const std::vector<Message> &messages, const std::exception_ptr &failure) {
    deliver(messages);
    do_chores();
    if (failure)
        std::rethrow_exception(failure);
}

bool gets_signals() {
    thread_local const bool is_main = ::gettid() == ::getpid();
    return is_main && !interpreter.ending;
}

void run_beside(std::function<void()> work) {
    const auto job = std::make_shared<Job>();
    job->context = copy_of_context();
    std::thread([job, work = std::move(work)]() mutable {
        own_job = job.get();
        job->failure = run_collecting(std::exchange(work, nullptr), job->messages);
        const std::lock_guard lock(job->mutex);
        job->done = true;
        job->finished.notify_one();
    }).detach();

    try {
        wait_in_steps([&](std::chrono::milliseconds step) {
            std::unique_lock lock(job->mutex);
            return job->finished.wait_for(lock, step, [&] { return job->done; });
        });
    } catch (const nb::python_error &) {
        job->abandoned = true;
        if (job->thread_in_python != 0)
            PyThreadState_SetAsyncExc(job->thread_in_python, PyExc_KeyboardInterrupt);
        throw;
    }
    conclude(job->messages, job->failure);
}

/// What `work` throws comes out as it is, without passing through Python.
void run_in_context(nb::handle context, const std::function<void()> &work) {
    std::exception_ptr failure;
    context.attr("run")(nb::cpp_function([&] {
        try {
            work();
        } catch (...) {
            failure = std::current_exception();
        }
    }));
    if (failure)
        std::rethrow_exception(failure);
}

/// Shows, about once a second, which compile a wait is for.
class SignOfLife {
public:
    void step() {
        if (++steps_ % (1s / signal_check_interval) != 0)
            return;
        const std::vector<RunningCompile> compiles = running_compiles();
        if (compiles.empty())
            return;
        if (!display_)
            display_ = imported("hotkern._progress", "LongBuild")();
        display_.attr("show")(text_of(compiles[0].name), compiles[0].seconds);
    }

    void end() {
        if (display_)
            display_.attr("end")();
    }

private:
    long steps_ = 0;
    nb::object display_;
};

void end_interpreter() {
    {
        const std::lock_guard lock(interpreter.mutex);
        interpreter.ending = true;
    }
    do_chores_unasked(nullptr);
    const ReleasedGil released;
    for (int round = 0; round < 100 && interpreter.callbacks != 0; ++round)
        std::this_thread::sleep_for(signal_check_interval);
}

} // namespace

nb::object imported(const char *module, const char *name) {
    const nb::object loaded = nb::steal(PyImport_GetModule(nb::str(module).ptr()));
    return nb::getattr(loaded ? loaded : nb::module_::import_(module), name);
}

nb::str text_of(std::string_view text) {
    PyObject *decoded = PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace");
    if (decoded == nullptr)
        throw nb::python_error();
    return nb::steal<nb::str>(decoded);
}

Kept keep(nb::handle object) {
    return {object.inc_ref().ptr(), drop_reference};
}

LogFunction log_function_calling(Kept function) {
    return [function = std::move(function)](LogLevel level, std::string_view text) {
        log_to_python({level, std::string(text), function});
    };
}

void keep_until(std::vector<Event> events, nb::handle object) {
    forget_oldest_finished();
    interpreter.in_flight.push_back({std::move(events), keep(object)});
}

ReleasedGil::~ReleasedGil() {
    take_gil([&] { PyEval_RestoreThread(thread_); });
}

void run_without_gil(const std::function<void()> &work) {
    std::vector<Message> messages;
    std::exception_ptr failure;
    {
        const ReleasedGil released;
        failure = run_collecting(work, messages);
    }
    conclude(messages, failure);
}

void run_interruptibly(std::function<void()> work) {
    if (!gets_signals())
        return run_without_gil(work);
    // After Ctrl-C the work goes on, and a compiler must not see its static objects destroyed.
    run_beside(detail::awaited_by_exit(std::move(work)));
}

void try_without_python(const std::function<void()> &work) {
    struct Barred {
        bool outer = std::exchange(python_is_barred, true);
        ~Barred() { python_is_barred = outer; }
    };
    run_without_gil([&] {
        const Barred barred;
        try {
            work();
        } catch (const NeedsPython &) {
            return;
        }
    });
}

void wait_in_steps(const std::function<bool(std::chrono::milliseconds)> &ends_within) {
    SignOfLife sign;
    while (!without_gil([&] { return ends_within(signal_check_interval); })) {
        if (PyErr_CheckSignals() != 0)
            throw nb::python_error();
        sign.step();
    }
    sign.end();
}

void wait_for_events(const std::vector<Event> &events) {
    const auto block = [events] {
        for (const Event &event : events)
            event.wait();
    };
    const auto ends_soon = [&] {
        const ReleasedGil released;
        const auto deadline = std::chrono::steady_clock::now() + polling_time;
        while (!all_done(events)) {
            if (std::chrono::steady_clock::now() > deadline)
                return false;
            std::this_thread::yield();
        }
        return true;
    };
    if (!gets_signals())
        run_without_gil(block);
    else if (!ends_soon())
        run_beside(block);
    forget_finished();
}

void wait_for_queue(const Queue &queue) {
    if (gets_signals())
        wait_for_events({queue.mark()});
    run_without_gil([&] { queue.finish(); });
    forget_finished();
}

void call_into_python(const std::function<void()> &work) {
    if (python_is_barred)
        throw NeedsPython{};
    struct Inside {
        Inside() { ++interpreter.callbacks; }
        ~Inside() { --interpreter.callbacks; }
    } const inside;
    if (interpreter.ending && (Py_IsInitialized() == 0 || PyGILState_GetThisThreadState() == nullptr))
        throw Error("Python has ended");

    struct Holding {
        PyGILState_STATE state = take_gil(PyGILState_Ensure);
        unsigned long outer =
            own_job != nullptr ? std::exchange(own_job->thread_in_python, PyThread_get_thread_ident()) : 0;
        ~Holding() {
            if (own_job != nullptr)
                own_job->thread_in_python = outer;
            PyGILState_Release(state);
        }
    } const holding;
    if (own_job != nullptr && own_job->abandoned)
        throw Error("the build was interrupted");
    try {
        if (own_job != nullptr && holding.outer == 0)
            run_in_context(own_job->context.get(), work);
        else
            work();
    } catch (const nb::python_error &error) {
        const nb::str summary = nb::str("{}: {}").format(error.type().attr("__name__"), error.value());
        throw CallbackFailure(summary.c_str(), keep(error.value()));
    }
}

Kept copy_of_context() {
    return keep(imported("contextvars", "copy_context")());
}

void call_into_python_in(const Kept &context, const std::function<void()> &work) {
    if (own_job != nullptr || Py_IsInitialized() == 0 || PyGILState_GetThisThreadState() != nullptr)
        return call_into_python(work);
    call_into_python([&] { run_in_context(nb::handle(context.get()).attr("copy")(), work); });
}

void bind_interpreter(nb::module_ &module) {
    set_log_function(log_function_calling(nullptr));
    imported("atexit", "register")(nb::cpp_function(end_interpreter));
    module.def("set_log_level", set_log_level, "level"_a, "Overrides HOTKERN_LOG.");
}

} // namespace hotkern::python
