# RSNNS's functions that learn targets, with its arguments and defaults.

output_function <- function(is_linear, linear = "Act_Identity") {
  if (is_linear) linear else "Act_Logistic"
}

mlp <- function(x, ...) UseMethod("mlp")

mlp.default <- function(x, y, size = c(5), maxit = 100, initFunc = "Randomize_Weights",
                        initFuncParams = c(-0.3, 0.3), learnFunc = "Std_Backpropagation",
                        learnFuncParams = c(0.2, 0), updateFunc = "Topological_Order",
                        updateFuncParams = c(0), hiddenActFunc = "Act_Logistic",
                        shufflePatterns = TRUE, linOut = FALSE,
                        outputActFunc = if (linOut) "Act_Identity" else "Act_Logistic",
                        inputsTest = NULL, targetsTest = NULL, pruneFunc = NULL,
                        pruneFuncParams = NULL, ...) {
  x <- as_patterns(x, "x")
  y <- as_patterns(y, "y")
  model <- new_snns("mlp", environment(), x, TRUE, list(size = size))
  model$pruneFunc <- pruneFunc
  model$pruneFuncParams <- pruneFuncParams
  net <- layered_net(x, y, size, hiddenActFunc, outputActFunc, by_name = TRUE)
  train_snns(model, net, x, y, list(inputs = inputsTest, targets = targetsTest))
}

# The centres are first set to rows of the data.
start_rbf <- function(machine, model) {
  initialise(machine, list(initFunc = "RBF_Weights_Kohonen", initFuncParams = numeric(5)))
  initialise(machine, model)
}

# RSNNS hands the centres out from the last hidden unit to the first.
reverse_hidden <- function(model) {
  store <- model$snnsObject
  hidden <- hidden_units(store$net)
  places <- replace(seq_along(store$net$role), hidden, rev(hidden))
  for (field in c("source", "target")) store$net[[field]] <- places[store$net[[field]]]
  for (field in c("bias", "act")) store$net[[field]] <- store$net[[field]][places]
  model
}

rbf <- function(x, ...) UseMethod("rbf")

rbf.default <- function(x, y, size = c(5), maxit = 100, initFunc = "RBF_Weights",
                        initFuncParams = c(0, 1, 0, 0.02, 0.04), learnFunc = "RadialBasisLearning",
                        learnFuncParams = c(1e-05, 0, 1e-05, 0.1, 0.8),
                        updateFunc = "Topological_Order", updateFuncParams = c(0),
                        shufflePatterns = TRUE, linOut = TRUE, inputsTest = NULL,
                        targetsTest = NULL, ...) {
  x <- as_patterns(x, "x")
  y <- as_patterns(y, "y")
  model <- new_snns("rbf", environment(), x, TRUE, list(size = size))
  net <- layered_net(x, y, size, "Act_RBF_Gaussian",
                     output_function(linOut, "Act_IdentityPlusBias"))
  test <- list(inputs = inputsTest, targets = targetsTest)
  reverse_hidden(train_snns(model, net, x, y, test, start_rbf))
}

rbfDDA <- function(x, ...) UseMethod("rbfDDA")

rbfDDA.default <- function(x, y, maxit = 1, initFunc = "Randomize_Weights",
                           initFuncParams = c(-0.3, 0.3), learnFunc = "RBF-DDA",
                           learnFuncParams = c(0.4, 0.2, 5), updateFunc = "Topological_Order",
                           updateFuncParams = c(0), shufflePatterns = TRUE, linOut = FALSE, ...) {
  x <- as_patterns(x, "x")
  y <- as_patterns(y, "y")
  net <- layered_net(x, y, NULL, NULL, "Act_Identity", wire = no_links)
  train_snns(new_snns("rbfDDA", environment(), x, FALSE), net, x, y)
}

elman <- function(x, ...) UseMethod("elman")

elman.default <- function(x, y, size = c(5), maxit = 100, initFunc = "JE_Weights",
                          initFuncParams = c(1, -1, 0.3, 1, 0.5), learnFunc = "JE_BP",
                          learnFuncParams = c(0.2), updateFunc = "JE_Order",
                          updateFuncParams = c(0), shufflePatterns = FALSE, linOut = TRUE,
                          outContext = FALSE, inputsTest = NULL, targetsTest = NULL, ...) {
  x <- as_patterns(x, "x")
  y <- as_patterns(y, "y")
  model <- new_snns("elman", environment(), x, TRUE, list(size = size))
  copied <- 1 + seq_len(length(size) + isTRUE(outContext))
  sizes <- c(ncol(x), as_counts(size, "size"), ncol(y))
  net <- recurrent_net(sizes, output_function(linOut), copied, copied, TRUE)
  train_snns(model, net, x, y, list(inputs = inputsTest, targets = targetsTest))
}

jordan <- function(x, ...) UseMethod("jordan")

jordan.default <- function(x, y, size = c(5), maxit = 100, initFunc = "JE_Weights",
                           initFuncParams = c(1, -1, 0.3, 1, 0.5), learnFunc = "JE_BP",
                           learnFuncParams = c(0.2), updateFunc = "JE_Order",
                           updateFuncParams = c(0), shufflePatterns = FALSE, linOut = TRUE,
                           inputsTest = NULL, targetsTest = NULL, ...) {
  x <- as_patterns(x, "x")
  y <- as_patterns(y, "y")
  model <- new_snns("jordan", environment(), x, TRUE, list(size = size))
  sizes <- c(ncol(x), as_count(size, "size", needed = TRUE), ncol(y))
  net <- recurrent_net(sizes, output_function(linOut), 3, 2, FALSE)
  train_snns(model, net, x, y, list(inputs = inputsTest, targets = targetsTest))
}

dlvq <- function(x, ...) UseMethod("dlvq")

dlvq.default <- function(x, y, initFunc = "DLVQ_Weights", initFuncParams = c(1, -1),
                         learnFunc = "Dynamic_LVQ", learnFuncParams = c(0.03, 0.03, 10),
                         updateFunc = "Dynamic_LVQ", updateFuncParams = c(0),
                         shufflePatterns = TRUE, ...) {
  x <- as_patterns(x, "x")
  y <- as_patterns(y, "y", 1)
  model <- new_snns("dlvq", list2env(list(maxit = 1), parent = environment()), x, FALSE)
  model <- train_snns(model, layered_net(x, y, NULL, NULL, "Act_Identity", wire = no_links), x, y)
  model$fitted.values <- model$fitted.values[, 1]
  model
}
