set(runs 3000)
set(max_len 32768)
