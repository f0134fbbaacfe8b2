#include "tune/search.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace hotkern::tuning {

namespace {

constexpr std::size_t random_trials = 8;    ///< Before the surrogate has a say
constexpr std::size_t most_fitted = 224;    ///< A fit takes the cube of this
constexpr std::size_t leaders = 6;          ///< The best points, all of whose neighbours are candidates
constexpr std::size_t most_neighbours = 32; ///< Along one axis
constexpr std::size_t nearby_draws = 600, far_draws = 400;
constexpr std::uint64_t most_listed = std::uint64_t{1} << 62;
constexpr std::uint64_t quick_draws = 2048; ///< Of one way to find an allowed point, before the next is tried
constexpr std::size_t fewest_candidates = 64;
constexpr std::uint64_t most_refused_draws = 1 << 22; ///< In a row, before a space counts as used up

double normal_below(double x) {
    return std::erfc(-x / std::numbers::sqrt2) / 2;
}

double normal_quantile(double share) {
    double low = -8, high = 8;
    for (int step = 0; step != 32; ++step)
        (normal_below((low + high) / 2) < share ? low : high) = (low + high) / 2;
    return low;
}

double expected_improvement(const Surrogate::Prediction &prediction, double best) {
    const double deviation = std::sqrt(std::max(prediction.variance, 1e-9)), z = (prediction.mean - best) / deviation;
    return deviation * (z * normal_below(z) + std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2);
}

} // namespace

Search::Search(Domain domain, std::uint64_t seed)
    : domain_(std::move(domain)), random_(seed), surrogate_(domain_.axes) {
    for (const Axis &axis : domain_.axes)
        points_ = points_ > most_listed / axis.size() ? most_listed : points_ * axis.size();
    position_ = random_() % points_;
    do
        stride_ = random_() % points_ + 1;
    while (std::gcd(stride_, points_) != 1);
}

bool Search::take(const Indices &point) {
    if (!is_open(point))
        return false;
    taken_.insert(point);
    pending_.insert(point);
    return true;
}

void Search::observe(const Indices &point, double cost) {
    taken_.insert(point);
    pending_.erase(point);
    const Trial trial{point, std::isnan(cost) ? INFINITY : cost};
    trials_.insert(std::ranges::upper_bound(trials_, trial.cost, {}, &Trial::cost), trial);
}

bool Search::is_open(const Indices &point) {
    if (taken_.contains(point))
        return false;
    if (!domain_.allows)
        return true;
    const auto known = allowed_.find(point);
    return known != allowed_.end() ? known->second : allowed_.emplace(point, domain_.allows(point)).first->second;
}

/// The standard's distributions differ between libraries, and a seed must give the same search everywhere.
std::uint32_t Search::random_below(std::size_t bound) {
    return static_cast<std::uint32_t>(random_() % bound);
}

Indices Search::random_point() {
    Indices point;
    for (const Axis &axis : domain_.axes)
        point.push_back(random_below(axis.size()));
    return point;
}

/// Conditions mostly limit some resource, and values are mostly listed from the smallest up.
Indices Search::near_first_values() {
    const std::uint32_t draws = 2 + random_below(8);
    Indices point = random_point();
    for (std::uint32_t draw = 1; draw != draws; ++draw)
        for (std::size_t axis = 0; axis != point.size(); ++axis)
            point[axis] = std::min(point[axis], random_below(domain_.axes[axis].size()));
    return point;
}

void Search::change_values(Indices &point, std::uint32_t changes) {
    for (; changes != 0; --changes) {
        const std::size_t axis = random_below(point.size());
        point[axis] = random_below(domain_.axes[axis].size());
    }
}

/// Changes two or three values of a point of the better half, most often of one of the very best.
Indices Search::near_a_good_point() {
    const double share = std::pow(static_cast<double>(random_() >> 11) * 0x1p-53, 3) / 2;
    Indices point = trials_[static_cast<std::size_t>(share * static_cast<double>(trials_.size()))].point;
    change_values(point, 2 + random_below(2));
    return point;
}

/// Goes on through all points. It finds each open one in the end, and does not fill `allowed_` with the others.
std::optional<Indices> Search::scan(std::uint64_t most_refused) {
    Indices point(domain_.axes.size());
    for (std::uint64_t refused = 0; visited_ != points_ && refused != most_refused; ++refused) {
        ++visited_;
        std::uint64_t rest = position_ = (position_ + stride_) % points_;
        for (std::size_t axis = 0; axis != point.size(); rest /= domain_.axes[axis++].size())
            point[axis] = static_cast<std::uint32_t>(rest % domain_.axes[axis].size());
        if (points_ == most_listed)
            point = random_point();
        if (!taken_.contains(point) && (!domain_.allows || domain_.allows(point)))
            return point;
    }
    return std::nullopt;
}

/// Takes random steps among the allowed points, and gives the last open one on its way.
std::optional<Indices> Search::walk_from(Indices point) {
    std::optional<Indices> found;
    for (std::uint64_t step = 0; step != quick_draws; ++step) {
        Indices next = point;
        change_values(next, 1 + random_below(3));
        if (next == point || !domain_.allows(next))
            continue;
        point = std::move(next);
        if (!taken_.contains(point))
            found = point;
    }
    return found;
}

