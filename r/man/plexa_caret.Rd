\name{plexa_caret}
\alias{plexa_caret}
\title{The Model for caret}
\description{
Pass it as \code{method} to \code{caret::train}. It tunes the number of nets, and further
arguments go to \code{\link{plexa}}.
}
\usage{
plexa_caret()
}
\value{
A list of the functions that caret calls.
}
\examples{
plexa_caret()$parameters
}
