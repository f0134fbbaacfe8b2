#include "tune/surrogate.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace hotkern::tuning {

namespace {

constexpr double offset_variance = 0.3; ///< Of the scores' common level
constexpr double least_noise = 1e-4;    ///< Keeps the covariance matrix well conditioned
constexpr double prior_deviation = 1.2; ///< Of a weight's logarithm
constexpr int steps_per_fit = 4;
constexpr std::size_t most_tabled_values = 64;

/// In any order, so that the compiler can use vector instructions.
double dot(const double *a, const double *b, std::size_t count) {
    return std::transform_reduce(a, a + count, b, 0.0);
}

double dot(const std::vector<double> &a, const std::vector<double> &b) {
    return dot(a.data(), b.data(), a.size());
}

/// Sizes that a large power of two divides fit hardware's units, and so behave alike though they lie far apart.
double twos_in(double value) {
    const bool is_whole = value >= 1 && value < 0x1p63 && value == std::floor(value);
    return is_whole ? std::countr_zero(static_cast<std::uint64_t>(value)) : 0;
}

/// Scales to the range from 0 to 1.
void normalise(std::vector<double> &values) {
    const auto [low, high] = std::ranges::minmax(values);
    for (double &value : values)
        value = high > low ? (value - low) / (high - low) : 0;
}

} // namespace

Surrogate::Surrogate(const std::vector<Axis> &axes) {
    // Two random points are about equally alike whatever the number of parameters.
    const auto varied = std::ranges::count_if(axes, [](const Axis &axis) { return axis.size() > 1; });
    const double scale = 7 / std::max(3.0, static_cast<double>(varied));
    for (const Axis &axis : axes) {
        const bool is_ordered = axis.size() > 2 && std::ranges::all_of(axis, &std::optional<double>::has_value);
        std::vector<double> ranks(axis.size()), twos(axis.size());
        if (is_ordered) {
            Axis sorted = axis;
            std::ranges::sort(sorted);
            for (std::size_t index = 0; index != axis.size(); ++index) {
                ranks[index] = static_cast<double>(std::ranges::lower_bound(sorted, axis[index]) - sorted.begin());
                twos[index] = twos_in(axis[index].value_or(0));
            }
            normalise(ranks);
            normalise(twos);
        }
        std::vector<Features> &places = places_.emplace_back();
        for (std::size_t index = 0; index != axis.size(); ++index)
            places.push_back({0, ranks[index], twos[index]});
        weights_.insert(weights_.end(), {(is_ordered ? 0.12 : 0.32) * scale, 0.4 * scale, 0.12 * scale});
    }
    weights_.insert(weights_.end(), {0.02, 0.1});
    prior_weights_ = weights_;
    squared_gradients_.resize(weights_.size());
}

Surrogate::Features Surrogate::difference(std::size_t axis, std::uint32_t a, std::uint32_t b) const {
    const Features &first = places_[axis][a], &second = places_[axis][b];
    return {a != b ? 1.0 : 0.0, std::abs(first[1] - second[1]), std::abs(first[2] - second[2])};
}

double Surrogate::likeness(std::size_t axis, std::uint32_t a, std::uint32_t b) const {
    if (const std::vector<double> &table = likeness_tables_[axis]; !table.empty())
        return table[a * places_[axis].size() + b];
    return std::exp(-dot(difference(axis, a, b).data(), &weights_[axis * features], features));
}

/// The product stands for what parameters do together, and the sum for what each does alone.
double Surrogate::covariance(const Indices &a, const Indices &b) const {
    double product = 1, sum = 0;
    for (std::size_t axis = 0; axis != a.size(); ++axis) {
        const double alike = likeness(axis, a[axis], b[axis]);
        product *= alike;
        sum += alike;
    }
    return product + main_effects() * sum + offset_variance;
}

/// Solves by the Cholesky factor, in place. The elements before `first` are zero.
void Surrogate::whiten(std::vector<double> &column, std::size_t first) const {
    const std::size_t count = points_.size();
    for (std::size_t row = first; row != count; ++row)
        column[row] = (column[row] - dot(&cholesky_[row * count + first], &column[first], row - first)) /
                      cholesky_[row * count + row];
}

