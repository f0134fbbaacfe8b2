#include "bindings.hpp"
#include "casters.hpp"
#include "queues.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>

// The parts of sharing memory with other libraries that Python cannot do. The rest is in _interop.py.

namespace hotkern::python {

namespace {

// DLPack 1.x, as far as its layout goes.

struct DlLayout {
    void *data;
    std::int32_t device_type;
    std::int32_t device_id;
    std::int32_t rank;
    std::uint8_t code;
    std::uint8_t bits;
    std::uint16_t lanes;
    std::int64_t *shape;
    std::int64_t *strides; ///< In elements; null for row-major order
    std::uint64_t byte_offset;
};

struct DlPlain {
    static constexpr const char *fresh = "dltensor";
    static constexpr const char *used = "used_dltensor";
    DlLayout tensor;
    void *manager;
    void (*deleter)(DlPlain *);
};

struct DlVersioned {
    static constexpr const char *fresh = "dltensor_versioned";
    static constexpr const char *used = "used_dltensor_versioned";
    std::uint32_t major;
    std::uint32_t minor;
    void *manager;
    void (*deleter)(DlVersioned *);
    std::uint64_t flags;
    DlLayout tensor;
};

constexpr std::uint64_t dl_read_only = 1;

using DlDevice = std::pair<std::int32_t, std::int32_t>;
using DlDtype = std::tuple<std::uint8_t, std::uint8_t, std::uint16_t>;

/// Another library's tensor, whose memory lives as long as this.
struct Tensor {
    DlLayout layout;
    bool read_only;
    std::shared_ptr<void> managed;
};

template <class Managed>
Managed *fresh_in(PyObject *capsule) {
    const bool is_fresh = PyCapsule_IsValid(capsule, Managed::fresh) != 0;
    return is_fresh ? static_cast<Managed *>(PyCapsule_GetPointer(capsule, Managed::fresh)) : nullptr;
}

template <class Managed>
void delete_managed(Managed *managed) {
    if (managed != nullptr && managed->deleter != nullptr)
        managed->deleter(managed);
}

template <class Managed>
Tensor consume(PyObject *capsule, Managed *managed, bool read_only) {
    PyCapsule_SetName(capsule, Managed::used);
    return {managed->tensor, read_only, std::shared_ptr<Managed>(managed, delete_managed<Managed>)};
}

Tensor take_tensor(nb::handle capsule) {
    if (auto *plain = fresh_in<DlPlain>(capsule.ptr()))
        return consume(capsule.ptr(), plain, false);
    auto *versioned = fresh_in<DlVersioned>(capsule.ptr());
    if (versioned == nullptr || versioned->major != 1)
        throw ArgumentError("__dlpack__ gave no unused capsule of DLPack 0 or 1");
    return consume(capsule.ptr(), versioned, (versioned->flags & dl_read_only) != 0);
}

template <class Managed>
nb::object make_capsule(const AnyArray &array, std::uint64_t data, std::uint64_t byte_offset, DlDevice device,
                        DlDtype dtype) {
    struct Loan {
        AnyArray array;
        std::vector<std::int64_t> shape;
        std::vector<std::int64_t> strides;
        Managed managed{};
    };
    const std::vector<std::size_t> &extents = array.shape().extents();
    auto *loan = new Loan{array, {extents.begin(), extents.end()}, {array.strides().begin(), array.strides().end()}};
    Managed &managed = loan->managed;
    const auto [code, bits, lanes] = dtype;
    managed.tensor = {NativeHandle(data).as<void *>(),
                      device.first,
                      device.second,
                      static_cast<std::int32_t>(array.rank()),
                      code,
                      bits,
                      lanes,
                      loan->shape.data(),
                      loan->strides.data(),
                      byte_offset};
    managed.manager = loan;
    managed.deleter = [](Managed *self) { delete static_cast<Loan *>(self->manager); };
    if constexpr (std::is_same_v<Managed, DlVersioned>) {
        managed.major = 1;
        managed.flags = array.is_read_only() ? dl_read_only : 0;
    }
    return nb::steal(
        PyCapsule_New(&managed, Managed::fresh, [](PyObject *capsule) { delete_managed(fresh_in<Managed>(capsule)); }));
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
            "Lends the memory. `stream` waits for all that hotkern has enqueued on the device.")
        .def("__dlpack_device__", in_python("dlpack_device"), nb::sig("def __dlpack_device__(self) -> tuple[int, int]"))
        .def_prop_ro(
            "__cuda_array_interface__", [](nb::handle self) -> Hinted<"dict[str, typing.Any]"> {
                return imported("hotkern._export", "cuda_array_interface")(self);
            },
            "Waits for all that hotkern has enqueued on the device, since not all consumers heed a stream.");
}

} // namespace

void bind_exchange(nb::module_ &module) {
    nb::class_<Tensor>(module, "Tensor", "What a DLPack capsule held. The memory lives as long as this.")
        .def(
            "__init__", [](Tensor *self, nb::handle capsule) { new (self) Tensor(take_tensor(capsule)); }, "capsule"_a)
        .def_prop_ro("data", [](const Tensor &self) { return address_of(self.layout.data); })
        .def_prop_ro("byte_offset", [](const Tensor &self) { return self.layout.byte_offset; })
        .def_prop_ro("dtype",
                     [](const Tensor &self) { return DlDtype(self.layout.code, self.layout.bits, self.layout.lanes); })
        .def_prop_ro("shape",
                     [](const Tensor &self) { return tuple_of(std::span(self.layout.shape, self.layout.rank)); })
        .def_prop_ro(
            "strides",
            [](const Tensor &self) {
                return tuple_of(std::span(self.layout.strides, self.layout.strides != nullptr ? self.layout.rank : 0));
            },
            "In elements; empty for row-major order.")
        .def_ro("read_only", &Tensor::read_only);
    module.def(
        "lend",
        [](const AnyArray &array, std::uint64_t data, std::uint64_t byte_offset, DlDevice device, DlDtype dtype,
           bool versioned) {
            return (versioned ? make_capsule<DlVersioned> : make_capsule<DlPlain>)(array, data, byte_offset, device,
                                                                                   dtype);
        },
        "array"_a, "data"_a, "byte_offset"_a, "device"_a, "dtype"_a, "versioned"_a, "A DLPack capsule.");
    module.def(
        "work_so_far",
        [](std::uint64_t context, bool borrowed) {
            return work_so_far(context, borrowed ? Queues::own_and_borrowed : Queues::own);
        },
        "context"_a, "borrowed"_a, "Events for the end of all commands so far in a native context.");
    module.def(
        "pinned_array", pinned_array, "queue"_a, "shape"_a, "dtype"_a,
        "An uninitialised NumPy array in page-locked memory. Copies from and to it are faster and truly overlap.");
    add_array_protocols(module);
}

} // namespace hotkern::python
