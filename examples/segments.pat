SNNS pattern definition file V4.2
generated at Sat Dec 26 21:16:33 2026

No. of patterns : 10
No. of input units : 7
No. of output units : 10

# pattern 1
1 1 1 1 1 1 0
1 0 0 0 0 0 0 0 0 0

# pattern 2
0 1 1 0 0 0 0
0 1 0 0 0 0 0 0 0 0

# pattern 3
1 1 0 1 1 0 1
0 0 1 0 0 0 0 0 0 0

# pattern 4
1 1 1 1 0 0 1
0 0 0 1 0 0 0 0 0 0

# pattern 5
0 1 1 0 0 1 1
0 0 0 0 1 0 0 0 0 0

# pattern 6
1 0 1 1 0 1 1
0 0 0 0 0 1 0 0 0 0

# pattern 7
1 0 1 1 1 1 1
0 0 0 0 0 0 1 0 0 0

# pattern 8
1 1 1 0 0 0 0
0 0 0 0 0 0 0 1 0 0

# pattern 9
1 1 1 1 1 1 1
0 0 0 0 0 0 0 0 1 0

# pattern 10
1 1 1 1 0 1 1
0 0 0 0 0 0 0 0 0 1
