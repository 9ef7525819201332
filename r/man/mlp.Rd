\name{mlp}
\alias{mlp}
\alias{mlp.default}
\alias{rbf}
\alias{rbf.default}
\alias{rbfDDA}
\alias{rbfDDA.default}
\alias{elman}
\alias{elman.default}
\alias{jordan}
\alias{jordan.default}
\alias{dlvq}
\alias{dlvq.default}
\title{RSNNS's Supervised Nets}
\description{
Perceptrons, radial basis functions, recurrent nets and dynamic learning vector quantisation,
with the arguments and fields of RSNNS. The same \code{set.seed} gives the same start weights and
shuffles as there, but for the random deviation of \code{rbf}'s centres.
}
\usage{
mlp(x, ...)
\method{mlp}{default}(x, y, size = c(5), maxit = 100, initFunc = "Randomize_Weights",
  initFuncParams = c(-0.3, 0.3), learnFunc = "Std_Backpropagation",
  learnFuncParams = c(0.2, 0), updateFunc = "Topological_Order",
  updateFuncParams = c(0), hiddenActFunc = "Act_Logistic", shufflePatterns = TRUE,
  linOut = FALSE, outputActFunc = if (linOut) "Act_Identity" else "Act_Logistic",
  inputsTest = NULL, targetsTest = NULL, pruneFunc = NULL, pruneFuncParams = NULL, ...)
rbf(x, ...)
\method{rbf}{default}(x, y, size = c(5), maxit = 100, initFunc = "RBF_Weights",
  initFuncParams = c(0, 1, 0, 0.02, 0.04), learnFunc = "RadialBasisLearning",
  learnFuncParams = c(1e-05, 0, 1e-05, 0.1, 0.8), updateFunc = "Topological_Order",
  updateFuncParams = c(0), shufflePatterns = TRUE, linOut = TRUE, inputsTest = NULL,
  targetsTest = NULL, ...)
rbfDDA(x, ...)
\method{rbfDDA}{default}(x, y, maxit = 1, initFunc = "Randomize_Weights",
  initFuncParams = c(-0.3, 0.3), learnFunc = "RBF-DDA",
  learnFuncParams = c(0.4, 0.2, 5), updateFunc = "Topological_Order",
  updateFuncParams = c(0), shufflePatterns = TRUE, linOut = FALSE, ...)
elman(x, ...)
\method{elman}{default}(x, y, size = c(5), maxit = 100, initFunc = "JE_Weights",
  initFuncParams = c(1, -1, 0.3, 1, 0.5), learnFunc = "JE_BP",
  learnFuncParams = c(0.2), updateFunc = "JE_Order", updateFuncParams = c(0),
  shufflePatterns = FALSE, linOut = TRUE, outContext = FALSE, inputsTest = NULL,
  targetsTest = NULL, ...)
jordan(x, ...)
\method{jordan}{default}(x, y, size = c(5), maxit = 100, initFunc = "JE_Weights",
  initFuncParams = c(1, -1, 0.3, 1, 0.5), learnFunc = "JE_BP",
  learnFuncParams = c(0.2), updateFunc = "JE_Order", updateFuncParams = c(0),
  shufflePatterns = FALSE, linOut = TRUE, inputsTest = NULL, targetsTest = NULL, ...)
dlvq(x, ...)
\method{dlvq}{default}(x, y, initFunc = "DLVQ_Weights", initFuncParams = c(1, -1),
  learnFunc = "Dynamic_LVQ", learnFuncParams = c(0.03, 0.03, 10),
  updateFunc = "Dynamic_LVQ", updateFuncParams = c(0), shufflePatterns = TRUE, ...)
}
\arguments{
\item{x}{a matrix of inputs, with a row for each observation.}
\item{...}{not used.}
\item{y}{the targets.}
\item{size}{the sizes of the hidden layers.}
\item{maxit}{the number of epochs.}
\item{initFunc}{the SNNS name of the initialisation.}
\item{initFuncParams}{its parameters, in SNNS's order.}
\item{learnFunc}{the SNNS name of the learning function, which is the optimizer.}
\item{learnFuncParams}{the learning function's parameters, usually the learning rate first; those
left out are 0.}
\item{updateFunc}{the SNNS name of the update function.}
\item{updateFuncParams}{the update function's parameters.}
\item{hiddenActFunc}{the activation function of the hidden units.}
\item{shufflePatterns}{whether each epoch has a new order.}
\item{linOut}{whether the outputs are linear, and not logistic.}
\item{outputActFunc}{that of the output units.}
\item{inputsTest}{inputs to test on after each epoch.}
\item{targetsTest}{their targets.}
\item{pruneFunc}{the SNNS name of a pruning method.}
\item{pruneFuncParams}{a list with any of \code{max_pr_error_increase}, \code{pr_accepted_error},
\code{no_of_pr_retrain_cycles}, \code{min_error_to_stop}, \code{init_matrix_value},
\code{input_pruning} and \code{hidden_pruning}.}
\item{outContext}{whether the outputs have context units too.}
}
\value{
A list of the class \code{rsnns}, with the arguments, \code{fitted.values} and
\code{fittedTestValues}. For the first and the recurrent ones and \code{rbf},
\code{IterativeFitError} and \code{IterativeTestError} have each epoch's summed squared error.
}
\examples{
x <- normalizeData(iris[1:4])
y <- decodeClassLabels(iris$Species)
confusionMatrix(y, fitted(mlp(x, y)))
}
