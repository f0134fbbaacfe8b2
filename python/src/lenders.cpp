#include "lenders.hpp"

#include "lookups.hpp"
#include "queues.hpp"

namespace hotkern::python {

namespace {

namespace foreign {
const Attribute address("address"), base_data("base_data"), capsule("capsule"), contiguous("_c_contiguous"),
    cuda_stream("cuda_stream"), data("data"), data_ptr("data_ptr"), device_id("device_id"),
    device_index("device_index"), dtype("dtype"), get_device("get_device"), int_ptr("int_ptr"), on_gpu("is_cuda"),
    mem("mem"), offset("offset"), ptr("ptr"), queue("queue"), read_only("read_only"), shape("shape"), size("size"),
    stream("stream"), stride("stride"), strides("strides"), svm_ptr("svm_ptr");
const Import cupy_stream("cupy.cuda", "get_current_stream"), cupy_device("cupy.cuda.runtime", "getDevice"),
    torch_stream("torch._C", "_cuda_getCurrentRawStream");
} // namespace foreign

/// What was worked out for the last objects that were met. They are kept alive, so that no address stands for two.
template <class Value>
class Recent {
public:
    template <class Make>
    Value find(PyObject *key, Make make) {
        for (const Entry &entry : entries_)
            if (entry.key == key)
                return entry.value;
            else if (entry.key == nullptr)
                break;
        const Value value = make();
        Entry &oldest = entries_[next_++ % std::size(entries_)];
        Py_XDECREF(std::exchange(oldest, {Py_NewRef(key), value}).key);
        return value;
    }

private:
    struct Entry {
        PyObject *key = nullptr;
        Value value{};
    };
    Entry entries_[32];
    std::size_t next_ = 0;
};

struct SharedQueue {
    DLDevice device;
    std::uint64_t handle;
    Queue queue;
};

// All are guarded by the GIL.
Recent<ForeignClass> recent_classes;
Recent<std::uint64_t> recent_queue_handles;
Recent<const Type *> recent_dtypes;
Recent<bool> recent_svm_classes;
std::vector<SharedQueue> &shared_queues = *new std::vector<SharedQueue>; // they must outlive the interpreter
constexpr std::size_t max_shared_queues = 64;

const DLPackExchangeAPI *exchange_table_of(nb::handle type) {
    const nb::object capsule = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
    if (PyCapsule_IsValid(capsule.ptr(), "dlpack_exchange_api") == 0)
        return nullptr;
    auto *header = static_cast<DLPackExchangeAPIHeader *>(PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
    while (header != nullptr && header->version.major != DLPACK_MAJOR_VERSION)
        header = header->prev_api;
    return reinterpret_cast<const DLPackExchangeAPI *>(header);
}

ForeignClass classify(nb::handle type) {
    const auto kind = static_cast<ForeignKind>(nb::cast<int>(imported("hotkern._interop", "kind_of")(type)));
    if (kind != ForeignKind::torch_tensor && kind != ForeignKind::table_array)
        return {kind};
    const DLPackExchangeAPI *const table = exchange_table_of(type);
    return {table == nullptr && kind == ForeignKind::table_array ? ForeignKind::other : kind, table};
}

const Type &element_type_of(nb::handle dtype) {
    return *recent_dtypes.find(dtype.ptr(),
                               [&] { return &type_from(imported("hotkern._borrow", "numpy_dtype_of")(dtype)); });
}

std::span<const std::int64_t> read_numbers(nb::object tuple, std::span<std::int64_t> room) {
    if (PyTuple_Check(tuple.ptr()) == 0)
        tuple = nb::tuple(tuple);
    const auto rank = static_cast<std::size_t>(PyTuple_Size(tuple.ptr()));
    if (rank > room.size())
        throw ArgumentError("the array has more than " + std::to_string(room.size()) + " dimensions");
    for (std::size_t index = 0; index < rank; ++index)
        room[index] = Attribute::integer_from(PyTuple_GetItem(tuple.ptr(), static_cast<Py_ssize_t>(index)));
    return room.first(rank);
}

/// For a library's error about one of its arrays, such as a sparse one.
[[noreturn]] void refuse_unreadable(nb::handle array, const nb::python_error &error) {
    if (!error.matches(PyExc_RuntimeError) && !error.matches(PyExc_BufferError))
        throw error;
    const std::string reason = nb::str(error.value()).c_str();
    throw ArgumentError("the " + type_name_of(array) +
                        " has no plain memory to lend: " + reason.substr(0, reason.find('\n')));
}

void read_by_table(ArrayReading &reading, const ForeignClass &lender, nb::handle object) {
    DLTensor borrowed;
    const DLTensor *tensor = &borrowed;
    bool read_only = false;
    // Only the slower call tells whether the memory is read-only, which PyTorch's never is.
    if (lender.kind == ForeignKind::torch_tensor && lender.table->dltensor_from_py_object_no_sync != nullptr) {
        if (lender.table->dltensor_from_py_object_no_sync(object.ptr(), &borrowed) != 0)
            throw nb::python_error();
    } else {
        DLManagedTensorVersioned *managed = nullptr;
        if (lender.table->managed_tensor_from_py_object_no_sync(object.ptr(), &managed) != 0)
            throw nb::python_error();
        reading.holder = capsule_of(managed);
        tensor = &tensor_in(reading.holder, read_only);
    }
    reading.array = foreign_array_of(*tensor);
    reading.array.read_only = read_only;
    reading.array.is_vouched_for = true;
    reading.device = tensor->device;
}

/// For PyTorch before 2.10.
void read_tensor(ArrayReading &reading, nb::handle tensor) {
    reading.array = {.memory = Attribute::integer_from(foreign::data_ptr.of(tensor)()),
                     .type = &element_type_of(foreign::dtype.of(tensor)),
                     .shape = read_numbers(foreign::shape.of(tensor), reading.shape),
                     .strides = read_numbers(foreign::stride.of(tensor)(), reading.strides),
                     .is_address = true,
                     .is_vouched_for = true};
    reading.device = {foreign::on_gpu.of(tensor).ptr() == Py_True ? kDLCUDA : kDLCPU,
                      static_cast<int>(Attribute::integer_from(foreign::get_device.of(tensor)()))};
}

void read_cupy(ArrayReading &reading, nb::handle array) {
    const nb::object pointer = foreign::data.of(array);
    const nb::object allocation = foreign::mem.of(pointer);
    const std::uint64_t start = foreign::ptr.number_of(allocation);
    reading.array = {.memory = start,
                     .offset = foreign::ptr.number_of(pointer) - start,
                     .limit = foreign::size.number_of(allocation),
                     .type = &element_type_of(foreign::dtype.of(array)),
                     .shape = read_numbers(foreign::shape.of(array), reading.shape),
                     .strides_in_bytes = true,
                     .is_address = true,
                     .is_vouched_for = true};
    if (foreign::contiguous.of(array).ptr() != Py_True)
        reading.array.strides = read_numbers(foreign::strides.of(array), reading.strides);
    reading.device = {kDLCUDA, static_cast<int>(foreign::device_id.number_of(pointer))};
}

void read_pyopencl(ArrayReading &reading, nb::handle array) {
    const Fields fields(array);
    reading.array = {.offset = static_cast<std::size_t>(Attribute::integer_from(fields[foreign::offset])),
                     .type = &element_type_of(fields[foreign::dtype]),
                     .shape = read_numbers(fields[foreign::shape], reading.shape),
                     .strides = read_numbers(fields[foreign::strides], reading.strides),
                     .strides_in_bytes = true,
                     .is_vouched_for = true};
    reading.device = {kDLOpenCL, 0};
    const nb::object data = fields[foreign::base_data];
    if (data.is_none())
        return;
    if (recent_svm_classes.find(data.type().ptr(), [&] { return nb::hasattr(data, "svm_ptr"); })) {
        reading.array.memory = detail::svm_handle(foreign::svm_ptr.number_of(data));
        const nb::object size = foreign::size.of(data); // A pointer need not know its allocation.
        reading.array.limit = size.is_none() ? 0 : Attribute::integer_from(size);
        reading.array.is_address = true;
        reading.array.is_vouched_for = false;
    } else {
        reading.array.memory = foreign::int_ptr.number_of(data);
    }
}

void read_described(ArrayReading &reading, nb::handle description) {
    bool read_only = false;
    if (const nb::object capsule = foreign::capsule.of(description); !capsule.is_none()) {
        const DLTensor &tensor = tensor_in(capsule, read_only);
        reading.array = foreign_array_of(tensor);
        reading.device = tensor.device;
    } else {
        reading.array = {.memory = foreign::address.number_of(description),
                         .type = &element_type_of(foreign::dtype.of(description)),
                         .shape = read_numbers(foreign::shape.of(description), reading.shape),
                         .strides = read_numbers(foreign::strides.of(description), reading.strides),
                         .strides_in_bytes = true,
                         .is_address = true};
        reading.device = {kDLCUDA, 0};
    }
    reading.array.read_only = read_only || foreign::read_only.of(description).ptr() == Py_True;
}

std::optional<Stream> stream_by_table(const DLPackExchangeAPI &table, DLDevice device) {
    void *handle = nullptr;
    if (table.current_work_stream(device.device_type, device.device_id, &handle) != 0)
        throw nb::python_error();
    if (handle == nullptr && device.device_type == kDLOpenCL) // it has no default queue
        return std::nullopt;
    return Stream{device, address_of(handle), {}};
}

} // namespace

ForeignClass foreign_class_of(nb::handle object) {
    return recent_classes.find(object.type().ptr(), [&] { return classify(object.type()); });
}

ArrayReading::ArrayReading(const ForeignClass &kind, nb::handle object) : lender(kind), source(object) {
    try {
        if (lender.table != nullptr)
            read_by_table(*this, lender, object);
        else if (lender.kind == ForeignKind::torch_tensor)
            read_tensor(*this, object);
        else if (lender.kind == ForeignKind::cupy_array)
            read_cupy(*this, object);
        else if (lender.kind == ForeignKind::pyopencl_array)
            read_pyopencl(*this, object);
        else
            read_described(*this, object);
    } catch (const nb::python_error &error) {
        refuse_unreadable(object, error);
    }
}

bool Stream::is(const Queue &queue) const {
    const std::uint64_t own = address_of(queue.native());
    return own == handle || (own | handle) == 1; // CUDA's default stream is both 0 and 1
}

std::optional<Stream> current_stream(const ForeignClass &lender, nb::handle array, DLDevice device) {
    if (lender.table != nullptr)
        return stream_by_table(*lender.table, device);
    if (lender.kind == ForeignKind::torch_tensor) {
        const std::int64_t handle = Attribute::integer_from(foreign::torch_stream(device.device_id));
        return Stream{device, static_cast<std::uint64_t>(handle), {}};
    }
    if (lender.kind == ForeignKind::cupy_array) {
        nb::object stream = foreign::cupy_stream(device.device_id);
        const std::uint64_t handle = foreign::ptr.number_of(stream);
        return Stream{device, handle, std::move(stream)};
    }
    const bool is_pyopencl = lender.kind == ForeignKind::pyopencl_array;
    const nb::object stream = is_pyopencl ? Fields(array)[foreign::queue] : foreign::stream.of(array);
    if (stream.is_none())
        return std::nullopt;
    if (is_pyopencl)
        return stream_from({ForeignKind::pyopencl_queue}, stream);
    // It may be another GPU's stream. The driver can tell that of all but the default ones.
    const std::int64_t handle = Attribute::integer_from(stream);
    return Stream{{kDLCUDA, handle > 2 ? -1 : device.device_id}, static_cast<std::uint64_t>(handle), {}};
}

Stream stream_from(const ForeignClass &kind, nb::handle stream) {
    if (kind.kind == ForeignKind::pyopencl_queue)
        return {{kDLOpenCL, 0},
                recent_queue_handles.find(stream.ptr(), [&] { return foreign::int_ptr.number_of(stream); }),
                nb::borrow(stream)};
    const bool is_torch = kind.kind == ForeignKind::torch_stream;
    std::int64_t device = Attribute::integer_from((is_torch ? foreign::device_index : foreign::device_id).of(stream));
    if (device < 0) // CuPy's default streams are those of whichever device is current
        device = Attribute::integer_from(foreign::cupy_device());
    return {{kDLCUDA, static_cast<int>(device)},
            (is_torch ? foreign::cuda_stream : foreign::ptr).number_of(stream),
            nb::borrow(stream)};
}

Queue queue_over(const Stream &stream) {
    for (const SharedQueue &shared : shared_queues)
        if (shared.handle == stream.handle && shared.device.device_id == stream.device.device_id &&
            shared.device.device_type == stream.device.device_type)
            return shared.queue;
    const nb::object object = stream.object ? stream.object : nb::none();
    auto queue = nb::cast<Queue>(imported("hotkern._interop", "new_queue")(
        static_cast<int>(stream.device.device_type), stream.device.device_id, stream.handle, object));
    if (shared_queues.size() == max_shared_queues)
        shared_queues.erase(shared_queues.begin());
    shared_queues.push_back({stream.device, stream.handle, queue});
    return queue;
}

Queue lasting_queue_over(const Stream &stream) {
    return stream.object ? with_owner(queue_over(stream), stream.object) : queue_over(stream);
}

} // namespace hotkern::python
