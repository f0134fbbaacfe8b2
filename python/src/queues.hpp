#pragma once

#include <hotkern/queue.hpp>

#include <memory>
#include <vector>

// An array does not know which queues use it, since a launch has no time to note that. So before its memory goes to
// another library, that library's stream waits for every queue on the device.

namespace hotkern::python {

/// The same queue, which from now on counts in `work_so_far`. A borrowed one has an `owner`, which it keeps alive.
Queue tracked(const Queue &queue, std::shared_ptr<void> owner = {});

enum class Queues { own, own_and_borrowed };

/// Events for the end of all commands so far in a native context.
std::vector<Event> work_so_far(NativeHandle context, Queues which);

} // namespace hotkern::python
