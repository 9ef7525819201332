SNNS pattern definition file V4.2
No. of patterns : 3
No. of input units : 1
No. of output units : 1
No. of classes : 2
Class redistribution : [ 1 2 ]
Remap function : Clip
Remap parameters : [ 0 1 ]
# first
1 2 a
3e1 -.4 b
5 6 a
