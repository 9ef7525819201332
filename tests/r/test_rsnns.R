# One script gives the same results under RSNNS and under plexa.
expected <- dget("rsnns_results.R")
found <- source("rsnns_script.R", local = TRUE)$value
expect_identical(names(found), names(expected))
for (name in names(expected)) {
  # Conjugate gradients and 100 recurrent steps magnify rounding.
  tolerance <- if (name %in% c("scg", "assoz")) 1e-3 else 1e-4
  expect_equal(found[[name]], expected[[name]], tolerance = tolerance, info = name)
}

for (model in list(mlp(x, y), elman(x, y, maxit = 2), som(x, 2, 2, 2), art2(abs(x), maxit = 2))) {
  copy <- unserialize(serialize(model, NULL))
  expect_identical(predict(copy, abs(x)), predict(model, abs(x)))
  expect_stdout(print(model), "Learning function")
  expect_stdout(summary(model), "connection definition section")
}

model <- mlp(x, y, inputsTest = x, targetsTest = y)
exportToSnnsNetFile(model, file <- tempfile())
expect_equivalent(predict(read_plexa(file), unname(x)), fitted(model), tolerance = 1e-4)
expect_silent({
  plotIterativeError(model, main = "errors")
  plotRegressionError(y[, 1], fitted(model)[, 1])
  plotROC(fitted(model)[, 1], y[, 1])
  plotActMap(y)
})
pruned <- mlp(x, y, pruneFunc = "MagPruning", pruneFuncParams = list(no_of_pr_retrain_cycles = 9))
expect_true(sum(weightMatrix(pruned) != 0) < sum(weightMatrix(model) != 0))
expect_equivalent(readResFile("../fuzz/seeds/snns_results/whole.res")[1], 0.9, tolerance = 1e-6)

expect_error(mlp(x, iris$Species[1:18]), "decodeClassLabels")
expect_error(mlp(replace(x, 1, NA), y), "missing or infinite")
expect_error(mlp(x, y[-1, ]), "18 rows, but `y` has 17")
expect_error(mlp(x, y, learnFunc = "Backprop"), "no learning function")
expect_error(mlp(x, y, hiddenActFunc = "Act_Tan"), "Act_Tan")
expect_error(mlp(x, y, size = -1), "`size` must be whole")
expect_error(predict(model, x[, 1:2]), "2 columns, but the net takes 4")
expect_error(art1(x, 2, 2), "only 0 and 1")
