// A launch with no size takes it from the arrays that the ids index, and one that is sure to overrun them is refused.
// Each kernel holds many forms of indexing, which an argument chooses among, so that few are compiled.

#include "fixture.hpp"

#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

namespace hotkern::test {
namespace {

using testing::Each;
using testing::ElementsAre;

using Form = std::function<void(const ArrayRef &a, const ArrayRef &b)>;

/// Its last array gets the launch's size in each dimension.
auto kernel_of(std::vector<Form> forms, unsigned rank) {
    return hk::kernel(
        [forms = std::move(forms), rank](ArrayRef a, ArrayRef b, const Expr &chosen, ArrayRef sizes) {
            for (unsigned dimension = 0; dimension != rank; ++dimension)
                sizes[dimension] = hk::global_size(dimension);
            for (std::size_t index = 0; index != forms.size(); ++index)
                hk::if_(chosen == static_cast<int>(index), [&] { forms[index](a, b); });
        },
        {.parameters = {"a", "b"}});
}

Expr id(int dimension = 0) {
    return hk::global_id(dimension);
}

class TracedSizes : public TraceTest {
protected:
    /// The size that ran, such as "4x9", or the refusal.
    template <class Traced>
    std::string outcome(const Traced &traced, std::size_t form, const Launch &launch, const Shape &a_shape,
                        const Shape &b_shape) const {
        Array<int> a{queue, a_shape}, b{queue, b_shape}, sizes = zeros(2);
        a.fill(queue, 0);
        b.fill(queue, 0);
        try {
            traced(queue, launch, a, b, static_cast<int>(form), sizes);
        } catch (const ArgumentError &error) {
            return error.what();
        }
        const std::vector<int> ran = sizes.to_host(queue);
        return std::to_string(ran[0]) + (ran[1] != 0 ? 'x' + std::to_string(ran[1]) : "");
    }

    struct Row {
        Form form;
        Shape a, b;
        testing::Matcher<const std::string &> expected;
        Launch launch{};
    };

