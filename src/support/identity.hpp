#pragma once

#include <cstdint>
#include <string>

namespace hotkern::support {

/// The effective user and group.
std::uint32_t user_id();
std::uint32_t group_id();

int own_process_id();

/// Whether a process on this machine is suspended by a signal or a debugger.
bool process_is_stopped(int id);

/// 16 hex digits that no other call gives, on any machine, short of chance.
std::string unique_token();

} // namespace hotkern::support
