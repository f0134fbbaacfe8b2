#pragma once

#include "tune/domain.hpp"
#include "tune/surrogate.hpp"

#include <cstddef>
#include <map>
#include <random>
#include <set>

namespace hotkern::tuning {

/// Finds the point of least cost in few trials: Bayesian optimisation, in batches. It never lists the space, which
/// may have billions of points. The same seed and costs give the same proposals. For one thread at a time.
class Search {
public:
    Search(Domain domain, std::uint64_t seed);

    /// Up to `count` allowed points that were neither proposed nor observed before. Points that are still being
    /// measured are taken into account. Empty once no further point can be found.
    std::vector<Indices> propose(std::size_t count);

    /// Makes a point of the caller's choice a proposed one. False if it is not allowed, or was proposed or observed.
    bool take(const Indices &point);

    /// Only the order of the costs counts. A point that failed costs infinity. It need not have been proposed.
    void observe(const Indices &point, double cost);

private:
    struct Trial {
        Indices point;
        double cost = 0;
    };

    bool is_open(const Indices &point);
    std::uint32_t random_below(std::size_t bound);
    Indices random_point();
    Indices near_first_values();
    void change_values(Indices &point, std::uint32_t changes);
    Indices near_a_good_point();
    std::optional<Indices> scan(std::uint64_t most_refused);
    std::optional<Indices> walk_from(Indices point);
    std::optional<Indices> draw_open_point();
    std::set<Indices> candidates();
    double fit();
    void propose_by_surrogate(std::size_t count, std::vector<Indices> &batch);
    void add_to(std::vector<Indices> &batch, Indices point);

    Domain domain_;
    std::mt19937_64 random_;
    Surrogate surrogate_;
    std::vector<Trial> trials_; ///< The best first
    std::set<Indices> taken_, pending_;
    std::map<Indices, bool> allowed_; ///< What the conditions said

    /// Drawing goes through all points once, by a stride that has no factor in common with their number.
    std::uint64_t points_ = 1, position_ = 0, stride_ = 1, visited_ = 0;
};

} // namespace hotkern::tuning
