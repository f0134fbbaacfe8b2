#pragma once

#include "lenders.hpp"

#include <memory>
#include <span>
#include <vector>

// Other libraries' arrays as a launch's arguments: borrowing them, ordering the launch with their libraries' own work,
// and telling those libraries what was written. All of it needs the GIL.

namespace hotkern::python {

/// One argument that is another library's array.
struct Loan {
    ForeignClass lender;
    DLDevice device{};
    nb::object array;
    nb::object holder;      ///< See ArrayReading
    nb::object lazy;        ///< A lazily negated or conjugated tensor, of whose values `array` is a copy
    NativeHandle memory;    ///< As it was read
    std::size_t index = 0;  ///< Among the arguments
    bool is_ordered = true; ///< False for a view from `as_array`, whose user orders the work
    bool is_written = false;
};

/// Such an array has told its stream once, which may have been closed since.
inline bool is_described(const Loan &loan) {
    return loan.lender.kind == ForeignKind::described_array;
}

/// Whether a Handover orders the argument's use.
bool is_ordered_loan(std::span<const Loan> loans, std::size_t index);

/// How long borrowed arrays and queues are used.
enum class Term : std::uint8_t { one_call, lasting };

/// The loans of one call. These objects are used again, so that a call allocates nothing.
class Loans {
public:
    struct Recycle {
        void operator()(Loans *loans) const noexcept;
    };
    using Pointer = std::unique_ptr<Loans, Recycle>;
    static Pointer make();

    /// Throws ArgumentError if kernels on the queue cannot use the array. The result is good while this object is.
    detail::RawArgument borrow(const Queue &queue, const ArrayReading &reading, std::size_t index, Term term);

    /// Whether any tensor of PyTorch's has a lasting view. Otherwise `tensor_behind` need not be asked.
    static bool has_viewed_tensors();

    /// The tensor that an argument is a lasting view of, or null.
    static nb::handle tensor_behind(const detail::RawArgument &argument);

    /// Notes such a tensor, so that autograd learns of writes to it.
    void add_viewed(nb::handle tensor, std::size_t index);

    std::span<Loan> list() { return list_; }

private:
    std::vector<Loan> list_;
    DLDevice device_{};                           ///< The queue's
    std::vector<detail::BorrowedArray> borrowed_; ///< By the place in `list_`
    std::vector<AnyArray> lasting_;
};

/// Orders one command between the earlier and the later work of the libraries that lend it arrays.
class Handover {
public:
    /// It adds to the command's `wait_for`, and may set its `signal`. The queue is known to be the current stream of
    /// the library `current`.
    Handover(const Queue &queue, std::span<const Loan> loans, const ForeignClass &current, EventList &wait_for,
             Event *&signal)
        : queue_(queue), loans_(loans), signal_(signal) {
        if (!loans.empty())
            wait_for_lenders(current, wait_for);
    }
    Handover(const Handover &) = delete;

    /// Call when the command is enqueued, and each loan's `is_written` is set.
    void hand_back() const {
        if (!loans_.empty())
            make_lenders_wait();
    }

private:
    void wait_for_lenders(const ForeignClass &current, EventList &wait_for);
    void follow(const Stream &stream, EventList &wait_for);
    void make_lenders_wait() const;

    const Queue &queue_;
    std::span<const Loan> loans_;
    Event *&signal_;
    Event done_;
    std::vector<Queue> lenders_;        ///< Other streams, which will wait for the command
    bool has_unordered_lender_ = false; ///< Some library would reuse an array's memory without waiting for the command
};

/// Makes the queue wait for the libraries' work so far, where no Handover will at each launch.
void wait_for_lenders(const Queue &queue, std::span<const Loan> loans);

/// For a launch that has only lasting views of other libraries' arrays, and no Handover. It takes the GIL if need be.
void note_writes_to_views(std::span<const Argument> arguments,
                          const std::function<bool(std::span<const detail::RawArgument>, std::size_t)> &is_written);

/// The arguments of a prepared or recorded launch, as far as other libraries are concerned.
struct BoundArguments {
    std::vector<Argument> arguments;
    std::vector<bool> written; ///< For each argument
    std::vector<Loan> loans;
    bool has_no_queue = false; ///< The user has left it out
    Kept parts_of{};           ///< Of a decorated kernel whose arguments have parts: see Job in _kernel.py

    /// Takes over the loans of the arguments from `first` on.
    void add_loans(std::span<const Loan> fresh, std::size_t first = 0);

    /// Follows a change of one argument, whose loan, if it has one, is `fresh`.
    void replace(std::size_t index, const Argument &argument, std::span<const Loan> fresh);

    /// The current stream of the first array's library, if that tells one.
    std::optional<Queue> current_queue() const;

    /// Call before each launch. Throws ArgumentError if a tensor has been given other memory.
    void get_ready(const Queue &queue) const;
};

} // namespace hotkern::python
