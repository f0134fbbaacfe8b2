// A struct is described once on the host, and its layout is held against the device compiler's.

#include "fixture.hpp"

namespace hotkern::test {
namespace {

// The device has `struct { char tag; int count; short rank; short spare; }`.
namespace same {
struct Record {
    std::int8_t tag;
    int count;
    std::int16_t rank, spare;
};
HOTKERN_STRUCT(Record, tag, count, rank, spare);
} // namespace same

namespace packed {
struct [[gnu::packed]] Record {
    std::int8_t tag;
    int count;
    std::int16_t rank, spare;
};
HOTKERN_STRUCT(Record, tag, count, rank, spare);
} // namespace packed

namespace shuffled {
struct Record {
    std::int8_t tag;
    std::int16_t rank;
    int count;
    std::int16_t spare;
};
HOTKERN_STRUCT(Record, tag, rank, count, spare);
} // namespace shuffled

namespace retyped {
struct Record {
    std::int8_t tag;
    float count;
    std::int16_t rank, spare;
};
HOTKERN_STRUCT(Record, tag, count, rank, spare);
} // namespace retyped

namespace renamed {
struct Record {
    std::int8_t tag;
    int total;
    std::int16_t rank, spare;
};
HOTKERN_STRUCT(Record, tag, total, rank, spare);
} // namespace renamed

// The device has `struct { int counts[4]; }`.
struct IntTally {
    int counts[4];
};
HOTKERN_STRUCT(IntTally, counts);

struct FloatTally {
    float counts[4];
};
HOTKERN_STRUCT(FloatTally, counts);

// The device has `struct { float3 origin; float reach; }`.
namespace opencl_style {
struct Ray {
    Vec<float, 3> origin;
    float reach;
};
HOTKERN_STRUCT(Ray, origin, reach);
} // namespace opencl_style

namespace cuda_style {
struct Float3 {
    float x, y, z;
};
struct Ray {
    Float3 origin;
    float reach;
};
HOTKERN_STRUCT(Ray, origin, reach);
} // namespace cuda_style

class Structs : public ConformanceTest {
protected:
    void with_program(const std::function<void(const Program &)> &check) const {
        cold_and_warm(struct_kernels, check, {.structs = types_of<Body>()});
    }

    template <class Record>
    void expect_refused_for(const char *member) {
        with_program([&](const Program &program) {
            EXPECT_THAT(refusal([&] { program.kernel("read_record")(queue, one, out, Record{}); }),
                        mentions("record", member));
            EXPECT_THAT(refusal([&] {
                            program.kernel("read_records")(queue, one, out, Array<Record>{queue, 2});
                        }),
                        mentions("records", member));
            EXPECT_THAT(refusal([&] { program.kernel<void(int *, Record)>("read_record"); }), mentions(member));
        });
    }

    Array<int> out = zeros(2);
};
HOTKERN_TEST_ON_EVERY_DEVICE(Structs);

TEST_P(Structs, DeclaredByHotkernArriveByValueAndInBuffers) {
    with_program([&](const Program &program) {
        Array<Body> bodies{queue, std::vector<Body>{{.mass = 1}, {.mass = 2, .grid = {{5}}}}};
        const Body other{3, 0.25, {{0, 0}, {0, -7}}, {1, 2, 3}, {{}, {0, 0, 9}}};
        program.kernel<void(Body *, char, Body)>("absorb")(queue, items(2), bodies, 10, other);
        const Body second = bodies.to_host(queue).at(1);
        EXPECT_EQ(second.tag, 13);
        EXPECT_EQ(second.mass, 2.25);
        EXPECT_EQ(second.bounds[1].high, -7);
        EXPECT_THAT(second.position.s, ElementsAre(1, 2, 3));
        EXPECT_THAT(second.grid, ElementsAre(ElementsAre(5, 0, 0), ElementsAre(0, 0, 9)));
    });
}

TEST_P(Structs, DeclaredInTheSourceArriveWhenLayoutsAgree) {
    with_program([&](const Program &program) {
        const Array<same::Record> records{queue, std::vector<same::Record>{{1, 10}, {2, 20}}};
        program.kernel("read_records")(queue, items(2), out, records);
        program.kernel("read_record")(queue, one, out, same::Record{1, 300, 4, 5});
        EXPECT_THAT(out.to_host(queue), ElementsAre(304, 20));
    });
}

TEST_P(Structs, OtherPaddingNamesTheFirstMemberThatMoved) {
    expect_refused_for<packed::Record>("count");
}

TEST_P(Structs, AnotherOrderIsFoundThoughTheSizeIsTheSame) {
    static_assert(sizeof(shuffled::Record) == sizeof(same::Record));
    expect_refused_for<shuffled::Record>("rank");
}

TEST_P(Structs, AMemberOfAnotherTypeIsNamed) {
    expect_refused_for<retyped::Record>("count");
}

TEST_P(Structs, AnArrayMemberOfOtherElementsIsNamed) {
    with_program([&](const Program &program) {
        const Kernel read_tally = program.kernel("read_tally");
        read_tally(queue, one, out, IntTally{{1, 2, 3, 4}});
        EXPECT_EQ(out.to_host(queue)[0], 4);
        EXPECT_THAT(refusal([&] { read_tally(queue, one, out, FloatTally{}); }), mentions("counts", "float", "int"));
    });
}

TEST_P(Structs, StandForAVectorOnlyOfTheirOwnNumbers) {
    with_program([&](const Program &program) {
        const Kernel read_lanes = program.kernel("read_lanes");
        read_lanes(queue, one, out, IntTally{{1, 2, 3, 4}});
        EXPECT_EQ(out.to_host(queue)[0], 4);
        EXPECT_THAT(refusal([&] { read_lanes(queue, one, out, FloatTally{}); }), mentions("FloatTally", "int4"));
    });
}

TEST_P(Structs, AMemberThatTheDeviceLacksIsNamed) {
    expect_refused_for<renamed::Record>("total");
}

TEST_P(Structs, AFloat3MemberAgreesOrIsNamed) {
    with_program([&](const Program &program) {
        const Kernel read_ray = program.kernel("read_ray");
        Array<float> sum{queue, 1};
        const auto check = [&](auto right, auto wrong, const char *first_difference) {
            read_ray(queue, one, sum, right);
            EXPECT_THAT(sum.to_host(queue), ElementsAre(43));
            EXPECT_THAT(refusal([&] { read_ray(queue, one, sum, wrong); }), mentions(first_difference));
        };
        if (on_cuda())
            check(cuda_style::Ray{{1, 2, 3}, 40}, opencl_style::Ray{}, "reach");
        else
            check(opencl_style::Ray{{1, 2, 3}, 40}, cuda_style::Ray{}, "origin");
    });
}

TEST_P(Structs, AnUndescribedOneIsCheckedBySize) {
    struct Fitting {
        int tag, count;
        std::int16_t rank, spare;
    };
    struct Longer {
        int words[5];
    };
    with_program([&](const Program &program) {
        const Kernel read_record = program.kernel("read_record");
        read_record(queue, one, out, Fitting{0, 50, 6, 0});
        EXPECT_EQ(out.to_host(queue)[0], 56);
        EXPECT_THAT(refusal([&] { read_record(queue, one, out, Longer{}); }), mentions("record", 12, 20));
    });
}

} // namespace
} // namespace hotkern::test
