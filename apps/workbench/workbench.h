/* plexa workbench */
#ifndef WORKBENCH_WORKBENCH_H
#define WORKBENCH_WORKBENCH_H

int workbench_main(int argc, char **argv);

#endif
