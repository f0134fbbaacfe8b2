#include "cache/flight.hpp"

#include "support/per_process.hpp"

#include <algorithm>
#include <condition_variable>

namespace hotkern::cache {

struct Flight::State {
    unsigned followers = 0;
    bool ended = false;
    FoundPointer result;
};

namespace {

struct FlightTable {
    std::mutex mutex; ///< Guards the states too.
    std::condition_variable some_ended;
    std::map<MemoryStore::Slot, std::shared_ptr<Flight::State>> flights;
};

} // namespace

Flight::Flight(const MemoryStore::Slot &slot) : slot_(slot) {
    auto &table = support::per_process<FlightTable>();
    table_ = &table;
    const std::lock_guard guard(table.mutex);
    std::shared_ptr<State> &state = table.flights[slot];
    leads_ = state == nullptr;
    if (leads_)
        state = std::make_shared<State>();
    else
        ++state->followers;
    state_ = state;
}

Flight::~Flight() {
    auto &table = support::per_process<FlightTable>();
    if (table_ != &table)
        return;
    const std::lock_guard guard(table.mutex);
    if (!leads_) {
        --state_->followers;
        return;
    }
    state_->ended = true;
    table.flights.erase(slot_);
    table.some_ended.notify_all();
}

bool Flight::has_followers() const {
    const std::lock_guard guard(support::per_process<FlightTable>().mutex);
    return state_->followers > 0;
}

void Flight::set_result(FoundPointer result) {
    const std::lock_guard guard(support::per_process<FlightTable>().mutex);
    state_->result = std::move(result);
}

bool Flight::wait_for_end(double seconds) const {
    auto &table = support::per_process<FlightTable>();
    std::unique_lock guard(table.mutex);
    return table.some_ended.wait_for(guard, std::chrono::duration<double>(std::clamp(seconds, 0.0, 1e6)),
                                     [&] { return state_->ended; });
}

FoundPointer Flight::result() const {
    const std::lock_guard guard(support::per_process<FlightTable>().mutex);
    return state_->result;
}

} // namespace hotkern::cache
