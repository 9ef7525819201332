loadNet("../small.net"); loadPattern("../small" + ".pat"); setSeed(1); initNet()
setShuffle(TRUE); setLearnFunc("BackpropMomentum", 0.2, 0.5)
for i := 1 to 2 do trainNet(); print(CYCLES, ": ", SSE) endfor
testNet(); jogWeights(-0.1, 0.1); jogCorrWeights(-0.1, 0.1, 0.1)
setUpdateFunc("Random_Permutation"); saveResult("small.res", 1, PAT, TRUE, TRUE)
setUpdateFunc("Topological_Order"); setLearnFunc("Rprop"); trainNet()
setPruningFunc("OptimalBrainDamage", "Rprop", 10, 1000, TRUE, 1, 1); pruneNet()
saveNet("learned.net")
