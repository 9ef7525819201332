loadNet("../flat.net"); loadPattern("../small.pat"); setSeed(1)
setInitFunc("CC_Weights", -1.0, 1.0); initNet()
setLearnFunc("CC", 0.5, 1.2, 0, 0.5, 1.2); setCascadeParams(0.01, "Rprop")
setUpdateFunc("CC_Order"); trainNet(); print(SSE)
