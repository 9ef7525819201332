set(max_len 80)
