\name{extractNetInfo}
\alias{extractNetInfo}
\alias{predict.plexa_snns}
\alias{print.plexa_snns}
\alias{summary.plexa_snns}
\alias{weightMatrix}
\alias{weightMatrix.plexa_snns}
\alias{exportToSnnsNetFile}
\title{Use a Net of RSNNS's Functions}
\description{
A net with a memory predicts on from where the last call left it. \code{summary} prints the net
as an SNNS file.
}
\usage{
extractNetInfo(object)
\method{predict}{plexa_snns}(object, newdata, ...)
\method{print}{plexa_snns}(x, ...)
\method{summary}{plexa_snns}(object, origSnnsFormat = TRUE, ...)
weightMatrix(object, ...)
\method{weightMatrix}{plexa_snns}(object, ...)
exportToSnnsNetFile(object, filename, netname = "RSNNS_untitled")
}
\arguments{
\item{object}{a model.}
\item{newdata}{the rows to predict.}
\item{...}{not used.}
\item{x}{a model.}
\item{origSnnsFormat}{whether to print SNNS's file, and not the data frames.}
\item{filename}{a file's name.}
\item{netname}{what the file calls the net.}
}
\value{
Data frames of the header and the units with the weights; a matrix of outputs; or the weights,
from each row's unit to each column's.
}
\examples{
x <- normalizeData(iris[1:4])
y <- decodeClassLabels(iris$Species)
extractNetInfo(mlp(x, y, size = 2))
}
