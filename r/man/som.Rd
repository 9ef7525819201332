\name{som}
\alias{som}
\alias{som.default}
\alias{assoz}
\alias{assoz.default}
\alias{art1}
\alias{art1.default}
\alias{art2}
\alias{art2.default}
\alias{artmap}
\alias{artmap.default}
\title{RSNNS's Maps, Memories and Adaptive Resonance}
\description{
These have the arguments and fields of RSNNS. \code{art1} and \code{artmap} take only 0 and 1.
}
\usage{
som(x, ...)
\method{som}{default}(x, mapX = 16, mapY = 16, maxit = 100,
  initFuncParams = c(1, -1), learnFuncParams = c(0.5, mapX/2, 0.8, 0.8, mapX),
  updateFuncParams = c(0, 0, 1), shufflePatterns = TRUE, calculateMap = TRUE,
  calculateActMaps = FALSE, calculateSpanningTree = FALSE,
  saveWinnersPerPattern = FALSE, targets = NULL, ...)
assoz(x, ...)
\method{assoz}{default}(x, dimX, dimY, maxit = 100, initFunc = "RM_Random_Weights",
  initFuncParams = c(1, -1), learnFunc = "RM_delta",
  learnFuncParams = c(0.01, 100, 0, 0, 0), updateFunc = "Auto_Synchronous",
  updateFuncParams = c(50), shufflePatterns = TRUE, ...)
art1(x, ...)
\method{art1}{default}(x, dimX, dimY, f2Units = nrow(x), maxit = 100,
  initFunc = "ART1_Weights", initFuncParams = c(1, 1), learnFunc = "ART1",
  learnFuncParams = c(0.9, 0, 0), updateFunc = "ART1_Stable",
  updateFuncParams = c(0), shufflePatterns = TRUE, ...)
art2(x, ...)
\method{art2}{default}(x, f2Units = 5, maxit = 100, initFunc = "ART2_Weights",
  initFuncParams = c(0.9, 2), learnFunc = "ART2",
  learnFuncParams = c(0.98, 10, 10, 0.1, 0), updateFunc = "ART2_Stable",
  updateFuncParams = c(0.98, 10, 10, 0.1, 0), shufflePatterns = TRUE, ...)
artmap(x, ...)
\method{artmap}{default}(x, nInputsTrain, nInputsTargets, nUnitsRecLayerTrain,
  nUnitsRecLayerTargets, maxit = 1, nRowInputsTrain = 1, nRowInputsTargets = 1,
  nRowUnitsRecLayerTrain = 1, nRowUnitsRecLayerTargets = 1,
  initFunc = "ARTMAP_Weights", initFuncParams = c(1, 1, 1, 1, 0),
  learnFunc = "ARTMAP", learnFuncParams = c(0.8, 1, 1, 0, 0),
  updateFunc = "ARTMAP_Stable", updateFuncParams = c(0.8, 1, 1, 0, 0),
  shufflePatterns = TRUE, ...)
}
\arguments{
\item{x}{a matrix of inputs, with a row for each observation.}
\item{...}{not used.}
\item{mapX}{the map's width.}
\item{mapY}{its height.}
\item{maxit}{the number of epochs.}
\item{initFuncParams}{its parameters, in SNNS's order.}
\item{learnFuncParams}{the learning function's parameters; those left out are 0.}
\item{updateFuncParams}{the update function's parameters.}
\item{shufflePatterns}{whether each epoch has a new order.}
\item{calculateMap}{whether to count each unit's rows, in \code{map}.}
\item{calculateActMaps}{whether to keep each row's distances, in \code{actMaps}.}
\item{calculateSpanningTree}{whether to keep each unit's last row, in \code{spanningTree}.}
\item{saveWinnersPerPattern}{whether to keep each row's unit, in \code{winnersPerPattern}.}
\item{targets}{the rows' classes.}
\item{dimX}{a pattern's width.}
\item{dimY}{its height.}
\item{initFunc}{the SNNS name of the initialisation.}
\item{learnFunc}{the SNNS name of the learning function.}
\item{updateFunc}{the SNNS name of the update function.}
\item{f2Units}{the maximum number of categories.}
\item{nInputsTrain}{how many columns of \code{x} are inputs.}
\item{nInputsTargets}{how many follow as targets.}
\item{nUnitsRecLayerTrain}{the maximum number of categories of inputs.}
\item{nUnitsRecLayerTargets}{the maximum number of categories of targets.}
\item{nRowInputsTrain}{has no effect.}
\item{nRowInputsTargets}{has no effect.}
\item{nRowUnitsRecLayerTrain}{has no effect.}
\item{nRowUnitsRecLayerTargets}{has no effect.}
}
\value{
A list of the class \code{rsnns}, with \code{fitted.values}. A map has \code{map} and
\code{componentMaps} instead, and with \code{targets} also \code{labeledUnits} and
\code{labeledMap}.
}
\examples{
x <- normalizeData(iris[1:4])
plotActMap(som(x, 6, 6, targets = iris$Species)$labeledMap)
}
