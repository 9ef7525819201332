#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

/* `plexa bench`. argv[0] is the verb, and the result is the exit status. */
int bench_main(int argc, char **argv);

#endif