    void check(const std::vector<Row> &rows, unsigned rank = 1) const {
        std::vector<Form> forms;
        forms.reserve(std::size(rows));
        for (const Row &row : rows)
            forms.push_back(row.form);
        const auto traced = kernel_of(forms, rank);
        // The second round finds some answers remembered, and others replaced.
        for (std::size_t step = 0; step != 2 * rows.size(); ++step) {
            const std::size_t index = step < rows.size() ? step : 2 * rows.size() - 1 - step;
            const Row &row = rows[index];
            EXPECT_THAT(outcome(traced, index, row.launch, row.a, row.b), row.expected) << "row " << index;
        }
    }
};
HOTKERN_TEST_ON_EVERY_DEVICE(TracedSizes);

#define HOTKERN_TEST_FORM(...)                                                                                         \
    []([[maybe_unused]] const ArrayRef &a, [[maybe_unused]] const ArrayRef &b) { __VA_ARGS__; }

TEST_P(TracedSizes, ComeFromTheFirstArrayThatTheIdIndexes) {
    const auto load = hk::function("load", [](auto from, auto at) { return from[at]; });
    check({
        {HOTKERN_TEST_FORM(a[id()] = b[id()]), Shape{5}, Shape{9}, "5"},
        {HOTKERN_TEST_FORM(hk::atomic_add(a[b[id()]], 1)), Shape{4}, Shape{1000}, "1000"},
        {HOTKERN_TEST_FORM(a[2 * id()] = b[id()]), Shape{9}, Shape{20}, "5"},
        {HOTKERN_TEST_FORM(b[id()] = a[id() + 1] - a[id()]), Shape{10}, Shape{9}, "9"},
        {HOTKERN_TEST_FORM(a[a.size() - 1 - id()] = 1), Shape{7}, Shape{1}, "7"},
        {HOTKERN_TEST_FORM(b[id()] = a[id() / 2]), Shape{4}, Shape{7}, "7"},
        {HOTKERN_TEST_FORM(a.as<Vec<int, 4>>()[id()] = hk::cast<Vec<int, 4>>(1)), Shape{66}, Shape{1}, "16"},
        {HOTKERN_TEST_FORM(hk::if_(id() > 0, [&] { a[id() - 1] = b[id()]; })), Shape{6}, Shape{7}, "7"},
        {HOTKERN_TEST_FORM(hk::if_(id() > 0, [&] { a[id() - 1] = b[id()]; })), Shape{6}, Shape{6}, "6"},
        {HOTKERN_TEST_FORM(hk::if_(id() + 1 < a.size(), [&] { a[id() + 1] = 1; }); b[id()] = 1), Shape{6}, Shape{6},
         "6"},
        {HOTKERN_TEST_FORM(for (auto j
                                : hk::range(3)) a[3 * id() + j] = j),
         Shape{14}, Shape{1}, "4"},
        {HOTKERN_TEST_FORM(for (auto j
                                : hk::range(id(), b.size(), hk::global_size())) b[j] = 1),
         Shape{1}, Shape{8}, "8"},
        {HOTKERN_TEST_FORM(b[hk::group_id() * hk::local_size() + hk::local_id()] = 1), Shape{1}, Shape{300}, "300"},
        {HOTKERN_TEST_FORM(b[hk::group_id() * 4 + hk::local_id()] = 1), Shape{1}, Shape{10}, "10", {.local = 4}},
        {HOTKERN_TEST_FORM(a[hk::group_id()] = 1), Shape{3}, Shape{1}, "12", {.local = 4}},
        {[&](const ArrayRef &a, const ArrayRef &b) { a[0] = load(b, id()); }, Shape{1}, Shape{11}, "11"},
        {HOTKERN_TEST_FORM(a[id() ^ 1] = b[id()]), Shape{8}, Shape{4}, "4"},
        {HOTKERN_TEST_FORM(hk::if_(id() < b.size(), [&] { a[id() ^ 1] = b[id()]; })), Shape{8}, Shape{4}, "4"},
        {HOTKERN_TEST_FORM(a[id() ^ 1] = hk::select(id() < b.size(), b[id()], 0)), Shape{8}, Shape{4},
         mentions("(a)", "Give a global size")},
        {HOTKERN_TEST_FORM(b[id()] = hk::select(id() < a.size(), a[id()], 0)), Shape{4}, Shape{9}, "9"},
        {HOTKERN_TEST_FORM(b[id()] = hk::select(id() > 1 && id() < 6, a[id() - 2], 0)), Shape{4}, Shape{8}, "8"},
        {HOTKERN_TEST_FORM(hk::if_(id() < a.size(), [&] { b[id()] = a[id()]; })), Shape{4}, Shape{9}, "4"},
        {HOTKERN_TEST_FORM(b[id()] = hk::select(id() < a.size(), a[id()], b[id() + 1])), Shape{4}, Shape{9},
         mentions("9 work-items", "room for 8")},
        {HOTKERN_TEST_FORM(b[id()] = hk::select(id() < a.size(), a[id()], b[id() ^ 1])), Shape{4}, Shape{9},
         mentions("(b)", "Give a global size")},
        {HOTKERN_TEST_FORM(b[id()] = hk::select(id() != a.size(), a[id()], 0)), Shape{4}, Shape{5},
         mentions("5 work-items", "room for 4")},
        {HOTKERN_TEST_FORM(a[id()] = 1), Shape{0}, Shape{1}, "0"},
        {HOTKERN_TEST_FORM(b[id()] = a[id() + 1]), Shape{9}, Shape{9}, mentions("(b)", "9 work-items", "room for 8")},
        {HOTKERN_TEST_FORM(a[id()] = b[id()]), Shape{9}, Shape{5}, mentions("index 8", "(b)", "size is 5")},
    });
}

TEST_P(TracedSizes, FollowTheAxesThatTheIdsIndex) {
    const auto inner_cells = [](const ArrayRef &a, const ArrayRef &) {
        const auto i = id(0) + 1, j = id(1) + 1;
        hk::if_(i < a.shape(0) - 1 && j < a.shape(1) - 1, [&] { a(i, j) = 1; });
    };
    check(
        {
            {inner_cells, Shape{4, 9}, Shape{1}, "4x9"},
            {HOTKERN_TEST_FORM(a(id(0) + 1, id(1) + 1) = 1), Shape{4, 9}, Shape{1}, "3x8"},
            {HOTKERN_TEST_FORM(a[id(1) * a.shape(1) + id(0)] = 1), Shape{4, 9}, Shape{1}, "9x4"},
            {HOTKERN_TEST_FORM(a[id(0) * a.shape(1) + id(1)] = 1), Shape{4, 1}, Shape{1}, "4x1"},
            {HOTKERN_TEST_FORM(a(id(1), 0) = b[id(0)]), Shape{4, 9}, Shape{6}, "6x4"},
            {HOTKERN_TEST_FORM(a(id(0), id(1)) = a(id(1), id(0))), Shape{4, 9}, Shape{1},
             mentions("Give a global size")},
            {HOTKERN_TEST_FORM(a(id(0), id(1)) = 1),
             Shape{4, 9},
             Shape{1},
             mentions("index 8", "axis 0"),
             {.global = {9, 4}}},
        },
        2);
}

TEST_P(TracedSizes, AreHeldAgainstABoundThatIsAnArgument) {
    Array<int> a = zeros(8);
    const auto first_n = hk::kernel([](auto out, auto x, auto n) { hk::if_(id() < n, [&] { out[id()] += x[id()]; }); });
    first_n(queue, a, counting(3), 3);
    first_n(queue, {.at_least = 2}, a, counting(3), 2);
    first_n(queue, {.global = 2}, a, counting(3), 100);
    EXPECT_THAT(a.to_host(queue), ElementsAre(0, 3, 2, 0, 0, 0, 0, 0));
    EXPECT_THAT(refusal([&] { first_n(queue, a, counting(3), 4); }), mentions("index 3", "argument 1"));
    EXPECT_THAT(refusal([&] { first_n(queue, {.global = 4}, a, counting(3), 4); }), mentions("index 3"));
}

TEST_P(TracedSizes, CoverAnOutputThatIsLongerThanATestedInput) {
    Array<int> padded = zeros(5);
    hk::kernel([](auto x, auto out) { out[id()] = hk::select(id() < x.size(), x[id()], 7); })(queue, counting(3),
                                                                                              padded);
    EXPECT_THAT(padded.to_host(queue), ElementsAre(0, 1, 2, 7, 7));
}

TEST_P(TracedSizes, AreAskedForWhereNoArrayTells) {
    Array<int> a = zeros(8);
    const auto scatter = hk::kernel([](auto out) { out[id() * id() % 8] = 1; });
    EXPECT_THAT(refusal([&] { scatter(queue, a); }), mentions("dimension 0", "Give a global size"));
    EXPECT_THAT(refusal([&] { hk::kernel([](auto out) { out[0] += 1; })(queue, a); }), mentions("uses no id"));
}

TEST_P(TracedSizes, ALaunchThatIsSureToOverrunIsRefused) {
    const Launch eight{.global = 8};
    const auto overruns = [](const char *index) { return mentions(index, "sizes_test.cpp:", "test the index"); };
    const auto after_a_return = [](const ArrayRef &a, const ArrayRef &b) {
        hk::if_(id() >= a.size(), [&] { hk::return_(); });
        a[id()] = b[id()];
    };
    const auto clamped = [](const ArrayRef &a, const ArrayRef &) {
        hk::Var i = id();
        hk::if_(i > 3, [&] { i = 3; });
        a[i] = 1;
    };
    const auto read_before_a_store = [](const ArrayRef &a, const ArrayRef &b) {
        const auto early = b[id()];
        a[0] = 0;
        a[1] = hk::select(id() < b.size(), early, 0);
    };
    check({
        {HOTKERN_TEST_FORM(a[id()] = 1), Shape{7}, Shape{1}, overruns("index 7"), eight},
        {HOTKERN_TEST_FORM(a[id()] = 1), Shape{8}, Shape{1}, "8", eight},
        {HOTKERN_TEST_FORM(a[id()] = 1), Shape{8}, Shape{1}, overruns("index 11"), {.groups = 3, .local = 4}},
        {HOTKERN_TEST_FORM(a[id()] = 1), Shape{7}, Shape{1}, "7", {.at_least = 7}},
        {HOTKERN_TEST_FORM(a[id()] = 1), Shape{8}, Shape{1}, "8", {.at_least = 7, .local = 4}},
        {HOTKERN_TEST_FORM(a[id()] = 1), Shape{6}, Shape{1}, overruns("index 6"), {.at_least = 7}},
        {HOTKERN_TEST_FORM(a[id() - 1] = 1), Shape{8}, Shape{1}, overruns("index -1"), eight},
        {HOTKERN_TEST_FORM(hk::if_(id() < a.size(), [&] { a[id()] = b[id()]; })), Shape{4}, Shape{4}, "8", eight},
        {HOTKERN_TEST_FORM(hk::if_(id() < a.size(), [&] { a[id()] = b[id()]; })), Shape{4}, Shape{3}, overruns("(b)"),
         eight},
        {HOTKERN_TEST_FORM(a[id()] = hk::select(id() < 2, b[id()], 0)), Shape{8}, Shape{2}, "8", eight},
        {HOTKERN_TEST_FORM(a[id()] = id() >= 2 || b[id()] > 0), Shape{8}, Shape{2}, "8", eight},
        {HOTKERN_TEST_FORM(hk::if_(a[id()] > 0, [&] { b[id()] = 1; })), Shape{8}, Shape{2}, "8", eight},
        {HOTKERN_TEST_FORM(hk::if_(id() - 1 < 4U, [&] { a[id() - 1] = 1; })), Shape{4}, Shape{1}, "8", eight},
        {HOTKERN_TEST_FORM(a[hk::cast<std::uint8_t>(id())] = 1), Shape{256}, Shape{1}, "512", {.global = 512}},
        {HOTKERN_TEST_FORM(a[id() * 1103515245U >> 30] = 1), Shape{4}, Shape{1}, "8", eight},
        {HOTKERN_TEST_FORM(for (auto j
                                : hk::range(b.size())) a[id()] += j),
         Shape{4}, Shape{0}, "8", eight},
        {HOTKERN_TEST_FORM(for (auto j
                                : hk::range(b.size())) a[id() + j] = 1),
         Shape{9}, Shape{3}, overruns("index 9"), eight},
        {HOTKERN_TEST_FORM(auto own = hk::shared<int>(4); own[hk::local_id()] = 1),
         Shape{1},
         Shape{1},
         mentions("shared array", "local size"),
         {.global = 8, .local = 8}},
        {clamped, Shape{4}, Shape{1}, "8", eight},
        {read_before_a_store, Shape{2}, Shape{4}, overruns("(b)"), eight},
    });

    const auto leaves_early = hk::kernel(after_a_return);
    Array<int> a = zeros(4);
    EXPECT_THAT(refusal([&] { leaves_early(queue, eight, a, zeros(3)); }), overruns("index 3"));
    EXPECT_THAT(refusal([&] { leaves_early.prepare(queue, eight, a, a).set(1, zeros(2)); }), overruns("index 3"));
    leaves_early(queue, {.at_least = 2}, a, counting(2)); // rounding up would overrun the second
    EXPECT_THAT(a.to_host(queue), ElementsAre(0, 1, 0, 0));
}

TEST_P(TracedSizes, AKernelWithABarrierIsRoundedUpOnlyWhereThatIsProvedSafe) {
    const auto traced = hk::kernel(
        [](auto a, auto chosen) {
            const auto i = hk::global_id();
            auto tile = hk::shared<int>(4);
            tile[hk::local_id()] = a[hk::min(i, a.size() - 1)] + a.size();
            hk::barrier();
            hk::if_(chosen == 0 && i < a.size(), [&] { a[i] = tile[0]; });
            hk::if_(chosen == 1, [&] { a[i] = 1; });
            hk::if_(chosen == 2 && tile[1] > 0, [&] { a[i] = 1; });
        },
        {.local = 4});
    Array<int> whole = zeros(8);
    for (const int chosen : {1, 2})
        EXPECT_THAT(refusal([&] { traced(queue, whole.slice(0, 6), chosen); }),
                    mentions("does not divide", "run past"));
    EXPECT_THAT(refusal([&] { traced(queue, {.at_least = 6}, whole.slice(0, 6), 1); }), mentions("index 7"));
    traced(queue, whole.slice(0, 6), 0);
    EXPECT_THAT(whole.to_host(queue), ElementsAre(6, 6, 6, 6, 6, 6, 0, 0));
    traced(queue, whole, 1);
    EXPECT_THAT(whole.to_host(queue), Each(1));
}

#undef HOTKERN_TEST_FORM

/// An access with a random index, in random branches and loops. The proof is complete for those that are affine.
void random_access(std::mt19937 &random, const ArrayRef &a, const Expr &n, bool is_affine, int depth,
                   const Expr &counter) {
    const auto pick = [&](int count) { return static_cast<int>(random() % static_cast<unsigned>(count)); };
    const auto line = [&] {
        const int factor = pick(5) - 2, base = pick(7) - 3;
        const Expr start = std::vector<Expr>{0, n, a.size(), counter}[static_cast<std::size_t>(pick(4))];
        const Expr own = is_affine || pick(3) != 0 ? id() : pick(2) == 0 ? hk::local_id() : hk::group_id();
        return start + (factor != 0 ? factor : 1) * own + base;
    };
    const auto test = [&]() -> Expr {
        const Expr left = line();
        const std::vector<Expr> tests{left < n,
                                      left >= 0,
                                      left<a.size(), left> 2,
                                      left != n,
                                      left % 3 == 0,
                                      hk::cast<unsigned>(left) < 5U,
                                      left < 0 || id() == 2};
        return tests[static_cast<std::size_t>(pick(is_affine ? 4 : 8))];
    };
    const auto inner = [&](const Expr &value) { random_access(random, a, n, is_affine, depth - 1, value); };
    switch (depth == 0 ? pick(2) : 2 + pick(is_affine ? 2 : 5)) {
    case 0:
        return a[line()] += 1;
    case 1: {
        const Expr condition = test();
        const Expr index = line();
        return a[0] = hk::select(condition, a[index], 0);
    }
    case 2:
        return void(hk::if_(test(), [&] { inner(counter); }));
    case 3:
        hk::if_(test(), [] { hk::return_(); });
        return inner(counter);
    case 4:
        for (const Expr j : hk::range(1, n, 1 + pick(2)))
            inner(j);
        return;
    case 5:
        for (const Expr j : hk::range(id(), n)) {
            hk::if_(test(), [] { hk::break_(); });
            inner(j);
        }
        return;
    default:
        hk::Var changing = line();
        hk::if_(test(), [&] { changing = 0; });
        inner(changing);
    }
}

TEST_P(TracedSizes, RefusalsAgreeWithCheckedModeOnRandomKernels) {
    constexpr int forms = 48;
    const auto body = [](ArrayRef a, const Expr &n, const Expr &chosen) {
        for (int form = 0; form != forms; ++form) {
            std::mt19937 random(static_cast<unsigned>(form));
            const auto one = hk::function("form", [&random, form](ArrayRef array, const Expr &count) {
                random_access(random, array, count, form % 2 == 0, form % 3, 1);
            });
            hk::if_(chosen == form, [&] { one(a, n); });
        }
    };
    const auto plain = hk::kernel(body), checked = hk::kernel(body, {.checked = true});
    Array<int> all = zeros(40);
    std::mt19937 random(1);
    int refusals = 0;
    for (int round = 0; round != 20 * forms; ++round) {
        const int form = round % forms, n = static_cast<int>(random() % 12);
        Array<int> a = all.slice(0, 1 + random() % 39);
        const Launch launch{.groups = 1 + random() % 3, .local = 4};
        bool is_refused = false, overruns = false;
        try {
            plain.prepare(queue, launch, a, n, form);
        } catch (const ArgumentError &) {
            is_refused = true;
        }
        try {
            checked(queue, launch, a, n, form);
        } catch (const BoundsError &) {
            overruns = true;
        }
        refusals += is_refused;
        ASSERT_TRUE(is_refused == overruns || (overruns && form % 2 != 0)) << "form " << form << ", round " << round;
    }
    EXPECT_GT(refusals, forms);
    EXPECT_LT(refusals, 15 * forms);
}

} // namespace
} // namespace hotkern::test
