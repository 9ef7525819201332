\name{normalizeData}
\alias{normalizeData}
\alias{denormalizeData}
\alias{getNormParameters}
\alias{splitForTrainingAndTest}
\alias{normTrainingAndTestSet}
\alias{vectorToActMap}
\alias{matrixToActMapList}
\alias{setSnnsRSeedValue}
\title{Prepare Data as RSNNS Does}
\description{
Normalise columns, take the last rows as a test set, or fold rows into maps.
}
\usage{
normalizeData(x, type = "norm")
denormalizeData(x, normParams)
getNormParameters(x)
splitForTrainingAndTest(x, y, ratio = 0.15)
normTrainingAndTestSet(x, dontNormTargets = TRUE, type = "norm")
vectorToActMap(v, nrow = 0, ncol = 0)
matrixToActMapList(m, nrow = 0, ncol = 0)
setSnnsRSeedValue(seed)
}
\arguments{
\item{x}{a matrix, or a split.}
\item{type}{\code{"norm"}, \code{"center"}, \code{"0_1"}, or earlier parameters.}
\item{normParams}{earlier parameters.}
\item{y}{the targets.}
\item{ratio}{the test set's share.}
\item{dontNormTargets}{whether the targets stay as they are.}
\item{v}{a vector.}
\item{nrow}{a map's rows.}
\item{ncol}{or else its columns.}
\item{m}{a matrix.}
\item{seed}{for \code{set.seed}; 0 takes the time.}
}
\value{
A matrix with the attribute \code{normParams}; a list of \code{inputsTrain}, \code{targetsTrain},
\code{inputsTest} and \code{targetsTest}; or maps.
}
\examples{
getNormParameters(normalizeData(iris[1:4], "0_1"))
}
