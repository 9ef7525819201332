\name{readPatFile}
\alias{readPatFile}
\alias{savePatFile}
\alias{readResFile}
\alias{inputColumns}
\alias{outputColumns}
\title{SNNS's Data Files}
\description{
Patterns and results, in the formats of SNNS.
}
\usage{
readPatFile(filename)
savePatFile(inputs, targets, filename)
readResFile(filename)
inputColumns(patterns)
outputColumns(patterns)
}
\arguments{
\item{filename}{a file's name.}
\item{inputs}{a matrix.}
\item{targets}{a matrix.}
\item{patterns}{a matrix with such names.}
}
\value{
A matrix with the columns \code{in1}, \code{out1} and so on; the outputs; or the places of
columns.
}
\examples{
savePatFile(diag(2), 0:1, file <- tempfile())
readPatFile(file)
}
