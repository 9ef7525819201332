# Train until the error is small.
loadNet("a.net"); loadPattern("a" + ".pat")
setLearnFunc("Rprop", .1, 5e1)
while SSE > 0.5 and not (CYCLES >= 100) do
    trainNet()
    if CYCLES mod 10 == 0 then print(CYCLES, " ", sqrt MSE) else continue endif
endwhile
for i := 1 to 2 ^ -3 do repeat x = i div 2; break until TRUE endfor
execute("date", day)
