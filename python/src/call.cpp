#include "call.hpp"

#include "multi.hpp"
#include "tensor_maps.hpp"
#include "tensors.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <utility>

namespace hotkern::python {

namespace {

using detail::Passed;
using detail::RawArgument;

struct SizeKeyword {
    const char *name;
    Range Launch::*range;
};

constexpr SizeKeyword size_keywords[] = {{"global_size", &Launch::global},   {"local_size", &Launch::local},
                                         {"at_least", &Launch::at_least},    {"groups", &Launch::groups},
                                         {"global_offset", &Launch::offset}, {"cluster", &Launch::cluster}};
enum Keyword : std::size_t {
    wait_for_keyword = std::size(size_keywords),
    event_keyword,
    cooperative_keyword,
    dependent_keyword,
    no_keyword
};

struct NumpyScalar {
    PyTypeObject *python_type;
    const Type *type;
    Passed passed;
};

/// Guarded by the GIL.
struct Known {
    PyObject *keywords[no_keyword] = {};
    PyTypeObject *queue = nullptr;
    PyTypeObject *array = nullptr;
    PyTypeObject *buffer = nullptr;
    PyTypeObject *argument = nullptr;
    PyTypeObject *tensor_map = nullptr;
    NumpyScalar scalars[32] = {}; ///< Those met so far, so that NumPy is not imported before the user does
    std::size_t scalar_count = 0;
} known;

template <class T>
const T *instance_in(PyObject *object, PyTypeObject *type) {
    return Py_TYPE(object) == type && nb::inst_ready(object) ? nb::inst_ptr<T>(object) : nullptr;
}

std::size_t keyword_of(PyObject *name) {
    for (std::size_t index = 0; index != no_keyword; ++index)
        if (name == known.keywords[index])
            return index;
    std::size_t index = 0; // a name that was put together at run time is not interned
    while (index != no_keyword && PyUnicode_Compare(name, known.keywords[index]) != 0)
        ++index;
    return index;
}

template <class T>
bool put(T value, Passed passed, RawArgument &raw, Arguments::Cell &cell) {
    std::memcpy(cell.bytes, &value, sizeof value);
    raw = {{cell.bytes}, &type_of<T>(), passed, false};
    return true;
}

bool erase_float(double value, Scalar expected, RawArgument &raw, Arguments::Cell &cell) {
    if (expected == Scalar::f32 && std::fabs(value) <= FLT_MAX)
        return put(static_cast<float>(value), Passed::exact_value, raw, cell);
    return put(value, Passed::number, raw, cell);
}

bool erase_integer(PyObject *object, Scalar expected, RawArgument &raw, Arguments::Cell &cell) {
    int overflow = 0;
    const std::int64_t value = PyLong_AsLongLongAndOverflow(object, &overflow);
    if (overflow == 0) {
        if (expected == Scalar::i32 && std::in_range<std::int32_t>(value))
            return put(static_cast<std::int32_t>(value), Passed::exact_value, raw, cell);
        if (expected == Scalar::u32 && std::in_range<std::uint32_t>(value))
            return put(static_cast<std::uint32_t>(value), Passed::exact_value, raw, cell);
        if (expected == Scalar::u64 && value >= 0)
            return put(static_cast<std::uint64_t>(value), Passed::exact_value, raw, cell);
        return put(value, Passed::number, raw, cell);
    }
    if (const std::uint64_t large = PyLong_AsUnsignedLongLong(object); PyErr_Occurred() == nullptr)
        return put(large, Passed::number, raw, cell);
    PyErr_Clear();
    if (const double huge = PyLong_AsDouble(object); PyErr_Occurred() == nullptr)
        return put(huge, Passed::number, raw, cell);
    PyErr_Clear();
    throw ArgumentError("an integer argument is too large for any parameter");
}

template <class T>
bool erase_instance(PyObject *object, PyTypeObject *type, RawArgument &raw) {
    const T *instance = instance_in<T>(object, type);
    if (instance != nullptr)
        detail::erase_into(raw, const_cast<T &>(*instance));
    return instance != nullptr;
}

/// False for an object that must be adapted first.
bool erase_object(PyObject *object, Scalar expected, RawArgument &raw, Arguments::Cell &cell) {
    PyTypeObject *const type = Py_TYPE(object);
    if (type == &PyFloat_Type)
        return erase_float(PyFloat_AsDouble(object), expected, raw, cell);
    if (type == &PyLong_Type)
        return erase_integer(object, expected, raw, cell);
    if (erase_instance<AnyArray>(object, known.array, raw) || erase_instance<Buffer>(object, known.buffer, raw) ||
        erase_instance<Argument>(object, known.argument, raw))
        return true;
    for (const NumpyScalar &scalar : std::span(known.scalars, known.scalar_count))
        if (type == scalar.python_type) {
            raw = {{object + 1}, scalar.type, scalar.passed, false}; // NumPy's ABI: the value follows the header
            return true;
        }
    if (type == &PyBool_Type)
        return put(object == Py_True, Passed::value, raw, cell);
    if (type == &PyComplex_Type) {
        const double parts[] = {PyComplex_RealAsDouble(object), PyComplex_ImagAsDouble(object)};
        std::memcpy(cell.bytes, parts, sizeof parts);
        raw = {{cell.bytes}, &complex_type_of(Scalar::f64), Passed::number, false};
        return true;
    }
    if (object == Py_None)
        detail::erase_into(raw, nullptr);
    return object == Py_None;
}

bool is_plain_argument(PyObject *object) {
    const PyTypeObject *const type = Py_TYPE(object);
    return type == &PyLong_Type || type == &PyFloat_Type || object == Py_None || type == known.array;
}

void learn_numpy_scalar(nb::handle object, const Type &type, Passed passed) {
    const bool is_number = type.kind == TypeKind::scalar || type.kind == TypeKind::complex;
    if (is_number && known.scalar_count != std::size(known.scalars) &&
        nb::isinstance(object, imported("numpy", "generic")))
        known.scalars[known.scalar_count++] = {reinterpret_cast<PyTypeObject *>(object.type().inc_ref().ptr()), &type,
                                               passed};
}

template <class T>
PyTypeObject *class_of() {
    return reinterpret_cast<PyTypeObject *>(nb::type<T>().ptr());
}

} // namespace

void prepare_calls() {
    for (std::size_t index = 0; index < std::size(size_keywords); ++index)
        known.keywords[index] = PyUnicode_InternFromString(size_keywords[index].name);
    known.keywords[wait_for_keyword] = PyUnicode_InternFromString("wait_for");
    known.keywords[event_keyword] = PyUnicode_InternFromString("event");
    known.keywords[cooperative_keyword] = PyUnicode_InternFromString("cooperative");
    known.keywords[dependent_keyword] = PyUnicode_InternFromString("dependent");
    known.tensor_map = class_of<PythonTensorMap>();
    known.queue = class_of<Queue>();
    multi_queue_class = class_of<MultiQueue>();
    known.array = class_of<AnyArray>();
    known.buffer = class_of<Buffer>();
    known.argument = class_of<Argument>();
}

PackedCall::PackedCall(const nb::args &arguments, const nb::kwargs &keywords)
    : count_(arguments.size()), names_(nb::tuple(keywords.keys())) {
    for (const nb::handle argument : arguments)
        values_.push_back(argument.ptr());
    for (const auto &[name, value] : keywords)
        values_.push_back(value.ptr());
}

Queue queue_from(nb::handle queue) {
    if (const auto *own = instance_in<Queue>(queue.ptr(), known.queue))
        return *own;
    return nb::cast<Queue>(imported("hotkern._interop", "as_queue")(queue));
}

bool is_of_queue_class(PyObject *object) {
    return Py_TYPE(object) == known.queue || foreign_class_of(object).is_stream();
}

Target::Target(const Call &call, const char *what, Term term) : arguments(call.arguments, call.count) {
    if (arguments.empty())
        throw nb::type_error((std::string(what) + " takes a queue as its first argument").c_str());
    PyObject *const first = arguments[0];
    if (const auto *own = instance_in<Queue>(first, known.queue)) {
        queue_ = own;
    } else if (const ForeignClass kind = foreign_class_of(first); kind.is_stream()) {
        const Stream stream = stream_from(kind, first);
        found_ = term == Term::lasting ? lasting_queue_over(stream) : queue_over(stream);
    } else if (kind.is_array() || is_plain_argument(first) || Py_TYPE(first) == known.tensor_map ||
               !nb::cast<bool>(imported("hotkern._interop", "is_queue")(nb::handle(first)))) {
        has_no_queue = true;
        find_queue(term);
    } else {
        found_ = queue_from(first);
    }
    arguments = arguments.subspan(has_no_queue ? 0 : 1);
}

bool Target::take_stream_of(nb::handle array, Term term) {
    const ForeignClass lender = foreign_class_of(array);
    if (!lender.is_array()) {
        const auto *const map = instance_in<PythonTensorMap>(array.ptr(), known.tensor_map);
        return map != nullptr && take_stream_of(map->array, term);
    }
    const DLDevice device = first_array.emplace(lender, array).device;
    if (device.device_type != kDLCUDA && device.device_type != kDLCUDAManaged && device.device_type != kDLOpenCL)
        throw ArgumentError("the " + type_name_of(array) + " is on " + name_of_place(device) +
                            ", where hotkern runs no kernels. Move it to a GPU");
    const std::optional<Stream> stream = current_stream(lender, array, device);
    if (stream) {
        found_ = term == Term::lasting ? lasting_queue_over(*stream) : queue_over(*stream);
        current = lender;
    }
    return stream.has_value();
}

void Target::find_queue(Term term) {
    for (PyObject *const argument : arguments)
        if (!is_plain_argument(argument) && take_stream_of(argument, term))
            return;
    for (PyObject *const argument : arguments) {
        const nb::object home = imported("hotkern._borrow", "home_of")(nb::handle(argument));
        const bool is_found = nb::try_cast(home, found_) || take_stream_of(home, term);
        first_array.reset(); // `home` goes
        if (is_found)
            return;
    }
    throw ArgumentError("a queue is needed as the first argument (hotkern's, PyOpenCL's, or a stream of PyTorch or "
                        "CuPy), not a " +
                        type_name_of(arguments[0]) + ". It can be left out only where another library's array has one");
}

EventList events_from(nb::handle events, const Queue &queue) {
    EventList list;
    const auto add = [&](nb::handle event) {
        if (nb::isinstance<Event>(event))
            list.push_back(nb::cast<Event>(event));
        else if (!event.is_none())
            list.push_back(nb::cast<Event>(imported("hotkern._interop", "as_event")(queue, event)));
    };
    if (events.is_none() || nb::isinstance<Event>(events) || !nb::hasattr(events, "__iter__"))
        add(events);
    else
        for (const nb::handle event : events)
            add(event);
    return list;
}

Range range_from(nb::handle sizes, const char *what) {
    Range range;
    const auto add_plain = [&](PyObject *size) {
        int overflow = 0;
        const long long value = Py_TYPE(size) == &PyLong_Type ? PyLong_AsLongLongAndOverflow(size, &overflow) : -1;
        range.sizes[range.rank++] = static_cast<std::size_t>(value);
        return value >= 0;
    };
    if (sizes.is_none())
        return range;
    if (Py_TYPE(sizes.ptr()) != &PyTuple_Type) {
        if (add_plain(sizes.ptr()))
            return range;
    } else if (const Py_ssize_t rank = PyTuple_Size(sizes.ptr()); rank <= 3) {
        while (range.rank < rank && add_plain(PyTuple_GetItem(sizes.ptr(), range.rank)))
            if (range.rank == rank)
                return range;
    }
    const std::vector<std::size_t> all = sizes_from(sizes, what);
    if (all.empty() || all.size() > 3)
        throw ArgumentError(std::string(what) + " takes one to three sizes, not " + std::to_string(all.size()));
    range.rank = static_cast<unsigned>(all.size());
    std::copy(all.begin(), all.end(), range.sizes);
    return range;
}

Range Launch::*range_named(nb::handle keyword) {
    const std::size_t index = keyword_of(keyword.ptr());
    return index < std::size(size_keywords) ? size_keywords[index].range : nullptr;
}

LaunchKeywords::LaunchKeywords(const Queue &queue, const Call &call,
                               const std::function<void(nb::handle, nb::handle)> *other) {
    const Py_ssize_t count = call.keywords != nullptr ? PyTuple_Size(call.keywords) : 0;
    for (Py_ssize_t index = 0; index < count; ++index) {
        PyObject *const name = PyTuple_GetItem(call.keywords, index);
        const nb::handle value = call.arguments[call.count + index];
        const std::size_t keyword = keyword_of(name);
        if (keyword < std::size(size_keywords))
            launch.*size_keywords[keyword].range = range_from(value, size_keywords[keyword].name);
        else if (keyword == wait_for_keyword)
            launch.wait_for = events_from(value, queue);
        else if (keyword == event_keyword)
            launch.signal = cast_as<bool>(value, "event", "True or False") ? &event : nullptr;
        else if (keyword == cooperative_keyword)
            launch.cooperative = cast_as<bool>(value, "cooperative", "True or False");
        else if (keyword == dependent_keyword)
            launch.dependent = cast_as<bool>(value, "dependent", "True or False");
        else if (other != nullptr)
            (*other)(name, value);
        else
            throw nb::type_error(
                nb::str("a launch has no keyword {!r}. It takes global_size, at_least, groups, "
                        "local_size, global_offset, cluster, cooperative, dependent, wait_for and event")
                    .format(nb::handle(name))
                    .c_str());
    }
}

Arguments::Arguments(const Queue &queue, std::span<PyObject *const> objects, std::span<const Scalar> expected,
                     Term term, const ArrayReading *read)
    : queue_(queue), term_(term), read_(read), size_(objects.size()) {
    if (size_ > on_stack) {
        raw_ = (many_raw_ = std::make_unique<RawArgument[]>(size_)).get();
        cells_ = (many_cells_ = std::make_unique<Cell[]>(size_)).get();
    }
    std::size_t parameter = 0;
    for (std::size_t index = 0; index < size_; ++index) {
        const Scalar scalar = parameter < expected.size() ? expected[parameter] : Scalar::none;
        if (!erase_object(objects[index], scalar, raw_[index], cells_[index]))
            take_other(objects[index], index);
        const Passed passed = raw_[index].passed;
        parameter += detail::has_offset(passed) ? 2 : 1;
        if (passed == Passed::local) // it may fill no parameter
            expected = {};
    }
    if (Loans::has_viewed_tensors())
        note_viewed_tensors();
}

void Arguments::take_other(nb::handle object, std::size_t index) {
    const bool is_read = read_ != nullptr && read_->source.is(object);
    if (const ForeignClass lender = is_read ? read_->lender : foreign_class_of(object); lender.is_array()) {
        if (!loans_)
            loans_ = Loans::make();
        try {
            raw_[index] = is_read ? loans_->borrow(queue_, *read_, index, term_)
                                  : loans_->borrow(queue_, {lender, object}, index, term_);
        } catch (const ArgumentError &error) {
            throw ArgumentError("argument " + std::to_string(index) + ": " + error.what());
        }
        return;
    }
    if (const auto *const map = instance_in<PythonTensorMap>(object.ptr(), known.tensor_map))
        return take_tensor_map(*map, index);
    const Untraced untraced;
    if (!adapted_)
        adapted_ = nb::list();
    const nb::object adapted = imported("hotkern._arguments", "adapt")(object, queue_, index, adapted_);
    if (erase_object(adapted.ptr(), Scalar::none, raw_[index], cells_[index])) {
        if (detail::is_value(raw_[index].passed))
            learn_numpy_scalar(object, *raw_[index].type, raw_[index].passed);
    } else if (foreign_class_of(adapted).is_array() || Py_TYPE(adapted.ptr()) == known.tensor_map) {
        take_other(adapted, index);
    } else {
        throw ArgumentError("a kernel cannot take this " + type_name_of(adapted));
    }
}

void Arguments::take_tensor_map(const PythonTensorMap &given, std::size_t index) {
    if (given.is_lent) {
        take_other(given.array, index);
        if (loans().back().memory != given.memory)
            throw ArgumentError("argument " + std::to_string(index) +
                                ": the array has been given other memory since its tensor map was made. Make it again");
    }
    detail::erase_into(raw_[index], given.map);
}

void Arguments::note_viewed_tensors() {
    for (std::size_t index = 0; index < size_; ++index) {
        if (!detail::is_view(raw_[index].passed) || is_ordered_loan(loans(), index))
            continue;
        if (const nb::handle tensor = Loans::tensor_behind(raw_[index])) {
            if (!loans_)
                loans_ = Loans::make();
            loans_->add_viewed(tensor, index);
        }
    }
}

void Arguments::move_own_arrays() const {
    for (std::size_t index = 0; index < size_; ++index)
        if (detail::is_view(raw_[index].passed) && !is_ordered_loan(loans(), index)) {
            const ReleasedGil released;
            detail::move_to_queue(queue_, raw_[index]);
        }
}

BoundArguments Arguments::bound(const Target &target, std::vector<bool> written) const {
    if (std::ranges::any_of(loans(), is_described))
        wait_for_lenders(queue_, loans());
    BoundArguments made{owned(), std::move(written), {}, target.has_no_queue};
    made.add_loans(loans());
    return made;
}

std::vector<Argument> Arguments::owned() const {
    std::vector<Argument> list;
    for (const RawArgument &raw : std::span(raw_, size_))
        list.push_back(detail::own(raw));
    return list;
}

std::vector<Argument> lasting_arguments(const Queue &queue, std::span<PyObject *const> objects) {
    const Arguments arguments(queue, objects, {}, Term::lasting);
    wait_for_lenders(queue, arguments.loans());
    return arguments.owned();
}

Argument argument_from(nb::handle object, const Queue &queue) {
    PyObject *const one[] = {object.ptr()};
    return lasting_arguments(queue, one)[0];
}

void set_bound(BoundArguments &bound, std::size_t index, nb::handle value, const Queue &queue,
               const std::function<void(std::size_t, const Argument &)> &set) {
    const auto set_one = [&](std::size_t position, nb::handle part) {
        PyObject *const one[] = {part.ptr()};
        const Arguments given(queue, one, {}, Term::lasting);
        const Argument argument = given.owned()[0];
        set(position, argument);
        if (std::ranges::any_of(given.loans(), is_described))
            wait_for_lenders(queue, given.loans());
        bound.replace(position, argument, given.loans());
    };
    if (!bound.parts_of)
        return set_one(index, value);
    const BoundArguments before = bound;
    std::vector<std::size_t> changed;
    try {
        for (const nb::handle pair : nb::handle(bound.parts_of.get())(index, value)) {
            set_one(nb::cast<std::size_t>(pair[0]), pair[1]);
            changed.push_back(nb::cast<std::size_t>(pair[0]));
        }
    } catch (...) {
        for (const std::size_t position : changed)
            set(position, before.arguments[position]);
        bound = before;
        throw;
    }
}

} // namespace hotkern::python