std::optional<Indices> Search::draw_open_point() {
    for (int attempt = 0; attempt != 64; ++attempt)
        if (Indices point = random_point(); is_open(point))
            return point;
    if (std::optional<Indices> point = scan(quick_draws); point || visited_ == points_ || !domain_.allows)
        return point;
    // Hardly any point is allowed, but those that are mostly lie near each other.
    for (int walk = 0; walk != 8 && !taken_.empty(); ++walk)
        if (std::optional<Indices> point = walk_from(*std::next(taken_.begin(), random_below(taken_.size()))))
            return point;
    for (std::uint64_t draw = 0; draw != 4 * quick_draws; ++draw)
        if (const Indices point = near_first_values(); !taken_.contains(point) && domain_.allows(point))
            return walk_from(point).value_or(point);
    return scan(most_refused_draws);
}

std::set<Indices> Search::candidates() {
    std::set<Indices> points;
    const auto add = [&](const Indices &point) {
        if (is_open(point))
            points.insert(point);
    };
    for (std::size_t rank = 0; rank != std::min(leaders, trials_.size()); ++rank)
        for (std::size_t axis = 0; axis != domain_.axes.size(); ++axis) {
            Indices point = trials_[rank].point;
            const std::size_t values = domain_.axes[axis].size(), own = point[axis];
            for (std::size_t index = 0; index != std::min(values, most_neighbours); ++index) {
                // Of many values, half are those beside the point's own, and half are drawn.
                const std::size_t beside = (own + values - most_neighbours / 4 + index / 2) % values;
                point[axis] = static_cast<std::uint32_t>(values <= most_neighbours ? index
                                                         : index % 2 == 0          ? beside
                                                                                   : random_below(values));
                add(point);
            }
        }
    for (std::size_t draw = 0; draw != nearby_draws; ++draw)
        add(near_a_good_point());
    for (std::size_t draw = 0, wanted = points.size() + far_draws; draw != 8 * far_draws && points.size() < wanted;
         ++draw)
        add(random_point());
    // Tight conditions leave few of those.
    for (std::uint64_t draw = 0;
         domain_.allows && points_ > most_refused_draws && draw != 8 * quick_draws && points.size() < fewest_candidates;
         ++draw)
        if (Indices point = near_a_good_point(); !taken_.contains(point) && domain_.allows(point))
            points.insert(std::move(point));
    return points;
}

/// Fits normal scores of the costs' ranks, which no failure or outlier can distort. Returns the best score.
double Search::fit() {
    // Past the limit, the best trials are kept, with an even sample of the others.
    const std::size_t count = std::min(trials_.size(), most_fitted), whole = count / 2;
    std::vector<Indices> points;
    std::vector<double> scores;
    for (std::size_t index = 0; index != count; ++index) {
        const Trial &trial =
            trials_[index < whole ? index : whole + (index - whole) * (trials_.size() - whole) / (count - whole)];
        // Equal costs share the mean of their ranks.
        const auto twice_the_rank =
            (std::ranges::lower_bound(trials_, trial.cost, {}, &Trial::cost) - trials_.begin()) +
            (std::ranges::upper_bound(trials_, trial.cost, {}, &Trial::cost) - trials_.begin());
        points.push_back(trial.point);
        scores.push_back(
            -normal_quantile(static_cast<double>(twice_the_rank) / static_cast<double>(2 * trials_.size())));
    }
    const double mean = std::accumulate(scores.begin(), scores.end(), 0.0) / static_cast<double>(count);
    for (double &score : scores)
        score -= mean;
    surrogate_.fit(std::move(points), scores);
    return scores.front();
}

void Search::propose_by_surrogate(std::size_t count, std::vector<Indices> &batch) {
    const double best = fit();
    const std::set<Indices> open = candidates();
    std::vector<Surrogate::Prediction> predictions;
    predictions.reserve(pending_.size() + open.size());
    for (const Indices &point : pending_)
        predictions.push_back(surrogate_.predict(point));
    const std::size_t pending = predictions.size();
    for (const Indices &point : open)
        predictions.push_back(surrogate_.predict(point));

    const auto take = [&](std::vector<Surrogate::Prediction>::iterator found) {
        Surrogate::Prediction chosen = std::move(*found);
        predictions.erase(found);
        surrogate_.assume_measured(chosen, predictions);
        return std::move(chosen.point);
    };
    for (std::size_t index = 0; index != pending; ++index)
        take(predictions.begin());
    while (batch.size() < count && !predictions.empty())
        add_to(batch, take(std::ranges::max_element(predictions, {}, [&](const Surrogate::Prediction &prediction) {
                   return expected_improvement(prediction, best);
               })));
}

void Search::add_to(std::vector<Indices> &batch, Indices point) {
    taken_.insert(point);
    pending_.insert(point);
    batch.push_back(std::move(point));
}

std::vector<Indices> Search::propose(std::size_t count) {
    std::vector<Indices> batch;
    if (trials_.size() >= random_trials && trials_.front().cost != trials_.back().cost)
        propose_by_surrogate(count, batch);
    while (batch.size() < count) {
        std::optional<Indices> point = draw_open_point();
        if (!point)
            break;
        add_to(batch, std::move(*point));
    }
    return batch;
}

} // namespace hotkern::tuning
