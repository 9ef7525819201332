/* Plain back-propagation: w += rate g. */
enum { SGD_RATE };

PLX_STEP_FUNCTION(sgd) { return vf_fma(g, vf_set(k[SGD_RATE]), w); }
