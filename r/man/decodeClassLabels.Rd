\name{decodeClassLabels}
\alias{decodeClassLabels}
\alias{encodeClassLabels}
\alias{analyzeClassification}
\alias{toNumericClassLabels}
\alias{confusionMatrix}
\title{Classes and Outputs}
\description{
From classes to a column for each, and back. Under \code{"WTA"} the greatest output wins if it is
above \code{h} and leads by more than \code{l}. Under \code{"402040"} it must reach \code{h},
with no other above \code{l}.
}
\usage{
decodeClassLabels(x, valTrue = 1, valFalse = 0)
encodeClassLabels(x, method = "WTA", l = 0, h = 0)
analyzeClassification(y, method = "WTA", l = 0, h = 0)
toNumericClassLabels(x)
confusionMatrix(targets, predictions)
}
\arguments{
\item{x}{classes, or a matrix of outputs.}
\item{valTrue}{the value in a row's own column.}
\item{valFalse}{that in the others.}
\item{method}{\code{"WTA"} or \code{"402040"}.}
\item{l}{the lower bound.}
\item{h}{the upper bound.}
\item{y}{one row of outputs.}
\item{targets}{classes, or a matrix.}
\item{predictions}{the same.}
}
\value{
A matrix; the classes' numbers, with 0 where none wins; or a table.
}
\examples{
encodeClassLabels(decodeClassLabels(c("b", "a")))
}
