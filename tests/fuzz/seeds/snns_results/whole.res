SNNS result file V1.4-3D
generated at noon

No. of patterns : 2
No. of input units : 2
No. of output units : 1
startpattern : 1
endpattern : 2
input patterns included
teaching output included
#1.1
0 1
1
0.9 
#2.1
1 1
0
nan 
