#include "tensor_maps.hpp"

#include "bindings.hpp"
#include "call.hpp"

#include <hotkern/trace/tracer.hpp>

namespace hotkern::python {

namespace {

/// A lasting view of another library's array. It notes in `made` where the array lay.
AnyArray view_of_lent_array(PythonTensorMap &made) {
    PyObject *const given[] = {made.array.ptr()};
    const Target target(Call{given, 1, nullptr}, "TensorMap", Term::lasting);
    const Arguments arguments(target.queue(), given, {}, Term::lasting);
    made.is_lent = true;
    made.memory = arguments.loans().front().memory;
    return detail::array_in(*arguments.data());
}

PythonTensorMap make_tensor_map(nb::handle array, const Shape &box, const TensorMapOptions &options, bool read_only) {
    PythonTensorMap made{{}, nb::borrow(array)};
    if (!foreign_class_of(array).is_array() && nb::hasattr(array.type(), "__hotkern_argument__"))
        made.array = array.attr("__hotkern_argument__")();
    AnyArray view;
    if (!nb::try_cast(made.array, view, false)) {
        if (!foreign_class_of(made.array).is_array() &&
            !nb::cast<bool>(imported("hotkern._borrow", "is_device_array")(made.array)))
            throw ArgumentError("a tensor map needs an array on a GPU, not a " + type_name_of(array) +
                                ". Make an hk.Array of it, with an element type and a shape");
        view = view_of_lent_array(made);
    }
    made.map = TensorMap(read_only ? view.read_only() : view, box, options);
    return made;
}

/// A tensor may hold its own map as an attribute. Clearing the tensor's attributes breaks that cycle.
int traverse_tensor_map(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE(self));
    if (nb::inst_ready(self))
        Py_VISIT(nb::inst_ptr<PythonTensorMap>(self)->array.ptr());
    return 0;
}

} // namespace

void bind_tensor_maps(nb::module_ &module) {
    const PyType_Slot slots[] = {{Py_tp_traverse, reinterpret_cast<void *>(traverse_tensor_map)}, {}};
    nb::class_<PythonTensorMap>(
        module, "TensorMap", nb::type_slots(slots),
        "Describes an array to the tensor memory accelerator (TMA) of CUDA GPUs from sm_90 on.\n\n"
        "Pass it for a parameter `const __grid_constant__ CUtensorMap`. It keeps the array alive, and a launch is "
        "ordered as if it were given the array.")
        .def(
            "__init__",
            [](PythonTensorMap *self, const Anything &array, const SizesLike &box, unsigned swizzle,
               unsigned interleave, unsigned l2_promotion, const SizesLike &steps, bool fill_nan, bool tf32,
               bool read_only) {
                const Shape every = steps.is_none() ? Shape() : Shape(sizes_from(steps, "steps"));
                const TensorMapOptions options{swizzle, interleave, l2_promotion, every, fill_nan, tf32};
                new (self) PythonTensorMap(make_tensor_map(array, Shape(sizes_from(box, "box")), options, read_only));
            },
            "array"_a, "box"_a, nb::kw_only(), "swizzle"_a = 0, "interleave"_a = 0, "l2_promotion"_a = 0,
            "steps"_a = nb::none(), "fill_nan"_a = false, "tf32"_a = false, "read_only"_a = false,
            "`array` is hotkern's or another library's. `box` is the tile that one instruction moves, outermost first "
            "like a shape. `swizzle`, `interleave` and `l2_promotion` are in bytes. `read_only` promises that kernels "
            "only load through the map, so that autograd does not count the tensor as changed. Raises ArgumentError, "
            "which names the rule, for what the GPU cannot take.")
        .def_prop_ro(
            "array", [](const PythonTensorMap &self) -> Anything { return self.array; }, "The array that it describes.")
        .def_prop_ro(
            "box", [](const PythonTensorMap &self) { return tuple_of(self.map.box().extents()); }, "Outermost first.")
        .def(
            "__bytes__",
            [](const PythonTensorMap &self) { return nb::bytes(&self.map.bytes(), sizeof(TensorMapBytes)); },
            "The `CUtensorMap`, for a map inside a struct or in device memory. You must then keep the array alive and "
            "order its use.")
        .def("__repr__", [](const PythonTensorMap &self) {
            const AnyArray array = self.map.array();
            return "<hotkern.TensorMap of " + to_string(array.type()) + ", shape " + to_string(array.shape()) +
                   ", box " + to_string(self.map.box()) + ">";
        });
}

} // namespace hotkern::python
