// Random programs must give on the device, bit for bit, what they give on the host. --gtest_random_seed=N tries others.

#include "fixture.hpp"
#include "host_number.hpp"

#include <array>
#include <functional>
#include <optional>
#include <random>

namespace hotkern::test {
namespace {

using detail::Operator;

constexpr std::size_t item_count = 16;
constexpr std::size_t variable_count = 4;
constexpr std::size_t cell_count = 4;

const Number zero_of_each_type[] = {
    false, std::int8_t{}, std::uint8_t{}, std::int16_t{}, std::uint16_t{}, 0, 0U, std::int64_t{}, std::uint64_t{}, 0.0f,
    0.0};
constexpr std::size_t type_count = std::size(zero_of_each_type);

enum class Flow { onward, breaks, continues };

/// One work-item's state on the host.
struct HostItem {
    std::vector<Number> inputs, variables, named;
    std::array<std::uint32_t, cell_count> cells{};
    std::uint64_t digest = 0;
};

struct DeviceItem {
    std::vector<ArrayRef> inputs;
    std::vector<Var<>> variables;
    std::vector<Expr> named;
    ArrayRef cells;
    Var<std::uint64_t> digest;
};

/// A piece of a program, as the host runs it and as it is traced.
template <class OnHost, class OnDevice>
struct Twin {
    std::function<OnHost(HostItem &)> run;
    std::function<OnDevice(DeviceItem &)> trace;
};
using Formula = Twin<Number, Expr>;
using Statement = Twin<Flow, void>;

Expr typed_literal(const Number &number) {
    return std::visit([](auto value) { return hk::cast<decltype(value)>(value); }, number);
}

class ProgramMaker {
public:
    explicit ProgramMaker(unsigned seed) : random_(seed) {}

    Number number(const Number &like) {
        const std::uint64_t bits = random_();
        if (is_real(like))
            return cast_like(
                like, std::ldexp(static_cast<double>(static_cast<std::int32_t>(bits)), -static_cast<int>(below(40))));
        const std::uint64_t choices[] = {bits, bits % 7, bits % 100, 0 - bits % 100, bits >> below(64)};
        return cast_like(like, like.index() == 0 ? bits % 2 : choices[below(5)]);
    }

    const Number &any_type() { return zero_of_each_type[below(type_count)]; }

    /// A statement that has a meaning for all of `items`, which it is run on. Its every part is tried, so that the
    /// types of those that no item reaches are right too.
    Statement sound_statement(std::vector<HostItem> &items) {
        for (;;) {
            sample_ = items[0];
            std::vector<HostItem> trial = items;
            try {
                Statement made = below(4) == 0 ? naming() : statement(2, false);
                for (HostItem &item : trial)
                    made.run(item);
                items = std::move(trial);
                return made;
            } catch (const Undefined &) {
            }
        }
    }

private:
    std::size_t below(std::size_t limit) { return random_() % limit; }

    Formula formula(int depth) {
        for (;;)
            try {
                Formula made = depth == 0 || below(6) == 0 ? leaf() : compound(depth - 1);
                made.run(sample_);
                return made;
            } catch (const Undefined &) {
            }
    }

    Formula leaf() {
        const std::size_t kind = below(5), pick = random_();
        if (kind == 0) {
            const Number value = number(any_type());
            return {[=](HostItem &) { return value; }, [=](DeviceItem &) { return typed_literal(value); }};
        }
        if (kind == 1 && !sample_.named.empty()) {
            const std::size_t index = pick % sample_.named.size();
            return {[=](HostItem &h) { return h.named[index]; }, [=](DeviceItem &d) { return d.named[index]; }};
        }
        if (kind <= 2)
            return {[=](HostItem &h) { return h.inputs[pick % type_count]; },
                    [=](DeviceItem &d) -> Expr { return d.inputs[pick % type_count][hk::global_id()]; }};
        return {[=](HostItem &h) { return h.variables[pick % variable_count]; },
                [=](DeviceItem &d) -> Expr { return d.variables[pick % variable_count]; }};
    }

