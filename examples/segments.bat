# Teaches segments.net the ten digits of a seven-segment display. Run it in this folder.
loadNet("segments.net"); loadPattern("segments.pat")
setSeed(42); initNet()
setLearnFunc("BackpropMomentum", 0.5, 0.8); setShuffle(TRUE)
while SSE > 0.1 and CYCLES < 2000 and SIGNAL == 0 do
    trainNet()
    if CYCLES mod 100 == 0 then print(CYCLES, ": ", SSE) endif
endwhile
saveNet("trained.net"); saveResult("trained.res", 1, PAT, FALSE, TRUE)
