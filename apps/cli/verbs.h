/* The command's verbs. Each takes its own name as argv[0], and returns the exit status. */
#ifndef CLI_VERBS_H
#define CLI_VERBS_H

enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_WRONG_CALL = 2 };

int train_main(int argc, char **argv);
int predict_main(int argc, char **argv);
int eval_main(int argc, char **argv);
int explain_main(int argc, char **argv);
int info_main(int argc, char **argv);
int plot_main(int argc, char **argv);
int compress_main(int argc, char **argv);
int convert_main(int argc, char **argv);
int snns2c_main(int argc, char **argv);
int batch_main(int argc, char **argv);
int batchman_main(int argc, char **argv);
int analyze_main(int argc, char **argv);
int shell_main(int argc, char **argv);
int anneal_main(int argc, char **argv);
int list_main(int argc, char **argv);
int sample_main(int argc, char **argv);
int scan_main(int argc, char **argv);
int selftest_main(int argc, char **argv);

#endif