    Formula compound(int depth) {
        const Formula a = formula(depth), b = formula(depth);
        const auto truth = [](const Formula &of, HostItem &h) { return number_as<bool>(of.run(h)); };
        switch (below(14)) {
        case 0:
        case 1: {
            const Number like = any_type();
            return {[=](HostItem &h) { return cast_like(like, a.run(h)); },
                    [=](DeviceItem &d) { return hk::cast(type_of_number(like), a.trace(d)); }};
        }
        case 2: {
            const Formula c = formula(depth);
            const Number x = b.run(sample_), y = c.run(sample_);
            const Number like = x.index() == y.index() ? x : common_zero(x, y);
            return {[=](HostItem &h) { return cast_like(like, truth(a, h) ? b.run(h) : c.run(h)); },
                    [=](DeviceItem &d) { return hk::select(a.trace(d), b.trace(d), c.trace(d)); }};
        }
        case 3:
            return {[=](HostItem &h) { return truth(a, h) && !truth(b, h); },
                    [=](DeviceItem &d) { return a.trace(d) && !b.trace(d); }};
        case 4:
            return {[=](HostItem &h) { return truth(a, h) || truth(b, h); },
                    [=](DeviceItem &d) { return a.trace(d) || b.trace(d); }};
        case 5:
            return {[=](HostItem &h) { return evaluate(Operator::multiply, a.run(h), -1); },
                    [=](DeviceItem &d) { return -a.trace(d); }};
        case 6:
            return {[=](HostItem &h) { return evaluate(Operator::bit_xor, a.run(h), -1); },
                    [=](DeviceItem &d) { return ~a.trace(d); }};
        case 7:
            return {[=](HostItem &h) { return h.cells[number_as<std::uint8_t>(a.run(h)) % cell_count]; },
                    [=](DeviceItem &d) -> Expr { return d.cells[hk::cast<std::uint8_t>(a.trace(d)) % cell_count]; }};
        default: {
            const auto op = static_cast<Operator>(below(static_cast<std::size_t>(Operator::logical_and)));
            const bool are_bools = a.run(sample_).index() == 0 && b.run(sample_).index() == 0;
            if (op == Operator::true_divide || op == Operator::power || are_bools)
                throw Undefined();
            const Formula &right = below(8) == 0 ? a : b; // one value in two places
            const bool is_same = &right == &a;
            return {[=](HostItem &h) { return evaluate(op, a.run(h), right.run(h)); },
                    [=](DeviceItem &d) {
                        const Expr left = a.trace(d);
                        return detail::apply(op, left, is_same ? left : right.trace(d));
                    }};
        }
        }
    }

    Statement naming() {
        const Formula value = formula(2);
        return {[=](HostItem &h) { return h.named.push_back(value.run(h)), Flow::onward; },
                [=](DeviceItem &d) { d.named.push_back(value.trace(d)); }};
    }

    Statement pair(int depth, bool in_loop) {
        const Statement first = statement(depth, in_loop), second = statement(depth, in_loop);
        return {[=](HostItem &h) {
                    const Flow flow = first.run(h);
                    return flow == Flow::onward ? second.run(h) : flow;
                },
                [=](DeviceItem &d) { first.trace(d), second.trace(d); }};
    }

    Statement simple(bool in_loop) {
        const Formula value = formula(3);
        const std::size_t kind = below(in_loop ? 7 : 5), index = below(variable_count);
        if (kind < 2)
            return {[=](HostItem &h) {
                        return h.variables[index] = cast_like(h.variables[index], value.run(h)), Flow::onward;
                    },
                    [=](DeviceItem &d) { d.variables[index] = hk::cast(d.variables[index].type(), value.trace(d)); }};
        if (kind == 2)
            return {[=](HostItem &h) { return h.cells[index] += number_as<std::uint32_t>(value.run(h)), Flow::onward; },
                    [=](DeviceItem &d) { d.cells[index] += hk::cast<std::uint32_t>(value.trace(d)); }};
        if (kind < 5)
            return digesting(value);
        const Flow flow = kind == 5 ? Flow::breaks : Flow::continues;
        return {[=](HostItem &h) { return number_as<bool>(value.run(h)) ? flow : Flow::onward; },
                [=](DeviceItem &d) {
                    hk::if_(value.trace(d), [=] { flow == Flow::breaks ? hk::break_() : hk::continue_(); });
                }};
    }

public:
    static Statement digesting(const Formula &value) {
        return {[=](HostItem &h) { return h.digest = h.digest * 1'000'003 + fingerprint(value.run(h)), Flow::onward; },
                [=](DeviceItem &d) {
                    const Expr x = value.trace(d);
                    d.digest = d.digest * 1'000'003 +
                               (x.type().scalar < Scalar::f16
                                    ? hk::cast<std::uint64_t>(x)
                                    : hk::select(x != x, 1, hk::bit_cast<std::uint64_t>(hk::cast<double>(x))));
                }};
    }

private:
    Statement statement(int depth, bool in_loop) {
        const std::size_t kind = depth == 0 ? 9 : below(7);
        if (kind > 2)
            return simple(in_loop);
        const Formula a = formula(2), b = formula(2);
        const Statement body = pair(depth - 1, in_loop || kind != 0);
        if (kind == 0) {
            const Statement second = statement(depth - 1, in_loop), third = statement(depth - 1, in_loop);
            return {[=](HostItem &h) {
                        return (number_as<bool>(a.run(h)) ? body : number_as<bool>(b.run(h)) ? second : third).run(h);
                    },
                    [=](DeviceItem &d) {
                        hk::if_(a.trace(d), [&] {
                            body.trace(d);
                        }).else_if(b.trace(d), [&] {
                              second.trace(d);
                          }).else_([&] { third.trace(d); });
                    }};
        }
        if (kind == 1)
            return {[=](HostItem &h) {
                        for (int round = 0; round++ < 3 && number_as<bool>(a.run(h)) && body.run(h) != Flow::breaks;) {
                        }
                        return Flow::onward;
                    },
                    [=](DeviceItem &d) {
                        hk::Var round = 0;
                        hk::while_([&] { return round++ < 3 && a.trace(d); }, [&] { body.trace(d); });
                    }};
        return {[=](HostItem &h) {
                    const int end = number_as<std::int8_t>(a.run(h)) % 5, step = number_as<bool>(b.run(h)) ? 2 : -1;
                    for (int i = 0; step > 0 ? i < end : i > end; i += step) {
                        h.digest += static_cast<std::uint64_t>(i);
                        if (body.run(h) == Flow::breaks)
                            break;
                    }
                    return Flow::onward;
                },
                [=](DeviceItem &d) {
                    for (auto i : hk::range(0, hk::cast<std::int8_t>(a.trace(d)) % 5, hk::select(b.trace(d), 2, -1))) {
                        d.digest += i;
                        body.trace(d);
                    }
                }};
    }

