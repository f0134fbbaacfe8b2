#include "runtime/traced/host_writes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <vector>

namespace hotkern::runtime {

namespace {

using HostWrite = trace::Draft::HostWrite;

/// The variable's size is not known, so this may read its neighbours on the stack too.
[[gnu::no_sanitize_address, gnu::no_sanitize_thread]] HostWrite::Bytes first_bytes_at(const void *variable) {
    HostWrite::Bytes bytes;
    for (std::size_t index = 0; index != bytes.size(); ++index)
        bytes[index] = static_cast<const volatile unsigned char *>(variable)[index];
    return bytes;
}

bool is_overwritten(const HostWrite &write, const HostWrite::Bytes &now) {
    for (std::size_t index = 0; index != now.size(); ++index)
        if (write.after[index] != write.before[index] && write.after[index] != now[index])
            return true;
    return false;
}

} // namespace

void run_noting_host_writes(trace::Draft &draft, const TracedBlock &block, const SourceLocation &where) {
    const void *const stack_bottom = __builtin_frame_address(0);
    std::vector<std::pair<const void *, HostWrite::Bytes>> captured;
    for (std::size_t offset = 0; offset + sizeof(void *) <= block.closure.size(); offset += sizeof(void *)) {
        const void *address = nullptr;
        std::memcpy(static_cast<void *>(&address), &block.closure[offset], sizeof address);
        if (std::less{}(stack_bottom, address) && std::less{}(address, draft.host_stack_top))
            captured.emplace_back(address, first_bytes_at(address));
    }
    // A variable that has changed since is a new one at the same address, as in a helper's second call.
    for (const auto &[address, now] : captured)
        if (const auto old = draft.host_writes.find(address);
            old != draft.host_writes.end() && is_overwritten(old->second, now))
            draft.host_writes.erase(old);
    block.run();
    for (const auto &[address, before] : captured)
        if (const HostWrite::Bytes after = first_bytes_at(address); after != before)
            draft.host_writes[address] = {before, after, where.line};
}

void refuse_host_write(trace::Draft &draft, const void *bytes, std::size_t size) {
    const auto found = draft.host_writes.find(bytes);
    if (found == draft.host_writes.end())
        return;
    const HostWrite &write = found->second;
    const auto holds = [&](const HostWrite::Bytes &value) {
        return std::memcmp(bytes, value.data(), std::min(size, value.size())) == 0;
    };
    if (holds(write.after) && !holds(write.before))
        draft.fail(fmt::format("this host variable was set within the traced block of line {}. The host goes through "
                               "that block once, whatever the device does. Declare the variable as hk::Var, or within "
                               "the block",
                               write.line));
    draft.host_writes.erase(found);
}

} // namespace hotkern::runtime
