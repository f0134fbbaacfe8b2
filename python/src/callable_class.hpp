#pragma once

#include "casters.hpp"

#include <structmember.h>

// Classes whose instances are called through vectorcall, with no tuple and no dict in between. nanobind's own classes
// cannot be, so these are plain CPython types that nanobind's methods are added to.

namespace hotkern::python {

/// A call's arguments as CPython passes them. The keywords' values follow the positional ones.
struct Call {
    PyObject *const *arguments = nullptr;
    std::size_t count = 0;
    PyObject *keywords = nullptr; ///< A tuple of names, or null
};

template <class T>
struct CallableObject {
    PyObject header;
    vectorcallfunc function;
    T *value;

    static inline PyTypeObject *type = nullptr;

    /// Null if `object` is of another type.
    static T *value_in(PyObject *object) {
        return Py_TYPE(object) == type ? reinterpret_cast<CallableObject *>(object)->value : nullptr;
    }

    template <auto Function>
    static PyObject *call(PyObject *self, PyObject *const *arguments, std::size_t count, PyObject *keywords) noexcept {
        try {
            const Call given{arguments, count & ~PY_VECTORCALL_ARGUMENTS_OFFSET, keywords};
            return Function(*reinterpret_cast<CallableObject *>(self)->value, given).release().ptr();
        } catch (...) {
            return raise_in_python();
        }
    }

    static inline vectorcallfunc entry = nullptr;

    static PyObject *make(T content) {
        auto owned = std::make_unique<T>(std::move(content));
        auto *self = reinterpret_cast<CallableObject *>(PyType_GenericAlloc(type, 0));
        if (self != nullptr) {
            self->function = entry;
            self->value = owned.release();
        }
        return reinterpret_cast<PyObject *>(self);
    }

    static void destroy(PyObject *self) {
        delete value_in(self);
        PyObject_Free(self);
        Py_DECREF(reinterpret_cast<PyObject *>(type));
    }
};

/// The part of `nb::class_` that such a class has.
template <class T>
struct CallableClass {
    using Type = T;
    nb::handle type;

    template <class Method, class... Extras>
    CallableClass &def(const char *name, Method method, const Extras &...extras) {
        nb::cpp_function_def(method, nb::scope(type), nb::name(name), nb::is_method(), extras...);
        return *this;
    }

    template <class Getter>
    CallableClass &def_prop_ro(const char *name, Getter getter, const char *documentation = "") {
        const nb::object function = nb::cpp_function(getter, nb::is_method(), nb::rv_policy::copy, documentation);
        nb::setattr(type, name, nb::handle(&PyProperty_Type)(function, nb::none(), nb::none(), documentation));
        return *this;
    }
};

/// Makes the class `hotkern._core.NAME`, whose calls go to `nb::object Function(T &, const Call &)`. Its instances come
/// from functions that return a T; declare T with HOTKERN_CALLABLE_CLASS.
template <class T, auto Function>
CallableClass<T> callable_class(nb::module_ &module, const char *qualified_name, const char *documentation) {
    using Object = CallableObject<T>;
    static PyMemberDef members[] = {{"__vectorcalloffset__", T_PYSSIZET, offsetof(Object, function), READONLY}, {}};
    PyType_Slot slots[] = {{Py_tp_dealloc, reinterpret_cast<void *>(Object::destroy)},
                           {Py_tp_call, reinterpret_cast<void *>(PyVectorcall_Call)},
                           {Py_tp_members, members},
                           {Py_tp_doc, const_cast<char *>(documentation)},
                           {}};
    PyType_Spec spec{qualified_name, sizeof(Object), 0,
                     Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    PyObject *type = PyType_FromSpec(&spec);
    if (type == nullptr)
        throw nb::python_error();
    Object::type = reinterpret_cast<PyTypeObject *>(type);
    Object::entry = Object::template call<Function>;
    nb::setattr(module, nb::handle(type).attr("__name__"), type);
    return {type};
}

template <class T, Annotation Text>
struct CallableCaster {
    using Value = T;
    static constexpr auto Name = nb::detail::const_name(Text.text);
    template <class Wanted>
    using Cast = T &;
    template <class Wanted>
    static constexpr bool can_cast() {
        return true;
    }

    bool from_python(nb::handle source, std::uint32_t, nb::detail::cleanup_list *) noexcept {
        value = CallableObject<T>::value_in(source.ptr());
        return value != nullptr;
    }
    static nb::handle from_cpp(T content, nb::rv_policy, nb::detail::cleanup_list *) noexcept {
        return CallableObject<T>::make(std::move(content));
    }
    explicit operator T &() { return *value; }

    T *value = nullptr;
};

} // namespace hotkern::python

/// At global scope, before T is bound or returned.
#define HOTKERN_CALLABLE_CLASS(T, name)                                                                                \
    template <>                                                                                                        \
    struct nanobind::detail::type_caster<T> : hotkern::python::CallableCaster<T, "hotkern._core." name> {}
