#pragma once

#include "cache/memory_store.hpp"

namespace hotkern::cache {

/// A single-flight build. The first thread that wants a key is the leader, and the process's other threads follow it
/// and wait for its result. Only the leader takes leases.
class Flight {
public:
    /// Leads the flight for `slot` if there is none, or else follows it.
    explicit Flight(const MemoryStore::Slot &slot);
    Flight(const Flight &) = delete;
    Flight &operator=(const Flight &) = delete;
    ~Flight();

    bool leads() const { return leads_; }

    /// For the leader.
    bool has_followers() const;
    void set_result(FoundPointer result);

    /// For a follower: false if the leader is still at work after that time.
    bool wait_for_end(double seconds) const;

    /// Null if the leader gave up.
    FoundPointer result() const;

    struct State;

private:
    MemoryStore::Slot slot_;
    std::shared_ptr<State> state_;
    const void *table_; ///< Tells a forked child that the flight is its parent's.
    bool leads_ = false;
};

} // namespace hotkern::cache