    std::mt19937_64 random_;
    HostItem sample_;
};

struct RandomProgram {
    std::vector<Number> first_values;
    std::vector<Statement> statements;
};

/// Appends each item's digest to `expected`.
RandomProgram make_program(ProgramMaker &maker, std::vector<HostItem> items, std::vector<std::uint64_t> &expected) {
    RandomProgram program;
    for (std::size_t index = 0; index != variable_count; ++index)
        program.first_values.push_back(maker.number(maker.any_type()));
    for (HostItem &item : items)
        item.variables = program.first_values;
    for (int count = 0; count != 8; ++count)
        program.statements.push_back(maker.sound_statement(items));
    for (std::size_t index = 0; index != variable_count; ++index) {
        program.statements.push_back(
            ProgramMaker::digesting({[=](HostItem &h) { return h.variables[index]; },
                                     [=](DeviceItem &d) -> Expr { return d.variables[index]; }}));
        for (HostItem &item : items)
            program.statements.back().run(item);
    }
    for (const HostItem &item : items)
        expected.push_back(item.digest);
    return program;
}

Expr trace_program(const RandomProgram &program, const std::vector<ArrayRef> &inputs) {
    DeviceItem item{inputs, {}, {}, hk::per_thread<std::uint32_t>(cell_count), 0};
    for (std::size_t index = 0; index != cell_count; ++index)
        item.cells[index] = 0;
    item.variables.reserve(variable_count);
    for (const Number &value : program.first_values)
        item.variables.emplace_back(typed_literal(value));
    for (const Statement &statement : program.statements)
        statement.trace(item);
    return item.digest;
}

class RandomPrograms : public TraceTest {};
HOTKERN_TEST_ON_EVERY_DEVICE(RandomPrograms);

TEST_P(RandomPrograms, GiveWhatTheHostGives) {
    const auto seed = static_cast<unsigned>(GTEST_FLAG_GET(random_seed));
    ProgramMaker maker(seed);
    std::vector<HostItem> items(item_count);
    std::array<AnyArray, type_count> inputs;
    for (std::size_t type = 0; type != type_count; ++type) {
        inputs[type] = AnyArray(queue, type_of_number(zero_of_each_type[type]), item_count);
        for (std::size_t item = 0; item != item_count; ++item)
            std::visit([&](auto value) { inputs[type].slice(item, item + 1).write(queue, &value, 1); },
                       items[item].inputs.emplace_back(maker.number(zero_of_each_type[type])));
    }
    std::vector<std::uint64_t> expected;
    std::vector<RandomProgram> programs(40);
    for (RandomProgram &program : programs)
        program = make_program(maker, items, expected);

    const auto all = hk::kernel(
        [&](auto digests, auto... arrays) {
            for (std::size_t number = 0; number != programs.size(); ++number)
                digests(number, hk::global_id()) = trace_program(programs[number], {arrays...});
        },
        {.exact = true});
    Array<std::uint64_t> digests{queue, Shape{programs.size(), item_count}};
    std::apply([&](const auto &...arrays) { run(all, {.local = 1}, digests, arrays...); }, inputs);

    const std::vector<std::uint64_t> got = digests.to_host(queue);
    const auto wrong =
        static_cast<std::size_t>(std::mismatch(got.begin(), got.end(), expected.begin()).first - got.begin());
    if (wrong == got.size())
        return;
    const auto alone =
        hk::task([&](auto out, auto... arrays) { out[0] = trace_program(programs[wrong / item_count], {arrays...}); });
    FAIL() << "seed " << seed << ", item " << wrong % item_count << " of this program:\n"
           << std::apply([&](const auto &...arrays) { return alone.source(digests, arrays...); }, inputs);
}

} // namespace
} // namespace hotkern::test