void Surrogate::factorise(const std::vector<double> &scores) {
    likeness_tables_.assign(places_.size(), {});
    for (std::size_t axis = 0; axis != places_.size(); ++axis) {
        const std::size_t values = places_[axis].size();
        std::vector<double> table;
        for (std::uint32_t a = 0; a != values && values <= most_tabled_values; ++a)
            for (std::uint32_t b = 0; b != values; ++b)
                table.push_back(likeness(axis, a, b));
        likeness_tables_[axis] = std::move(table);
    }

    const std::size_t count = points_.size();
    cholesky_.assign(count * count, 0);
    for (std::size_t row = 0; row != count; ++row)
        for (std::size_t column = 0; column <= row; ++column) {
            const double rest = covariance(points_[row], points_[column]) -
                                dot(&cholesky_[row * count], &cholesky_[column * count], column);
            cholesky_[row * count + column] =
                row == column ? std::sqrt(rest + noise() + least_noise) : rest / cholesky_[column * count + column];
        }
    whitened_scores_ = scores;
    whiten(whitened_scores_);
    amplitude_ = dot(whitened_scores_, whitened_scores_) / static_cast<double>(count);
}

/// Of the scores' log marginal likelihood, by each weight.
std::vector<double> Surrogate::likelihood_gradient() const {
    const std::size_t count = points_.size(), axes = places_.size();
    std::vector<std::vector<double>> inverse(count, std::vector<double>(count)); // the factor's, in columns
    std::vector<double> solved(count), gradient(weights_.size()), alike(axes);
    for (std::size_t index = 0; index != count; ++index) {
        inverse[index][index] = 1;
        whiten(inverse[index], index);
        solved[index] = dot(inverse[index], whitened_scores_);
    }
    for (std::size_t row = 0; row != count; ++row)
        for (std::size_t column = 0; column <= row; ++column) {
            // The gradient by this element of the covariance matrix.
            const double slope =
                solved[row] * solved[column] / amplitude_ - dot(&inverse[row][row], &inverse[column][row], count - row);
            if (row == column) {
                gradient[axes * features] += slope / 2;
                gradient.back() += slope / 2 * static_cast<double>(axes);
                continue;
            }
            const Indices &a = points_[row], &b = points_[column];
            double product = 1;
            for (std::size_t axis = 0; axis != axes; ++axis) {
                alike[axis] = likeness(axis, a[axis], b[axis]);
                product *= alike[axis];
                gradient.back() += slope * alike[axis];
            }
            for (std::size_t axis = 0; axis != axes; ++axis) {
                const Features apart = difference(axis, a[axis], b[axis]);
                const double share = slope * (product + main_effects() * alike[axis]);
                for (std::size_t feature = 0; feature != features; ++feature)
                    gradient[axis * features + feature] -= share * apart[feature];
            }
        }
    return gradient;
}

/// One step of RMSprop on the weights' logarithms, which a normal prior holds near their first values.
void Surrogate::improve_weights() {
    constexpr double rate = 0.25, memory = 0.8, damping = 0.3;
    const std::vector<double> gradient = likelihood_gradient();
    const double unbiased = 1 - std::pow(memory, ++steps_);
    for (std::size_t index = 0; index != weights_.size(); ++index) {
        const double slope = gradient[index] * weights_[index] -
                             std::log(weights_[index] / prior_weights_[index]) / (prior_deviation * prior_deviation);
        squared_gradients_[index] = memory * squared_gradients_[index] + (1 - memory) * slope * slope;
        weights_[index] *= std::exp(rate * slope / (std::sqrt(squared_gradients_[index] / unbiased) + damping));
    }
}

void Surrogate::fit(std::vector<Indices> points, const std::vector<double> &scores) {
    points_ = std::move(points);
    factorise(scores);
    for (int step = 0; step != steps_per_fit; ++step) {
        improve_weights();
        factorise(scores);
    }
}

Surrogate::Prediction Surrogate::predict(Indices point) const {
    std::vector<double> whitened(points_.size());
    std::ranges::transform(points_, whitened.begin(), [&](const Indices &known) { return covariance(point, known); });
    whiten(whitened);
    const double mean = dot(whitened, whitened_scores_);
    const double variance = (covariance(point, point) - dot(whitened, whitened)) * amplitude_;
    return {std::move(point), mean, variance, std::move(whitened)};
}

void Surrogate::assume_measured(const Prediction &chosen, std::vector<Prediction> &others) const {
    const double deviation = std::sqrt(std::max(chosen.variance, 0.0) / amplitude_ + noise() + least_noise);
    for (Prediction &other : others) {
        const double shared =
            (covariance(other.point, chosen.point) - dot(other.whitened, chosen.whitened)) / deviation;
        other.whitened.push_back(shared);
        other.variance -= shared * shared * amplitude_;
    }
}

} // namespace hotkern::tuning
