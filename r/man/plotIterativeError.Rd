\name{plotIterativeError}
\alias{plotIterativeError}
\alias{plotIterativeError.plexa_snns}
\alias{plotRegressionError}
\alias{plotROC}
\alias{plotActMap}
\title{RSNNS's Plots}
\description{
The errors by epoch, with the test error in red and scaled to as many rows; fits against
targets; a ROC curve; a matrix as a picture.
}
\usage{
plotIterativeError(object, ...)
\method{plotIterativeError}{plexa_snns}(object, ...)
plotRegressionError(targets, fits, ...)
plotROC(T, D, ...)
plotActMap(x, ...)
}
\arguments{
\item{object}{a model.}
\item{...}{graphical parameters.}
\item{targets}{the targets.}
\item{fits}{their predictions.}
\item{T}{the scores.}
\item{D}{the targets, of two values.}
\item{x}{a matrix.}
}
\value{
None.
}
\examples{
x <- normalizeData(iris[1:4])
y <- decodeClassLabels(iris$Species)
plotIterativeError(mlp(x, y))
}
