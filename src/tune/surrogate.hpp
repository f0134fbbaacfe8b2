#pragma once

#include "tune/domain.hpp"

#include <array>
#include <cstddef>
#include <vector>

namespace hotkern::tuning {

/// A Gaussian process that predicts a point's score from the scores measured so far. Two points are alike as far as
/// their values are, and how much each parameter matters is learnt from the scores too.
class Surrogate {
public:
    explicit Surrogate(const std::vector<Axis> &axes);

    /// The scores have the mean 0 and are not all equal. Each fit goes on from the weights of the last one.
    void fit(std::vector<Indices> points, const std::vector<double> &scores);

    struct Prediction {
        Indices point;
        double mean = 0;
        double variance = 0;
        std::vector<double> whitened; ///< Its covariances with the measured points, solved by their Cholesky factor
    };

    Prediction predict(Indices point) const;

    /// Narrows the others as a measurement of `chosen` would, so that a batch does not crowd into one place.
    void assume_measured(const Prediction &chosen, std::vector<Prediction> &others) const;

private:
    /// Two values of a parameter can differ at all, in their order, and in their power-of-two factor.
    static constexpr std::size_t features = 3;
    using Features = std::array<double, features>;

    Features difference(std::size_t axis, std::uint32_t a, std::uint32_t b) const;
    double likeness(std::size_t axis, std::uint32_t a, std::uint32_t b) const;
    double covariance(const Indices &a, const Indices &b) const;
    void factorise(const std::vector<double> &scores);
    void whiten(std::vector<double> &column, std::size_t first = 0) const;
    std::vector<double> likelihood_gradient() const;
    void improve_weights();

    double noise() const { return weights_[weights_.size() - 2]; }
    double main_effects() const { return weights_.back(); }

    std::vector<std::vector<Features>> places_; ///< Of each value of each axis, from 0 to 1
    /// `features` for each axis, then the noise, and then the share of what one parameter does alone.
    std::vector<double> weights_;
    std::vector<double> prior_weights_;
    std::vector<double> squared_gradients_;
    int steps_ = 0;
    std::vector<std::vector<double>> likeness_tables_; ///< Empty for an axis with too many values

    std::vector<Indices> points_;
    std::vector<double> cholesky_; ///< Lower triangular, in rows
    std::vector<double> whitened_scores_;
    double amplitude_ = 1;
};

} // namespace hotkern::tuning
