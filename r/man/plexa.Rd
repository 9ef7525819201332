\name{plexa}
\alias{plexa}
\alias{plexa.formula}
\alias{plexa.default}
\title{Fit a Model to a Data Frame}
\description{
Fits an ensemble of small neural networks to factors, text, numbers, dates and missing values, as they
are. A numeric target is a quantity, and any other is classes. With \code{date},
\code{future} or \code{horizon}, it fits a model that forecasts time series.
}
\usage{
plexa(x, ...)
\method{plexa}{formula}(formula, data, weights = NULL, group = NULL, date = NULL,
  sequence = NULL, future = NULL, ...)
\method{plexa}{default}(x, y = NULL, weights = NULL, ...)
}
\arguments{
\item{x}{a data frame or a matrix of inputs.}
\item{...}{the options below.}
\item{formula}{such as \code{y ~ .}.}
\item{data}{a data frame.}
\item{weights}{the sample weights.}
\item{group}{the name of a column whose rows stay together in each fold. It is no input.}
\item{date}{the name of the column of dates, or of running numbers, that orders a series.}
\item{sequence}{the name of the column that tells several series apart.}
\item{future}{the names of inputs that are known in advance. Rows at the end that lack the target
hold their future values.}
\item{y}{the target, or a data frame of several.}
}
\section{Options}{\describe{
\item{\code{time}}{a limit in seconds, which takes the place of tuning.}
\item{\code{epochs}}{the number of epochs.}
\item{\code{horizon}}{how many rows ahead to forecast; by default it follows from the dates.}
\item{\code{task}}{\code{"classification"} or \code{"regression"}.}
\item{\code{metric}}{the score to optimise, such as \code{"auc"} or \code{"mae"}.}
\item{\code{loss}}{such as \code{"poisson"}.}
\item{\code{class_weight}}{\code{"balanced"}, or numbers that are named by class.}
\item{\code{keep}}{columns to use although they look like ids.}
\item{\code{missing}}{further marks of a missing value.}
\item{\code{date_order}}{\code{"dmy"}, \code{"mdy"} or \code{"ymd"}, for dates in text.}
\item{\code{validation}}{the fraction of the rows to hold out for early stopping.}
\item{\code{kind}}{the kind of model; by default \code{"tabular"} or \code{"forecast"}. \code{"gru"}
and \code{"lstm"} are recurrent nets.}
\item{\code{hidden, activation, optimizer, batch_size}}{these give one plain net.}
\item{\code{settings}}{a named list of parameters of the kind or the optimizer.}
\item{\code{seed}}{the seed, by default 0.}
\item{\code{threads, device}}{where to compute.}
\item{\code{precision}}{of a GPU's products: \code{"float32"} or \code{"tf32"}.}
}}
\value{
A model of the class \code{plexa}, which survives \code{saveRDS}. Its \code{held_out} has the
out-of-fold score beside a constant's, and \code{curve} the loss by epoch.
}
\examples{
model <- plexa(Species ~ ., iris, threads = 2)
model

air <- data.frame(month = seq(as.Date("1949-01-01"), by = "month", length.out = 144),
                  passengers = c(AirPassengers))
model <- plexa(passengers ~ 1, air, date = "month", horizon = 6, threads = 2)
predict(model, air, interval = "prediction")
}
