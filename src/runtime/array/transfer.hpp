#pragma once

#include "runtime/device/view.hpp"

#include <string_view>

// Copies and fills of views, contiguous or not. The host's side is always row-major, with the view's size.

namespace hotkern::runtime {

enum class Direction { to_device, to_host };

void copy_with_host(const Queue &queue, const detail::View &view, Direction direction, const void *host, bool blocking,
                    const Order &order);

/// The views have one shape and one element size. They may overlap: all is read before anything is written.
void copy_between(const Queue &queue, const detail::View &to, const detail::View &from, const Order &order);

/// A strided view's pattern is one element.
void fill_view(const Queue &queue, const detail::View &view, std::string_view pattern, const Order &order);

/// Throws ArgumentError unless the queue can copy to or from the view.
void require_access(const char *operation, const Queue &queue, const detail::View &view, bool writes);

/// Throws ArgumentError if two views may share a byte, since drivers do not define such a copy.
void require_apart(const detail::View &to, const detail::View &from);

/// The copy of a whole contiguous view, not empty. A null view is the host's end.
backend::Transfer whole_transfer(const detail::View *to, const detail::View *from, const void *host);

} // namespace hotkern::runtime
