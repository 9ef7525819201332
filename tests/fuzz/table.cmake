set(runs 600)
set(max_len 2048)
