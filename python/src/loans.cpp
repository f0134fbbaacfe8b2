#include "loans.hpp"

#include "lookups.hpp"
#include "pyopencl_events.hpp"
#include "tensors.hpp"

#include <atomic>

namespace hotkern::python {

namespace {

std::vector<Loans *> &idle_loans = *new std::vector<Loans *>; ///< Guarded by the GIL
std::atomic<std::size_t> viewed_tensors{0};

class PythonLease final : public detail::Lease {
public:
    PythonLease(nb::handle holder, bool is_tensor) : holder_(keep(holder)), is_tensor_(is_tensor) {
        viewed_tensors += is_tensor_ ? 1 : 0;
    }
    PythonLease(const PythonLease &) = delete;
    ~PythonLease() override { viewed_tensors -= is_tensor_ ? 1 : 0; }

    nb::handle tensor() const { return is_tensor_ ? holder_.get() : nullptr; }

    void end(std::vector<Event> work) noexcept override {
        const Kept holder = std::move(holder_);
        try {
            if (!work.empty())
                call_into_python([&] { keep_until(std::move(work), holder.get()); });
        } catch (...) {
            // Python has ended, and no library will use the memory again.
        }
    }

private:
    Kept holder_;
    bool is_tensor_;
};

bool is_usable_on(DLDevice own, const ForeignClass &lender, DLDevice place) {
    // On OpenCL the memory is the context's, which the driver is asked about.
    if (own.device_type == kDLOpenCL)
        return place.device_type == kDLOpenCL;
    if (place.device_type == kDLCUDAManaged ||
        (lender.kind == ForeignKind::described_array && place.device_type == kDLCUDA))
        return true;
    return place.device_type == kDLCUDA && place.device_id == own.device_id;
}

AnyArray lasting_view(const Queue &queue, const Loan &loan, const detail::ForeignArray &array) {
    const bool is_tensor = loan.lender.kind == ForeignKind::torch_tensor;
    // A tensor can be given other memory, but its alias keeps this.
    const auto lease = std::make_shared<PythonLease>(
        is_tensor ? loan.array.attr("detach")() : (loan.holder ? loan.holder : loan.array), is_tensor);
    if (loan.lender.kind != ForeignKind::pyopencl_array)
        if (const std::optional<Stream> stream = current_stream(loan.lender, loan.array, loan.device))
            lease->home = stream->is(queue) ? queue : queue_over(*stream);
    return detail::borrow(queue, array, lease);
}

bool has_one_stream(const ForeignClass &lender) {
    return lender.kind != ForeignKind::pyopencl_array && lender.kind != ForeignKind::described_array;
}

} // namespace

bool is_ordered_loan(std::span<const Loan> loans, std::size_t index) {
    return std::any_of(loans.begin(), loans.end(),
                       [&](const Loan &loan) { return loan.index == index && loan.is_ordered; });
}

Loans::Pointer Loans::make() {
    if (idle_loans.empty())
        return Pointer(new Loans);
    Pointer loans(idle_loans.back());
    idle_loans.pop_back();
    return loans;
}

void Loans::Recycle::operator()(Loans *loans) const noexcept {
    for (std::size_t place = 0; place < std::min(loans->list_.size(), loans->borrowed_.size()); ++place)
        loans->borrowed_[place].release(
            [&loan = loans->list_[place]] { return keep(loan.holder ? loan.holder : loan.array); });
    loans->lasting_.clear();
    loans->list_.clear();
    idle_loans.push_back(loans);
}

detail::RawArgument Loans::borrow(const Queue &queue, const ArrayReading &reading, std::size_t index, Term term) {
    const ForeignClass &lender = reading.lender;
    const nb::handle array = reading.source;
    if (list_.empty())
        device_ = dlpack_device_of(queue.device());
    if (!is_usable_on(device_, lender, reading.device)) {
        if (lender.kind == ForeignKind::cupy_array) { // the driver knows whether it is managed or a peer's memory
            const nb::object description = imported("hotkern._borrow", "describe")(array, queue);
            return borrow(queue, {{ForeignKind::described_array}, description}, index, term);
        }
        throw ArgumentError("the " + type_name_of(array) + " is on " + name_of_place(reading.device) +
                            ", but the queue is on " + queue.device().info().id + ". Move it there");
    }
    if (lender.kind == ForeignKind::torch_tensor && is_lazy_tensor(array, *reading.array.type)) {
        if (term == Term::lasting)
            throw ArgumentError("the tensor is lazily negated or conjugated, so its memory does not hold its values. "
                                "Pass tensor.resolve_conj().resolve_neg()");
        const nb::object copy = resolved_tensor(array);
        const detail::RawArgument resolved = borrow(queue, {foreign_class_of(copy), copy}, index, term);
        list_.back().lazy = nb::borrow(array);
        return resolved;
    }

    Loan &loan = list_.emplace_back();
    loan.lender = lender;
    loan.device = is_described(loan) ? device_ : reading.device;
    loan.array = nb::borrow(array);
    loan.holder = reading.holder;
    loan.memory = reading.array.memory;
    loan.index = index;
    if (term == Term::lasting)
        return detail::erase(lasting_.emplace_back(lasting_view(queue, loan, reading.array)));
    if (borrowed_.size() < list_.size())
        borrowed_.resize(list_.size());
    return borrowed_[list_.size() - 1].point_at(queue, reading.array);
}

bool Loans::has_viewed_tensors() {
    return viewed_tensors.load(std::memory_order_relaxed) != 0;
}

nb::handle Loans::tensor_behind(const detail::RawArgument &argument) {
    const auto *const lease = static_cast<const PythonLease *>(detail::lease_of(argument));
    return lease != nullptr ? lease->tensor() : nb::handle();
}

void Loans::add_viewed(nb::handle tensor, std::size_t index) {
    list_.push_back({{ForeignKind::torch_tensor}, {}, nb::borrow(tensor), {}, {}, {}, index, false});
}

void Handover::wait_for_lenders(const ForeignClass &current, EventList &wait_for) {
    const ForeignClass *asked = &current;
    bool has_pyopencl = false;
    for (const Loan &loan : loans_) {
        if (!loan.is_ordered || (loan.lender == *asked && has_one_stream(loan.lender)))
            continue;
        asked = &loan.lender;
        const std::optional<Stream> stream = current_stream(loan.lender, loan.array, loan.device);
        const bool is_elsewhere = stream && !stream->is(queue_);
        if (loan.lender.kind == ForeignKind::pyopencl_array) {
            has_pyopencl = true;
            has_unordered_lender_ |= !stream || is_elsewhere;
            add_events_of_array(loan.array, queue_, wait_for);
            if (is_elsewhere) // readers leave no event on the array
                wait_for.push_back(mark_pyopencl_queue(stream->object, queue_));
        } else if (is_elsewhere) {
            follow(*stream, wait_for);
        } else {
            has_unordered_lender_ |= !stream;
        }
    }
    if (signal_ == nullptr && (has_pyopencl || has_unordered_lender_ || !lenders_.empty()))
        signal_ = &done_;
}

void Handover::follow(const Stream &stream, EventList &wait_for) {
    if (std::none_of(lenders_.begin(), lenders_.end(), [&](const Queue &lender) { return stream.is(lender); }))
        wait_for.push_back(lenders_.emplace_back(queue_over(stream)).mark());
}

void Handover::make_lenders_wait() const {
    for (const Queue &lender : lenders_)
        lender.wait_for(*signal_);
    if (has_unordered_lender_) {
        queue_.flush();
        nb::list kept;
        for (const Loan &loan : loans_)
            kept.append(loan.holder ? loan.holder : loan.array);
        keep_until({*signal_}, kept);
    }
    nb::object event;
    for (const Loan &loan : loans_)
        if (loan.lender.kind == ForeignKind::pyopencl_array && (loan.is_written || has_unordered_lender_)) {
            if (!event)
                event = pyopencl_event_of(*signal_, queue_);
            set_event_of_array(loan.array, event);
        }
    note_changed_tensors(loans_);
}

void wait_for_lenders(const Queue &queue, std::span<const Loan> loans) {
    EventList earlier;
    Event *unused = nullptr;
    const Handover handover(queue, loans, {}, earlier, unused);
    if (!earlier.empty())
        run_without_gil([&] { queue.wait_for(earlier); });
}

void note_writes_to_views(std::span<const Argument> arguments,
                          const std::function<bool(std::span<const detail::RawArgument>, std::size_t)> &is_written) {
    if (!Loans::has_viewed_tensors())
        return;
    std::vector<detail::RawArgument> raw;
    for (const Argument &argument : arguments)
        raw.push_back(detail::erase(argument));
    call_into_python([&] {
        const Loans::Pointer loans = Loans::make();
        for (std::size_t index = 0; index < raw.size(); ++index)
            if (const nb::handle tensor = Loans::tensor_behind(raw[index]); tensor && is_written(raw, index)) {
                loans->add_viewed(tensor, index);
                loans->list().back().is_written = true;
            }
        note_changed_tensors(loans->list());
    });
}

void BoundArguments::add_loans(std::span<const Loan> fresh, std::size_t first) {
    for (Loan loan : fresh) {
        loan.index += first;
        loan.is_written = written.at(loan.index);
        if (!is_described(loan))
            loans.push_back(std::move(loan));
    }
}

void BoundArguments::replace(std::size_t index, const Argument &argument, std::span<const Loan> fresh) {
    arguments.at(index) = argument;
    std::erase_if(loans, [&](const Loan &loan) { return loan.index == index; });
    add_loans(fresh, index);
    std::sort(loans.begin(), loans.end(), [](const Loan &a, const Loan &b) { return a.index < b.index; });
}

std::optional<Queue> BoundArguments::current_queue() const {
    for (const Loan &loan : loans)
        if (loan.is_ordered)
            if (const std::optional<Stream> stream = current_stream(loan.lender, loan.array, loan.device))
                return queue_over(*stream);
    return std::nullopt;
}

void BoundArguments::get_ready(const Queue &queue) const {
    for (const Loan &loan : loans)
        if (loan.lender.kind == ForeignKind::torch_tensor && loan.is_ordered &&
            ArrayReading(loan.lender, loan.array).array.memory != loan.memory)
            throw ArgumentError("argument " + std::to_string(loan.index) +
                                ": the tensor has been given other memory since it was bound. Set it again");
    if (has_no_queue)
        for (std::size_t index = 0; index < arguments.size(); ++index)
            if (!is_ordered_loan(loans, index))
                detail::move_to_queue(queue, detail::erase(arguments[index]));
}

} // namespace hotkern::python
