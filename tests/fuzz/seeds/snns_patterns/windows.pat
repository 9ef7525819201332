SNNS pattern definition file V4.2
generated at noon
No. of patterns : 2
No. of input units : 1
No. of output units : 1
No. of variable input dimensions : 2
Maximum input dimensions : [ 3 3 ]
No. of variable output dimensions : 1
Maximum output dimensions : [ 3 ]
[ 2 3 ] 1 2 3 4 5 6 [ 1 ] 7
[ 2 2 ] 1 2 3 4 [ 3 ] 7 8 9
