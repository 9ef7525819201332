\name{summary.plexa}
\alias{summary.plexa}
\alias{print.summary.plexa}
\alias{print.plexa}
\alias{plot.plexa}
\title{Look at a Model}
\description{
With data, \code{summary} adds scores and importances, and \code{plot} adds importances and
predictions to the learning curve. A model of a series has no importances, and its plot shows
the forecast of the first series.
}
\usage{
\method{summary}{plexa}(object, data = NULL, y = NULL, ...)
\method{print}{summary.plexa}(x, digits = 4, ...)
\method{print}{plexa}(x, ...)
\method{plot}{plexa}(x, y = NULL, targets = NULL, which = NULL, ...)
}
\arguments{
\item{object}{a model.}
\item{data}{a data frame.}
\item{y}{for \code{plot}, the data. For \code{summary}, the targets, unless the data has them.}
\item{...}{not used.}
\item{x}{a model, or its summary.}
\item{digits}{how many to show.}
\item{targets}{the targets, unless the data has them.}
\item{which}{any of \code{"curve"}, \code{"importances"}, \code{"predicted"} and \code{"forecast"}.}
}
\value{
\code{summary} gives a list with \code{columns} and \code{scores}. The others give \code{x},
invisibly.
}
\examples{
model <- plexa(Species ~ ., iris, threads = 2)
summary(model, iris)
plot(model, iris)
}
