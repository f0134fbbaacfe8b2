// The erased layer, used as a front end for another language uses it.

#include "fixture.hpp"

#include <cmath>

namespace hotkern::test {
namespace {

using detail::Builder;
using detail::Operator;
using detail::Ref;
using detail::Refs;
using testing::ElementsAre;

class TracedBuilder : public TraceTest {
protected:
    /// Returns the text.
    std::string launch(const std::vector<Argument> &arguments, detail::Callback<void(Builder &, Refs)> body,
                       const KernelOptions &options = {.global = 1}) const {
        std::vector<detail::TracedArgument> erased;
        erased.reserve(arguments.size());
        for (const Argument &argument : arguments)
            erased.push_back({detail::erase(argument)});
        const detail::Tracer tracer(options, {"script.py", 1});
        EXPECT_FALSE(tracer.try_launch(queue, {}, {erased, body}));
        tracer.compile(context, {erased, body});
        EXPECT_TRUE(tracer.try_launch(queue, {}, {erased, body}));
        return tracer.source({}, {erased, body});
    }
};
HOTKERN_TEST_ON_EVERY_DEVICE(TracedBuilder);

TEST_P(TracedBuilder, DividesAsPythonDoes) {
    Array<double> a = on_device<double>({7, -7, 7, -7, 6, 1}), b = on_device<double>({2, 2, -2, -2, -3, 0.1});
    Array<double> ratio = zeros<double>(6);
    launch({a, b, ratio},
           [](Builder &in, Refs arrays) {
               const Ref i = in.work_item(detail::WorkItem::global_id, 0);
               const Ref x = in.read(in.flat_element(arrays[0], i)), y = in.read(in.flat_element(arrays[1], i));
               in.assign(in.flat_element(arrays[0], i), in.apply(Operator::floor_divide, x, y));
               in.assign(in.flat_element(arrays[1], i), in.apply(Operator::floor_modulo, x, y));
               in.assign(in.flat_element(arrays[2], i), in.apply(Operator::true_divide, i, in.integer(4)));
           },
           {});
    EXPECT_THAT(a.to_host(queue), ElementsAre(3, -4, -4, 3, -2, 9));
    EXPECT_THAT(b.to_host(queue), ElementsAre(1, 1, -1, -1, 0, 0.09999999999999995));
    EXPECT_TRUE(std::signbit(b.to_host(queue)[4]));
    EXPECT_THAT(ratio.to_host(queue), ElementsAre(0, 0.25, 0.5, 0.75, 1, 1.25));
}

TEST_P(TracedBuilder, ANumberTakesTheTypeThatItMeets) {
    Array<float> a = on_device<float>({3});
    const std::string text = launch({a, Argument::number(0.1)}, [](Builder &in, Refs given) {
        const Ref element = in.flat_element(given[0], in.integer(0));
        in.assign(element, in.apply(Operator::multiply, element, given[1]));
    });
    EXPECT_THAT(a.to_host(queue), ElementsAre(3 * 0.1f));
    EXPECT_THAT(text, testing::Not(testing::HasSubstr("double")));
}

TEST_P(TracedBuilder, AVariableCanBeDeclaredAfterTheFactUnderAnyName) {
    const std::vector<std::string> names{"local", "min", "float4", "NAN",          "größe", "_x",
                                         "x",     "x",   "t0",     "hk_power_int", "sqrtf"};
    Array<int> out = zeros(1);
    launch({out}, [&](Builder &in, Refs given) {
        std::vector<Ref> variables;
        const Ref counter = in.begin_range(in.integer(9), in.integer(0), in.integer(-4));
        for (const std::string &name : names) {
            variables.push_back(in.function_variable(type_of<int>()));
            in.name(variables.back(), name);
            in.assign(variables.back(), in.apply(Operator::add, variables.back(), counter));
        }
        in.end();
        const Ref element = in.flat_element(given[0], in.integer(0));
        for (const Ref variable : variables)
            in.assign(element, in.apply(Operator::add, element, in.apply(Operator::min, variable, in.integer(99))));
    });
    EXPECT_THAT(out.to_host(queue), ElementsAre(11 * (9 + 5 + 1)));
}

TEST_P(TracedBuilder, ErrorsHaveTheGivenLocationAndRecursionIsRefused) {
    const std::function<Ref(Builder &, Refs)> again = [&](Builder &in, Refs given) {
        in.at({std::string("helper.py").c_str(), 7});
        return in.call(1, "again", given, [&](Refs inputs) { return again(in, inputs); });
    };
    EXPECT_THAT(refusal<TraceError>([&] { launch({1}, [&](Builder &in, Refs given) { again(in, given); }); }),
                mentions("helper.py:7", "again calls itself"));
    EXPECT_THAT(refusal<TraceError>([&] { launch({1}, [](Builder &in, Refs) { in.begin_loop(); }); }),
                mentions("script.py:1", "never ended"));
}

} // namespace
} // namespace hotkern::test
