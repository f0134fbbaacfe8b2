#include "bindings.hpp"
#include "call.hpp"

#include <hotkern/trace/tracer.hpp>

#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>

// The compiled parts of hotkern/_borrow.py, _export.py and _interop.py.

namespace hotkern::python {

namespace {

template <class Managed>
nb::object lend_as(const AnyArray &array, std::vector<std::int64_t> strides) {
    struct Lent {
        AnyArray array;
        std::vector<std::int64_t> shape;
        std::vector<std::int64_t> strides;
        Managed managed{};
    };
    DLTensor tensor{.data = array.base().native_async().as<void *>(),
                    .device = dlpack_device_of(array.context().device(array.device_index())),
                    .ndim = static_cast<std::int32_t>(array.rank()),
                    .dtype = dlpack_type_of(array.type()),
                    .shape = nullptr,
                    .strides = nullptr,
                    .byte_offset = array.offset() * array.type().size};
    if (tensor.device.device_type != kDLOpenCL) // PyTorch, among others, does not read the offset of an address
        tensor.data = static_cast<char *>(tensor.data) + std::exchange(tensor.byte_offset, 0);

    const std::vector<std::size_t> &extents = array.shape().extents();
    auto *const lent = new Lent{array, {extents.begin(), extents.end()}, std::move(strides)};
    tensor.shape = lent->shape.data();
    tensor.strides = lent->strides.data();
    Managed &managed = lent->managed;
    managed.dl_tensor = tensor;
    managed.manager_ctx = lent;
    managed.deleter = [](Managed *self) { delete static_cast<Lent *>(self->manager_ctx); };
    if constexpr (std::is_same_v<Managed, DLManagedTensorVersioned>) {
        managed.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
        managed.flags = array.is_read_only() ? DLPACK_FLAG_BITMASK_READ_ONLY : 0;
    }
    return capsule_of(&managed);
}

AnyArray borrow_array(const Queue &queue, const Anything &array) {
    const Loans::Pointer loans = Loans::make();
    const detail::RawArgument raw = loans->borrow(queue, {foreign_class_of(array), array}, 0, Term::lasting);
    wait_for_lenders(queue, loans->list());
    return detail::array_in(raw);
}

HostArray pinned_array(const Queue &queue, const SizesLike &shape, const DtypeLike &dtype) {
    const Type &type = type_from(dtype);
    const Shape extents = shape_from(shape);
    const std::size_t bytes = size_of(Shape{size_of(extents), type.size});
    auto memory = std::make_unique<std::shared_ptr<void>>(allocate_pinned(queue, std::max<std::size_t>(bytes, 1)));
    void *const start = memory->get();
    const nb::capsule owner(memory.release(),
                            [](void *held) noexcept { delete static_cast<std::shared_ptr<void> *>(held); });
    const nb::object raw = nb::cast(nb::ndarray<nb::numpy, std::uint8_t>(start, {bytes}, owner));
    return raw.attr("view")(dtype_of(type)).attr("reshape")(tuple_of(extents.extents()));
}

void add_array_protocols(nb::module_ &module) {
    const auto in_python = [](const char *name) {
        return [name](nb::handle self, const nb::kwargs &keywords) {
            return imported("hotkern._export", name)(self, **keywords);
        };
    };
    nb::borrow<nb::class_<AnyArray>>(module.attr("Array"))
        .def(
            "__dlpack__", in_python("dlpack"),
            nb::sig("def __dlpack__(self, /, *, stream: int | None = None, max_version: tuple[int, int] | None = None, "
                    "dl_device: tuple[int, int] | None = None, copy: bool | None = None) -> typing.Any"),
            "Lends the memory. `stream` waits for hotkern's commands so far on it.")
        .def("__dlpack_device__", in_python("dlpack_device"), nb::sig("def __dlpack_device__(self) -> tuple[int, int]"))
        .def_prop_ro(
            "__cuda_array_interface__", [](nb::handle self) -> Hinted<"dict[str, typing.Any]"> {
                return imported("hotkern._export", "cuda_array_interface")(self);
            },
            "Waits for hotkern's commands so far on the memory, since not all consumers heed a stream.");
}

} // namespace

void bind_exchange(nb::module_ &module) {
    module.def(
        "is_read_directly", [](const Anything &array) { return foreign_class_of(array).is_array(); }, "array"_a.none(),
        "Whether the extension reads such an array by itself.");
    module.def("borrow", borrow_array, "queue"_a, "array"_a, "A lasting view of such an array.");
    module.def(
        "lend",
        [](const AnyArray &array, std::vector<std::int64_t> strides, bool versioned) {
            return (versioned ? lend_as<DLManagedTensorVersioned> : lend_as<DLManagedTensor>)(array,
                                                                                              std::move(strides));
        },
        "array"_a, "element_strides"_a, "versioned"_a, "A DLPack capsule.");
    module.def(
        "dlpack_device",
        [](const Device &device) {
            const DLDevice found = dlpack_device_of(device);
            return std::pair<int, int>(found.device_type, found.device_id);
        },
        "device"_a, "DLPack's kind and number for a device.");
    module.def(
        "name_of_place",
        [](int kind, int number) {
            return name_of_place({static_cast<DLDeviceType>(kind), number});
        },
        "kind"_a, "number"_a, "DLPack's device, for messages.");
    module.def(
        "work_on",
        [](const Memory &memory, const std::optional<Queue> &next) {
            return without_gil([&] { return memory.work_so_far(next.value_or(Queue())); });
        },
        "memory"_a, "next"_a.none(), "Events for the commands so far on the memory, less those that `next` follows.");
    module.def(
        "queue_over",
        [](const Anything &stream) -> std::optional<Queue> {
            const ForeignClass kind = foreign_class_of(stream);
            return kind.is_stream() ? std::optional(lasting_queue_over(stream_from(kind, stream))) : std::nullopt;
        },
        "stream"_a.none(), "The shared queue for a stream of PyTorch, CuPy or PyOpenCL. None for any other object.");
    module.def(
        "context_of_queue",
        [](Api api, std::uint64_t handle) { return address_of(detail::context_of_queue(api, handle)); }, "api"_a,
        "handle"_a, "The native context of a native queue.");
    module.def(
        "pinned_array", pinned_array, "queue"_a, "shape"_a, "dtype"_a,
        "An uninitialised NumPy array in page-locked memory. Copies from and to it are faster and truly overlap.");
    add_array_protocols(module);
}

} // namespace hotkern::python
