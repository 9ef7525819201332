"""A pytest plugin that puts Plexa's classes in the place of scikit-learn's."""

from sklearn import neural_network

import plexa

for name in "MLPClassifier", "MLPRegressor", "BernoulliRBM":
    setattr(neural_network, name, getattr(plexa, name))
